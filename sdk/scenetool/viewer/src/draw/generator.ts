import { dyno, SplatGenerator } from "@sparkjsdev/spark";
import { DataArrayTexture, DataTexture, FloatType, RGBAFormat, type Vector3 } from "three";

import { SHAPE_PLANES, SLOT_SPLATS } from "../stream/packing";
import type { Branch } from "../stream/tree";
import type { TilePool } from "./pool";

const LIST_WIDTH = 256;

/** The SH basis from format/SPEC.md, band by band. */
const BANDS = [
  ["-0.48860251 * y", "0.48860251 * z", "-0.48860251 * x"],
  [
    "1.09254843 * x * y",
    "-1.09254843 * y * z",
    "0.31539157 * (2.0 * zz - xx - yy)",
    "-1.09254843 * x * z",
    "0.54627422 * (xx - yy)",
  ],
  [
    "-0.59004359 * y * (3.0 * xx - yy)",
    "2.89061144 * x * y * z",
    "-0.45704580 * y * (4.0 * zz - xx - yy)",
    "0.37317633 * z * (2.0 * zz - 3.0 * xx - 3.0 * yy)",
    "-0.45704580 * x * (4.0 * zz - xx - yy)",
    "1.44530572 * z * (xx - yy)",
    "-0.59004359 * x * (xx - 3.0 * yy)",
  ],
];

function bandCode(basis: string[], band: number): string {
  const byte = (k: number) => `(band${k >> 4}[${(k >> 2) & 3}] << ${24 - 8 * (k & 3)}) >> 24`;
  const terms = basis.map((term, index) => {
    const k = 3 * ((band + 1) ** 2 - 1 + index);
    return `sum += ${term} * vec3(${byte(k)}, ${byte(k + 1)}, ${byte(k + 2)});`;
  });
  return `
    ivec4 band${band} = ivec4(texelFetch(pool, at + ivec3(${SLOT_SPLATS * (SHAPE_PLANES + band)}, 0, 0), 0));
    ${terms.join("\n")}
    if (degree == ${band + 1}) return sum * (unpackHalf2x16(uint(band${band}.w)).y / 127.0);`;
}

// Undoes packing.ts. A texel of the list holds a tile's origin from the camera, and one of its slots.
const UNPACK = `
  vec3 tileBands(usampler2DArray pool, ivec3 at, int degree, vec3 direction) {
    float x = direction.x, y = direction.y, z = direction.z, xx = x * x, yy = y * y, zz = z * z;
    vec3 sum = vec3(0.0);
    if (degree == 0) return sum;
    ${BANDS.map(bandCode).join("\n")}
    return sum;
  }

  vec4 tileRotation(uint word) {
    vec3 small = (vec3((uvec3(word) >> uvec3(0, 10, 20)) & 1023u) - 511.0) / ${511 * Math.SQRT2};
    vec4 q = vec4(sqrt(max(0.0, 1.0 - dot(small, small))), small);
    uint largest = word >> 30;
    return largest == 0u ? q : largest == 1u ? q.wxyz : largest == 2u ? q.zwxy : q.yzwx;
  }

  Gsplat tileSplat(int index, sampler2D list, usampler2DArray pool, int degree, float scale) {
    Gsplat splat = Gsplat(vec3(0.0), 0u, vec3(0.0), index, vec4(0.0), vec4(0.0));
    int line = index / ${SLOT_SPLATS};
    vec4 listed = texelFetch(list, ivec2(line % ${LIST_WIDTH}, line / ${LIST_WIDTH}), 0);
    if (listed.w < 0.0) return splat;
    int slot = int(listed.w), height = textureSize(pool, 0).y;
    ivec3 at = ivec3(index % ${SLOT_SPLATS}, slot % height, slot / height);
    uvec4 first = texelFetch(pool, at, 0), second = texelFetch(pool, at + ivec3(${SLOT_SPLATS}, 0, 0), 0);
    vec2 opacityAndSize = unpackHalf2x16(first.w), blueAndGrain = unpackHalf2x16(second.w);
    if (opacityAndSize.x == 0.0) return splat;
    splat.flags = GSPLAT_FLAG_ACTIVE;
    splat.center = scale * (listed.xyz + uintBitsToFloat(first.xyz));
    splat.scales = max(scale * exp(vec3(opacityAndSize.y, unpackHalf2x16(second.x))), 1e-12);
    splat.quaternion = tileRotation(second.y);
    vec3 bands = tileBands(pool, at, degree, normalize(splat.center));
    logGrain = min(blueAndGrain.y + log(scale), 100.0);
    splat.rgba = vec4(vec3(unpackHalf2x16(second.z), blueAndGrain.x) + bands, opacityAndSize.x);
    return splat;
  }`;

function listTexture(lines: number): DataTexture {
  return new DataTexture(new Float32Array(4 * lines), LIST_WIDTH, lines / LIST_WIDTH, RGBAFormat, FloatType);
}

/** Spark makes its buffers anew whenever the count passes its highest, so that rises in steps. */
function roundedUp(lines: number): number {
  const step = Math.max(8, 2 ** (Math.floor(Math.log2(lines)) - 3));
  return Math.max(1, Math.ceil(lines / step)) * step;
}

/**
 * Gives Spark the splats of all the drawn tiles as one object, so that they are sorted together. They are placed
 * from the camera, with the subtraction done in f64, so that f32 is precise wherever they lie in the world.
 */
export class TileGenerator extends SplatGenerator {
  private readonly list = new dyno.DynoSampler2D({ value: listTexture(LIST_WIDTH) });
  private readonly pool = new dyno.DynoUsampler2DArray({ value: new DataArrayTexture() });
  private readonly degree = new dyno.DynoInt({ value: 0 });
  private readonly unitScale = new dyno.DynoFloat({ value: 1 });
  private tiles = new Set<Branch>();

  constructor() {
    super({});
    this.generator = dyno.dynoBlock({ index: "int" }, { gsplat: dyno.Gsplat }, ({ index }) => {
      return new dyno.Dyno({
        inTypes: { index: "int", list: "sampler2D", pool: "usampler2DArray", degree: "int", scale: "float" },
        outTypes: { gsplat: dyno.Gsplat },
        inputs: { index, list: this.list, pool: this.pool, degree: this.degree, scale: this.unitScale },
        globals: () => [dyno.defineGsplat, UNPACK],
        statements: ({ inputs: { index, list, pool, degree, scale }, outputs: { gsplat } }) => [
          `${String(gsplat)} = tileSplat(${[index, list, pool, degree, scale].join(", ")});`,
        ],
      }).outputs;
    });
  }

  shows(tiles: Branch[]): boolean {
    return tiles.length === this.tiles.size && tiles.every((tile) => this.tiles.has(tile));
  }

  /** Spark's world is ours less `eye`, times `scale`. */
  place(pool: TilePool, tiles: Branch[], eye: Vector3, scale: number): void {
    // While the tiles stay the same they keep their order, and Spark can draw with its last sort.
    if (!this.shows(tiles)) {
      this.tiles = new Set(tiles);
      this.updateMappingVersion();
    }
    const residents = [...this.tiles].flatMap((tile) => tile.resident ?? []);
    const lines = roundedUp(residents.reduce((sum, { slots }) => sum + slots.length, 0));
    if (lines > LIST_WIDTH * this.list.value.image.height) {
      this.list.value.dispose();
      this.list.value = listTexture(LIST_WIDTH * Math.ceil(lines / LIST_WIDTH));
    }
    const list = this.list.value.image.data as Float32Array;
    let at = 0;
    for (const { origin, slots } of residents) {
      for (const slot of slots) {
        list[at++] = origin[0] - eye.x;
        list[at++] = origin[1] - eye.y;
        list[at++] = origin[2] - eye.z;
        list[at++] = slot;
      }
    }
    list.fill(-1, at);
    this.list.value.needsUpdate = true;
    this.pool.value = pool.texture;
    this.degree.value = pool.shDegree;
    this.unitScale.value = scale;
    this.numSplats = lines * SLOT_SPLATS;
    this.updateVersion();
  }
}
