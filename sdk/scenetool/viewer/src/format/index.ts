// The root and index chunks.
import { Encoding } from "flatbuffers";
import type { ChunkRef as StoredRef } from "schema/chunk-ref";
import type { Entry as StoredEntry } from "schema/entry";
import type { Georeference as StoredGeoreference } from "schema/georeference";
import { Index } from "schema/index";
import { Root as StoredRoot } from "schema/root";

import type { ChunkRef } from "./chunk";
import { check, FormatError } from "./errors";
import {
  CheckedBuffer,
  isAtMost,
  isLength,
  listOf,
  pointOf,
  required,
  type Triple,
  tripleOf,
} from "./tables";

const MAX_LIST = 1024;
const MAX_LEVEL = 32;
const MAX_TILES = 2 ** 32;
const MAX_TILE_SPLATS = 8192;

/** The splats that an entry can be drawn with: its tile, or its merged tile. */
export interface TileRef {
  type: "tile" | "merged";
  chunk: ChunkRef;
  splats: number;
}

export interface Entry {
  firstTile: number;
  tiles: number;
  splats: number;
  level: number;
  min: Triple;
  max: Triple;
  reach: number;
  error: number;
  own?: TileRef;
  children?: ChunkRef;
}

export interface Georeference {
  crs: string;
  rotation: Triple[];
  translation: Triple;
  scale: number;
}

export interface Root {
  entries: Entry[];
  shDegree: number;
  antialiased: boolean;
  background: Triple;
  nearPlane: number;
  checkpoint: boolean;
  georeference?: Georeference;
}

function refOf(stored: StoredRef | null): ChunkRef | undefined {
  if (!stored) return undefined;
  return { offset: Number(stored.offset()), length: Number(stored.length()), checksum: stored.checksum() };
}

function entryOf(stored: StoredEntry, firstTile: number): Entry {
  const [children, tile, merged] = [stored.children(), stored.tile(), stored.merged()].map(refOf);
  const centres = required(stored.centres());
  const entry: Entry = {
    firstTile,
    tiles: Number(stored.tiles()),
    splats: Number(stored.splats()),
    level: stored.level(),
    min: pointOf(centres.min()),
    max: pointOf(centres.max()),
    reach: stored.reach(),
    error: stored.error(),
    children,
  };
  const { tiles, splats, level } = entry;
  const mergedSplats = stored.mergedSplats();
  check(!children !== !tile, "an entry must have either children or a tile");
  check(
    tiles >= 1 && tiles <= (tile ? 1 : MAX_TILES) && splats >= tiles && splats <= tiles * MAX_TILE_SPLATS,
    `an entry claims ${splats} splats in ${tiles} tiles`,
  );
  check(tile ? level === 0 : level >= 1 && level <= MAX_LEVEL, `an entry cannot have level ${level}`);
  check(isAtMost(entry.min, entry.max), "the box of an entry is inverted");
  check(isLength(entry.reach) && isLength(entry.error), "the reach or error of an entry is out of range");
  check(
    merged ? !tile && mergedSplats >= 1 && mergedSplats <= MAX_TILE_SPLATS : mergedSplats === 0,
    `an entry cannot have ${mergedSplats} merged splats`,
  );
  if (tile) entry.own = { type: "tile", chunk: tile, splats };
  if (merged) entry.own = { type: "merged", chunk: merged, splats: mergedSplats };
  return entry;
}

function entriesOf(table: Index | StoredRoot, firstTile: number): Entry[] {
  let next = firstTile;
  return listOf(table.entriesLength(), MAX_LIST, "entries", (index) => table.entries(index)).map((stored) => {
    const entry = entryOf(stored, next);
    next += entry.tiles;
    return entry;
  });
}

function bytesOf(text: string | Uint8Array | null): Uint8Array {
  return required(text) as Uint8Array;
}

function georeferenceOf(stored: StoredGeoreference | null): Georeference | undefined {
  if (!stored) return undefined;
  const crs = bytesOf(stored.crs(Encoding.UTF8_BYTES));
  check(
    crs.length >= 1 && crs.length <= 4096 && crs.every((byte) => byte >= 32 && byte !== 127),
    "its CRS is not plain text",
  );
  const [x, y, z] = [stored.rowX(), stored.rowY(), stored.rowZ()].map(tripleOf);
  const dot = (a: Triple, b: Triple) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
  const normal: Triple = [x[1] * y[2] - x[2] * y[1], x[2] * y[0] - x[0] * y[2], x[0] * y[1] - x[1] * y[0]];
  const orthonormal = [x, y, z].every((a) =>
    [x, y, z].every((b) => Math.abs(dot(a, b) - Number(a === b)) <= 1e-3),
  );
  check(orthonormal && dot(normal, z) > 0, "its georeference does not hold a rotation");
  const scale = stored.scale();
  check(scale >= 1e-18 && scale <= 1e18, "the scale of its georeference is out of range");
  return {
    crs: new TextDecoder().decode(crs),
    rotation: [x, y, z],
    translation: pointOf(stored.translation()),
    scale,
  };
}

export function decodeRoot(payload: Uint8Array): Root {
  const table = StoredRoot.getRootAsRoot(new CheckedBuffer(payload));
  const root = {
    entries: entriesOf(table, 0),
    shDegree: table.shDegree(),
    antialiased: table.antialiased(),
    background: tripleOf(table.background()),
    nearPlane: table.nearPlane(),
    checkpoint: table.checkpoint(),
    georeference: georeferenceOf(table.georeference()),
  };
  check(root.shDegree <= 3, `its SH degree is ${root.shDegree}`);
  check(isLength(root.nearPlane), "its near plane is out of range");
  for (const attachment of listOf(table.attachmentsLength(), MAX_LIST, "attachments", (index) =>
    table.attachments(index),
  )) {
    const bytes = bytesOf(attachment.type(Encoding.UTF8_BYTES));
    check(bytes.length <= 16, "the type of an attachment is too long");
    required(attachment.chunk());
    const type = String.fromCharCode(...bytes);
    if (attachment.essential() && type !== "training") {
      throw new FormatError("unsupported", `it depends on a "${type}" chunk, which needs a later viewer`);
    }
  }
  return root;
}

export function totalOf(entries: Entry[], field: "tiles" | "splats"): number {
  return entries.reduce((sum, entry) => sum + entry[field], 0);
}

export function decodeChildren(payload: Uint8Array, parent: Entry): Entry[] {
  const children = entriesOf(Index.getRootAsIndex(new CheckedBuffer(payload)), parent.firstTile);
  check(
    totalOf(children, "tiles") === parent.tiles &&
      totalOf(children, "splats") === parent.splats &&
      children.every(
        (child) =>
          child.level < parent.level && isAtMost(parent.min, child.min) && isAtMost(child.max, parent.max),
      ),
    "it does not match the index above it",
  );
  return children;
}
