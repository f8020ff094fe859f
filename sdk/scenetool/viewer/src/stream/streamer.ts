import { TilePool } from "../draw/pool";
import { FormatError, messageOf } from "../format/errors";
import { type Root, totalOf } from "../format/index";
import type { SceneFile } from "../format/scene_file";
import type { Decoders } from "./decoders";
import type { HttpSource } from "./http_source";
import { type PackedTile, slotBytes, slotsFor } from "./packing";
import { type Outlook, select, type Selection, type Want } from "./selection";
import { Branch } from "./tree";
import type { WebGLRenderer } from "three";

const MAX_LOADS = 12;

export interface Workshop {
  renderer: WebGLRenderer;
  decoders: Decoders;
  /** Called when there is reason to select again. */
  onChange: () => void;
}

/** Room for every level of the scene, if the budget has it. */
function slotsToHold({ entries, shDegree }: Root, budgetBytes: number): number {
  const all = slotsFor(1.5 * totalOf(entries, "splats")) + 2 * totalOf(entries, "tiles") + 64;
  return Math.max(1, Math.min(all, Math.floor(budgetBytes / slotBytes(shDegree))));
}

/** Keeps on the GPU the tiles of one version of a scene that a view needs. */
export class Streamer {
  readonly pool: TilePool;
  selection: Selection = { drawn: [], needed: [], wants: [], limited: false };
  /** The first damaged chunk, with its cause, and how many there are. */
  damage?: { first: string; count: number };
  /** Why nothing more will be loaded. */
  ended?: "changed" | "closed" | Error;
  evictions = 0;

  private readonly roots: Branch[];
  private readonly resident = new Set<Branch>();
  private selections = 0;
  private loads = 0;

  constructor(
    readonly file: SceneFile,
    readonly source: HttpSource,
    private readonly workshop: Workshop,
    budgetBytes: number,
  ) {
    this.roots = file.root.entries.map((entry) => new Branch(entry));
    this.pool = new TilePool(workshop.renderer, slotsToHold(file.root, budgetBytes), file.root.shDegree);
  }

  /** Whether the last selection is all that its view will get. */
  get settled(): boolean {
    return this.selections > 0 && (this.selection.wants.length === 0 || this.ended !== undefined);
  }

  update(outlook: Outlook, detail: number, splats: number): void {
    this.selection = select(this.roots, outlook, { detail, splats, slots: this.pool.capacity });
    ++this.selections;
    for (const branch of this.selection.needed) branch.neededAt = this.selections;
    this.startLoads();
  }

  close(): void {
    this.ended = "closed";
    this.source.close();
    this.pool.dispose();
  }

  private startLoads(): void {
    for (const want of this.selection.wants) {
      if (this.loads >= MAX_LOADS || this.ended) return;
      if (want.branch[want.part] === "absent") void this.load(want);
    }
  }

  private async load(want: Want): Promise<void> {
    ++this.loads;
    want.branch[want.part] = "loading";
    try {
      await this.read(want).catch((error: unknown) => this.judge(want, error));
    } catch (error) {
      this.ended ??= new Error(messageOf(error));
    }
    --this.loads;
    this.startLoads(); // Frames may be slower than the network.
    this.workshop.onChange();
  }

  private async read({ branch, part }: Want): Promise<void> {
    const { entry } = branch;
    if (part === "index") {
      branch.children = (await this.file.readChildren(entry)).map((child) => new Branch(child));
      branch.index = "loaded";
    } else {
      const bytes = await this.file.readTileBytes(entry);
      this.keep(branch, await this.workshop.decoders.decode(bytes, entry, this.file.root.shDegree));
    }
  }

  private async judge({ branch, part }: Want, error: unknown): Promise<void> {
    if (!(error instanceof FormatError)) throw error;
    if (await this.file.hasChanged()) {
      this.ended ??= "changed";
      return;
    }
    branch[part] = "damaged";
    const { firstTile, tiles, children } = branch.entry;
    const name = children
      ? `the ${part === "index" ? "index" : "merged tile"} of tiles ${firstTile} to ${firstTile + tiles - 1}`
      : `tile ${firstTile}`;
    this.damage ??= { first: `${name}: ${error.message}`, count: 0 };
    ++this.damage.count;
  }

  /** A tile that the view has left behind while it loaded is kept only if there is room. */
  private keep(branch: Branch, tile: PackedTile): void {
    branch.tile = "absent";
    if (this.ended === "closed") return;
    const slots = slotsFor(branch.splats);
    if (this.pool.room < slots && branch.neededAt === this.selections) this.makeRoom(slots);
    if (this.pool.room < slots) return;
    branch.resident = { origin: tile.origin, shapes: tile.shapes, slots: this.pool.store(tile.words) };
    branch.tile = "loaded";
    this.resident.add(branch);
  }

  /** Evicts the tiles that were needed longest ago, the finer first, since they are no use without the rest. */
  private makeRoom(slots: number): void {
    const spare = [...this.resident].filter((branch) => branch.neededAt < this.selections);
    spare.sort((a, b) => a.neededAt - b.neededAt || a.entry.level - b.entry.level);
    for (const branch of spare) {
      if (this.pool.room >= slots) return;
      this.pool.release(branch.resident?.slots ?? []);
      branch.resident = undefined;
      branch.tile = "absent";
      this.resident.delete(branch);
      ++this.evictions;
    }
  }
}
