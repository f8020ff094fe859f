import {
  DataArrayTexture,
  DataTexture,
  RGBAIntegerFormat,
  UnsignedIntType,
  Vector3,
  type WebGLRenderer,
} from "three";

import { SHAPE_PLANES, SLOT_SPLATS, slotBytes } from "../stream/packing";

/** The tallest texture that every WebGL2 device has. */
const MAX_LAYER_SLOTS = 2048;

/** One texture for all the tiles of a scene, given out by the slot, so that it never fragments or moves. */
export class TilePool {
  readonly texture: DataArrayTexture;
  /** In slots. */
  readonly capacity: number;
  private readonly free: number[];

  /** Has at most `slots`, and all but a few of them. */
  constructor(
    private readonly renderer: WebGLRenderer,
    slots: number,
    readonly shDegree: number,
  ) {
    const layers = Math.ceil(slots / MAX_LAYER_SLOTS);
    const height = Math.floor(slots / layers);
    this.capacity = layers * height;
    this.free = Array.from({ length: this.capacity }, (_, index) => this.capacity - 1 - index);
    this.texture = new DataArrayTexture(null, SLOT_SPLATS * (SHAPE_PLANES + shDegree), height, layers);
    this.texture.format = RGBAIntegerFormat;
    this.texture.type = UnsignedIntType;
    this.texture.source.dataReady = false;
    this.texture.needsUpdate = true;
    renderer.initTexture(this.texture);
    const gl = renderer.getContext();
    if (gl.getError() === gl.OUT_OF_MEMORY)
      throw new Error("the GPU has too little memory. Add ?memory=128 to the address");
  }

  get room(): number {
    return this.free.length;
  }

  get usedBytes(): number {
    return (this.capacity - this.room) * slotBytes(this.shDegree);
  }

  /** There must be room. Returns the slots, in order. */
  store(words: Uint32Array): number[] {
    const { width, height } = this.texture.image;
    const slotWords = 4 * width;
    const slots = this.free.splice(-words.length / slotWords).sort((a, b) => a - b);
    for (let first = 0, end = 1; first < slots.length; first = end++) {
      while (slots[end] === slots[end - 1] + 1 && slots[end] % height !== 0) ++end;
      const rows = new DataTexture(words.subarray(first * slotWords, end * slotWords), width, end - first);
      const place = new Vector3(0, slots[first] % height, Math.floor(slots[first] / height));
      this.renderer.copyTextureToTexture(rows, this.texture, null, place);
    }
    return slots;
  }

  release(slots: number[]): void {
    this.free.push(...slots);
  }

  dispose(): void {
    this.texture.dispose();
  }
}
