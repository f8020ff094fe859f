// The file header and the framing of chunks, as format/SPEC.md lays them out.
import xxhash from "xxhash-wasm";
import { ZSTDDecoder } from "zstddec";

import { check, FormatError } from "./errors";

export const HEAD_BYTES = 16384;
/** Of the file's header, and of a chunk's. */
export const HEADER_BYTES = 56;
const MAX_PAYLOAD_BYTES = 64 << 20;
const MAX_CHUNK_BYTES = 65 << 20;
const CHECKSUMMED_FROM = 16;

export interface ChunkRef {
  offset: number;
  length: number;
  checksum: bigint;
}

export interface FileHeader {
  length: number;
  root: ChunkRef;
}

const zstd = new ZSTDDecoder();
const codecs = Promise.all([xxhash(), zstd.init()]);

async function checksumOf(bytes: Uint8Array): Promise<bigint> {
  const [hasher] = await codecs;
  return hasher.h64Raw(bytes.subarray(CHECKSUMMED_FROM));
}

function u64(bytes: Uint8Array, offset: number): bigint {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length).getBigUint64(offset, true);
}

function text(bytes: Uint8Array, from: number, to: number): string {
  return String.fromCharCode(...bytes.subarray(from, to));
}

export async function readFileHeader(head: Uint8Array): Promise<FileHeader> {
  check(text(head, 0, 8) === "\x89MSCENE\n", "it is not a .mscene file");
  check(head.length >= HEADER_BYTES, "it is truncated within its header");
  check(u64(head, 8) === (await checksumOf(head.subarray(0, HEADER_BYTES))), "its header is damaged");
  const version = u64(head, 16);
  if (version !== 1n)
    throw new FormatError("unsupported", `it has format version ${String(version)}, and this viewer reads 1`);
  return {
    length: Number(u64(head, 24)),
    root: { offset: Number(u64(head, 32)), length: Number(u64(head, 40)), checksum: u64(head, 48) },
  };
}

export function checkRef(ref: ChunkRef, fileLength: number): void {
  check(
    ref.length > HEADER_BYTES && ref.length <= MAX_CHUNK_BYTES,
    "its length is outside the limits of a chunk",
  );
  check(ref.offset + ref.length <= fileLength, "it lies beyond the end of the file");
}

/** The payload of a chunk, which must be the one that was asked for. */
export async function unpackChunk(
  bytes: Uint8Array,
  ref: ChunkRef,
  type: string,
  number: number,
): Promise<Uint8Array> {
  check(
    bytes.length === ref.length &&
      text(bytes, 0, 8) === "MSPCHUNK" &&
      u64(bytes, 8) === ref.checksum &&
      (await checksumOf(bytes)) === ref.checksum,
    "it does not match its checksum",
  );
  const frame = bytes.subarray(HEADER_BYTES);
  check(
    text(bytes, 16, 32) === type.padEnd(16, "\0") &&
      Number(u64(bytes, 32)) === number &&
      Number(u64(bytes, 40)) === frame.length,
    "the index points to another chunk",
  );
  const length = Number(u64(bytes, 48));
  check(length > 0 && length <= MAX_PAYLOAD_BYTES, "the length of its payload is outside the limits");
  const payload = zstd.decode(frame, length);
  check(payload.length === length, "it does not decompress to the length that it claims");
  return payload;
}
