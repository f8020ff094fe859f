// Chooses the tiles to draw and those to load.
import { slotsFor } from "./packing";
import type { Branch } from "./tree";
import type { Entry } from "../format/index";

export interface Outlook {
  /** The pixels that a unit of length covers at the nearest of an entry's centres. */
  magnification(entry: Entry): number;
  sees(entry: Entry): boolean;
}

export interface Limits {
  /** In pixels. 0 asks for the finest level. */
  detail: number;
  splats: number;
  slots: number;
}

export interface Want {
  branch: Branch;
  part: "index" | "tile";
}

export interface Selection {
  /** Loaded tiles that cover the scene once, out of view too, so that turning shows no holes. */
  drawn: Branch[];
  /** The tiles to keep: those drawn, those above them and those awaited. They fit in the slots. */
  needed: Branch[];
  /** What is not yet loaded, the most urgent first. */
  wants: Want[];
  /** Whether a budget kept detail from the view. */
  limited: boolean;
}

interface Cover {
  tiles: Branch[];
  /** Branches without a tile, whose children are not yet known. */
  unopened: Branch[];
  damaged: boolean;
}

/** The coarsest tiles for some branches. One that has no sound tile of its own is replaced by its children. */
function coverOf(branches: Branch[], cover: Cover = { tiles: [], unopened: [], damaged: false }): Cover {
  for (const branch of branches) {
    if (branch.entry.own && branch.tile !== "damaged") cover.tiles.push(branch);
    else if (!branch.entry.children || branch.index === "damaged") cover.damaged = true;
    else if (branch.index === "loaded") coverOf(branch.children, cover);
    else cover.unopened.push(branch);
  }
  return cover;
}

function sum(branches: Branch[], measure: (splats: number) => number): number {
  return branches.reduce((total, branch) => total + measure(branch.splats), 0);
}

class Selector {
  private readonly drawn = new Set<Branch>();
  private readonly needed: Branch[] = [];
  private readonly wants: Want[] = [];
  /** The drawn branches that are too coarse, the worst last. */
  private readonly coarse: { branch: Branch; error: number }[] = [];
  private splats = 0;
  private slots = 0;
  private limited = false;

  constructor(
    private readonly outlook: Outlook,
    private readonly limits: Limits,
  ) {}

  select(roots: Branch[]): Selection {
    this.start(roots);
    for (let worst; (worst = this.coarse.pop());) this.refine(worst.branch);
    return { drawn: [...this.drawn], needed: this.needed, wants: this.wants, limited: this.limited };
  }

  /** Nothing can stand in for the top tiles, so each is drawn as it comes. Those in view and near come first. */
  private start(roots: Branch[]): void {
    const { tiles, unopened } = coverOf(roots);
    for (const branch of unopened) this.wants.push({ branch, part: "index" });
    const urgency = ({ entry }: Branch) => (this.outlook.sees(entry) ? this.outlook.magnification(entry) : 0);
    const ranked = tiles
      .map((branch) => ({ branch, urgency: urgency(branch) }))
      .sort((a, b) => b.urgency - a.urgency);
    for (const { branch } of ranked) {
      if (this.reserve([branch], branch.splats) && branch.tile === "loaded") this.draw(branch);
    }
  }

  /** A parent gives way only when all its children can be drawn. */
  private refine(parent: Branch): void {
    if (parent.index !== "loaded") {
      if (parent.index !== "damaged") this.wants.push({ branch: parent, part: "index" });
      return;
    }
    const { tiles, unopened, damaged } = coverOf(parent.children);
    if (damaged) return;
    for (const branch of unopened) this.wants.push({ branch, part: "index" });
    if (unopened.length > 0 || !this.reserve(tiles, Math.max(0, sum(tiles, Number) - parent.splats))) return;
    if (tiles.every((branch) => branch.tile === "loaded")) {
      this.drawn.delete(parent);
      for (const branch of tiles) this.draw(branch);
      return;
    }
    // Reading the next index now saves a round trip on each level.
    for (const branch of tiles) {
      if (branch.index === "absent" && this.isCoarse(branch)) this.wants.push({ branch, part: "index" });
    }
  }

  private reserve(tiles: Branch[], splats: number): boolean {
    const slots = sum(tiles, slotsFor);
    if (this.splats + splats > this.limits.splats || this.slots + slots > this.limits.slots) {
      this.limited = true;
      return false;
    }
    this.splats += splats;
    this.slots += slots;
    for (const branch of tiles) {
      this.needed.push(branch);
      if (branch.tile !== "loaded") this.wants.push({ branch, part: "tile" });
    }
    return true;
  }

  private errorOf({ entry }: Branch): number {
    return entry.error * this.outlook.magnification(entry);
  }

  private isCoarse(branch: Branch): boolean {
    const { detail } = this.limits;
    return (
      !!branch.entry.children &&
      (detail === 0 || this.errorOf(branch) > detail) &&
      this.outlook.sees(branch.entry)
    );
  }

  private draw(branch: Branch): void {
    this.drawn.add(branch);
    if (!this.isCoarse(branch)) return;
    const error = this.errorOf(branch);
    this.coarse.splice(this.coarse.findLastIndex((other) => other.error <= error) + 1, 0, { branch, error });
  }
}

/** Refines the tile with the largest error on screen, again and again, for as long as the limits allow. */
export function select(roots: Branch[], outlook: Outlook, limits: Limits): Selection {
  return new Selector(outlook, limits).select(roots);
}
