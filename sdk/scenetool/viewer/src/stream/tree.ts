import type { Entry } from "../format/index";
import type { Triple } from "../format/tables";

export type Load = "absent" | "loading" | "loaded" | "damaged";

/** A tile on the GPU. */
export interface Resident {
  origin: Triple;
  slots: number[];
  shapes: Uint32Array;
}

/** An entry of the index, with what has been loaded of it. */
export class Branch {
  index: Load = "absent";
  children: Branch[] = [];
  tile: Load = "absent";
  resident?: Resident;
  /** The last selection that needed its tile. */
  neededAt = 0;

  constructor(readonly entry: Entry) {}

  /** In its own tile, merged or not. */
  get splats(): number {
    return this.entry.own?.splats ?? 0;
  }
}
