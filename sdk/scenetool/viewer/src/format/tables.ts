// What the generated readers lack: FlatBuffers has no verifier for JavaScript.
import { ByteBuffer, type Encoding } from "flatbuffers";

import { check } from "./errors";

export type Triple = [number, number, number];

const MAX_COORDINATE = 1e18;

/** Checks each read as it is made. Every other read of a ByteBuffer goes through these. */
export class CheckedBuffer extends ByteBuffer {
  checkSpan(offset: number, length: number): void {
    check(
      offset >= 0 && length >= 0 && offset + length <= this.capacity(),
      "its table points outside itself",
    );
  }

  override readUint8(offset: number): number {
    this.checkSpan(offset, 1);
    return super.readUint8(offset);
  }

  override readUint16(offset: number): number {
    this.checkSpan(offset, 2);
    return super.readUint16(offset);
  }

  override readInt32(offset: number): number {
    this.checkSpan(offset, 4);
    return super.readInt32(offset);
  }

  override __vector_len(offset: number): number {
    const length = super.__vector_len(offset);
    this.checkSpan(this.__vector(offset), length);
    return length;
  }

  override __string(offset: number, encoding?: Encoding): string | Uint8Array {
    this.__vector_len(offset);
    return super.__string(offset, encoding);
  }
}

export function required<T>(field: T | null): T {
  check(field !== null, "its table lacks a required field");
  return field;
}

export function listOf<T>(
  length: number,
  limit: number,
  what: string,
  item: (index: number) => T | null,
): T[] {
  check(length <= limit, `it has ${length} ${what}, and the limit is ${limit}`);
  return Array.from({ length }, (_, index) => required(item(index)));
}

export function tripleOf(field: { x(): number; y(): number; z(): number } | null): Triple {
  const vector = required(field);
  const triple: Triple = [vector.x(), vector.y(), vector.z()];
  check(triple.every(Number.isFinite), "it has a value that is not finite");
  return triple;
}

export function pointOf(field: Parameters<typeof tripleOf>[0]): Triple {
  const point = tripleOf(field);
  check(
    point.every((value) => Math.abs(value) <= MAX_COORDINATE),
    "it has a coordinate that is out of range",
  );
  return point;
}

export function isLength(value: number): boolean {
  return value >= 0 && value < Infinity;
}

export function isAtMost(low: Triple, high: Triple): boolean {
  return low.every((value, axis) => value <= high[axis]);
}
