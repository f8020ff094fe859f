// The tile and merged chunks.
import { Encoding } from "schema/encoding";
import type { Page as StoredPage } from "schema/page";
import { Tile as StoredTile } from "schema/tile";

import { unpackChunk } from "./chunk";
import { check, FormatError } from "./errors";
import type { Entry } from "./index";
import { CheckedBuffer, isLength, listOf, pointOf, required, type Triple, tripleOf } from "./tables";

export const Row = { position: 0, logScale: 3, opacity: 6, rotation: 7, sh: 11 } as const;

export interface Page {
  id: bigint;
  /** Its splats are those from `first` up to `end`. */
  first: number;
  end: number;
  origin: Triple;
  min: Triple;
  max: Triple;
  maxLogScale: number;
  step: number;
  grain: number;
}

export interface Tile {
  splats: number;
  shDegree: number;
  pages: Page[];
  /** Each has a value for every splat. */
  rows: Float32Array[];
}

function pagesOf(stored: StoredPage[]): Page[] {
  let end = 0;
  return stored.map((page) => {
    const count = page.count();
    check(count >= 1 && count <= 256, `it has a page of ${count} splats`);
    end += count;
    const bound = required(page.bound());
    check(Number.isFinite(bound.maxLogScale()), "the bound of a page is not finite");
    check(isLength(page.grain()), "the grain of a page is out of range");
    return {
      id: page.id(),
      first: end - count,
      end,
      origin: pointOf(page.origin()),
      min: tripleOf(bound.min()),
      max: tripleOf(bound.max()),
      maxLogScale: bound.maxLogScale(),
      step: page.step(),
      grain: page.grain(),
    };
  });
}

function decodeExact(planes: Uint8Array, values: Float32Array): void {
  const count = values.length;
  check(planes.length === 4 * count, "its planes do not match its pages");
  const bits = new Uint32Array(values.buffer);
  for (let i = 0; i < count; ++i) {
    bits[i] =
      planes[i] | (planes[count + i] << 8) | (planes[2 * count + i] << 16) | (planes[3 * count + i] << 24);
  }
}

function decodeCompact(table: StoredTile, planes: Uint8Array, { splats, pages, rows }: Tile): void {
  check(table.rowsLength() === rows.length, "it does not have a quantiser for each row");
  const numbers = new Int32Array(splats);
  let offset = 0;
  rows.forEach((row, index) => {
    const quantiser = required(table.rows(index));
    const [base, bytes] = [quantiser.base(), quantiser.bytes()];
    check(
      bytes <= 3 && base >= -(2 ** 24) && base + 256 ** bytes <= 2 ** 24 && isLength(quantiser.step()),
      "a quantiser is out of range",
    );
    check(offset + bytes * splats <= planes.length, "its planes do not match its pages");
    numbers.fill(base);
    for (let byte = 0; byte < bytes; ++byte, offset += splats) {
      for (let i = 0; i < splats; ++i) numbers[i] += planes[offset + i] << (8 * byte);
    }
    for (const page of pages) {
      const step = index < Row.logScale ? page.step : quantiser.step();
      check(isLength(step), "the step of a page is out of range");
      for (let i = page.first; i < page.end; ++i) row[i] = step * numbers[i];
    }
  });
  check(offset === planes.length, "its planes do not match its pages");
  for (let row = Row.sh; row < rows.length; row += 3) {
    const [red, green, blue] = rows.slice(row, row + 3);
    for (let i = 0; i < splats; ++i) {
      const y = red[i],
        o = green[i],
        g = blue[i];
      const rest = Math.fround(y - g);
      red[i] = rest + o;
      green[i] = y + g;
      blue[i] = rest - o;
    }
  }
}

function checkValues(values: Float32Array, { pages, rows }: Tile, entry: Entry): void {
  let zero = 0; // Stays 0 unless a value is not finite.
  for (let i = 0; i < values.length; ++i) zero *= values[i];
  check(zero === 0, "it has a value that is not finite");
  for (const page of pages) {
    for (let axis = 0; axis < 3; ++axis) {
      const positions = rows[Row.position + axis],
        logScales = rows[Row.logScale + axis];
      let low = Infinity,
        high = -Infinity,
        largest = -Infinity;
      for (let i = page.first; i < page.end; ++i) {
        low = Math.min(low, positions[i]);
        high = Math.max(high, positions[i]);
        largest = Math.max(largest, logScales[i]);
      }
      check(
        low >= page.min[axis] && high <= page.max[axis] && largest <= page.maxLogScale,
        "a splat lies outside its page's bound",
      );
      const origin = page.origin[axis];
      check(
        entry.own?.type === "merged" || (origin + low >= entry.min[axis] && origin + high <= entry.max[axis]),
        "a splat lies outside its box in the index",
      );
    }
  }
}

/** `bytes` are the whole chunk of the entry's own splats. */
export async function decodeTile(bytes: Uint8Array, entry: Entry, maxShDegree: number): Promise<Tile> {
  const own = required(entry.own ?? null);
  const payload = await unpackChunk(bytes, own.chunk, own.type, entry.firstTile);
  const table = StoredTile.getRootAsTile(new CheckedBuffer(payload));
  const encoding = table.encoding();
  if (!(encoding in Encoding))
    throw new FormatError("unsupported", `it has encoding ${encoding}, which needs a later viewer`);
  const shDegree = table.shDegree();
  check(shDegree <= maxShDegree, "its SH degree is above the scene's");
  const pages = pagesOf(listOf(table.pagesLength(), 32, "pages", (index) => table.pages(index)));
  const splats = own.splats;
  check(pages.at(-1)?.end === splats, "it does not have as many splats as the index says");

  const rowCount = Row.sh + 3 * (shDegree + 1) ** 2;
  const values = new Float32Array(rowCount * splats);
  const rows = Array.from({ length: rowCount }, (_, row) =>
    values.subarray(row * splats, (row + 1) * splats),
  );
  const tile = { splats, shDegree, pages, rows };
  const planes = required(table.planesArray());
  if (encoding === Encoding.exact) decodeExact(planes, values);
  else decodeCompact(table, planes, tile);
  checkValues(values, tile, entry);
  return tile;
}
