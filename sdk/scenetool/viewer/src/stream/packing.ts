// How splats lie on the GPU: in slots of 256, each a row of a texture with four words in a texel. The first
// 256 texels of a row hold words 0 to 3 of each splat, the next hold words 4 to 7, and so on.
//   0 to 2  the centre from the tile's origin, as f32
//   3       opacity, and ln σ of the first axis, as f16
//   4       ln σ of the second and third
//   5       the rotation: its three smallest components in 10 bits each, then the index of the largest
//   6       red and green
//   7       blue, and ln of its page's grain. A page without one counts as infinitely coarse
//   8 on    one texel for each SH band: all the coefficients after the first, as i8. The last two bytes
//           are what 127 stands for, as f16
import { DataUtils } from "three/src/extras/DataUtils.js";

import type { Triple } from "../format/tables";
import { Row, type Tile } from "../format/tile";

export const SLOT_SPLATS = 256;
/** Words in one texel of each splat of a slot. */
export const PLANE_WORDS = 4 * SLOT_SPLATS;
/** The planes that hold all but the SH bands. */
export const SHAPE_PLANES = 2;

const SH_0 = 0.28209479177387814;
const LARGEST_HALF = 65504;

export interface PackedTile {
  origin: Triple;
  /** Slot after slot. The splats that pad the last have no opacity. */
  words: Uint32Array;
  /** The same without the SH bands, to be kept for picking. */
  shapes: Uint32Array;
}

export function slotsFor(splats: number): number {
  return Math.ceil(splats / SLOT_SPLATS);
}

/** On the GPU, and in the copy for picking. */
export function slotBytes(shDegree: number): number {
  return 4 * PLANE_WORDS * (2 * SHAPE_PLANES + shDegree);
}

/** three truncates, so the value is first raised by about half a step. */
function half(value: number): number {
  return DataUtils.toHalfFloat(Math.max(-LARGEST_HALF, Math.min(LARGEST_HALF, value * (1 + 2 ** -11.5))));
}

function halves(low: number, high: number): number {
  return half(low) | (half(high) << 16);
}

export function lowHalf(word: number): number {
  return DataUtils.fromHalfFloat(word & 0xffff);
}

export function highHalf(word: number): number {
  return DataUtils.fromHalfFloat(word >>> 16);
}

/** Takes x, y, z, w of any length. */
function packRotation(q: number[]): number {
  let largest = 3;
  for (let i = 0; i < 3; ++i) if (Math.abs(q[i]) > Math.abs(q[largest])) largest = i;
  const length = Math.sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]);
  const scale = length > 0 ? (Math.sign(q[largest]) * 511 * Math.SQRT2) / length : 0;
  let word = largest << 30;
  for (let i = 0; i < 3; ++i) word |= Math.round(511 + scale * q[(largest + 1 + i) & 3]) << (10 * i);
  return word;
}

/** Gives x, y, z, w. */
export function unpackRotation(word: number): number[] {
  const largest = word >>> 30;
  const q = [0, 0, 0, 0];
  for (let i = 0; i < 3; ++i)
    q[(largest + 1 + i) & 3] = (((word >>> (10 * i)) & 1023) - 511) / (511 * Math.SQRT2);
  q[largest] = Math.sqrt(Math.max(0, 1 - Math.hypot(...q) ** 2));
  return q;
}

/** The median of the pages' origins, so that a far stray costs the rest no precision. */
function originOf({ pages }: Tile): Triple {
  const median = (axis: number) =>
    pages.map((page) => page.origin[axis]).sort((a, b) => a - b)[pages.length >> 1];
  return [median(0), median(1), median(2)];
}

/** `shDegree` is the scene's. */
export function packTile(tile: Tile, shDegree: number): PackedTile {
  const { rows } = tile;
  const slots = slotsFor(tile.splats);
  const slotWords = PLANE_WORDS * (SHAPE_PLANES + shDegree);
  const words = new Uint32Array(slots * slotWords);
  const floats = new Float32Array(words.buffer);
  const bytes = new Int8Array(words.buffer);
  const origin = originOf(tile);
  const bands = rows.slice(Row.sh + 3);
  const rotation = [0, 0, 0, 0];
  for (const page of tile.pages) {
    const logGrain = Math.log(page.grain || Infinity);
    for (let i = page.first; i < page.end; ++i) {
      const first = Math.floor(i / SLOT_SPLATS) * slotWords + 4 * (i % SLOT_SPLATS);
      const second = first + PLANE_WORDS;
      for (let axis = 0; axis < 3; ++axis)
        floats[first + axis] = page.origin[axis] - origin[axis] + rows[Row.position + axis][i];
      for (let k = 0; k < 4; ++k) rotation[k] = rows[Row.rotation + ((k + 1) & 3)][i];
      let peak = 0;
      for (const band of bands) peak = Math.max(peak, Math.abs(band[i]));
      words[first + 3] = halves(1 / (1 + Math.exp(-rows[Row.opacity][i])), rows[Row.logScale][i]);
      words[second] = halves(rows[Row.logScale + 1][i], rows[Row.logScale + 2][i]);
      words[second + 1] = packRotation(rotation);
      words[second + 2] = halves(0.5 + SH_0 * rows[Row.sh][i], 0.5 + SH_0 * rows[Row.sh + 1][i]);
      words[second + 3] = halves(0.5 + SH_0 * rows[Row.sh + 2][i], logGrain);
      if (peak > 0) words[second + PLANE_WORDS * shDegree + 3] = halves(0, peak);
      for (let k = 0; peak > 0 && k < bands.length; ++k) {
        bytes[4 * (second + PLANE_WORDS * (1 + (k >> 4))) + (k & 15)] = Math.floor(
          (127 * bands[k][i]) / peak + 0.5,
        );
      }
    }
  }
  const shapeWords = PLANE_WORDS * SHAPE_PLANES;
  const shapes = new Uint32Array(slots * shapeWords);
  for (let slot = 0; slot < slots; ++slot)
    shapes.set(words.subarray(slot * slotWords, slot * slotWords + shapeWords), slot * shapeWords);
  return { origin, words, shapes };
}
