// The viewer's reader on chunks that are changed at random, behind checksums that hold. It must read or refuse
// each. MSP_MUTATIONS sets how many each chunk gets.
import assert from "node:assert/strict";
import fs from "node:fs";
import { createRequire } from "node:module";
import test from "node:test";

import { decodeChildren, decodeRoot, decodeTile, FormatError, SceneFile, unpackChunk } from "./modules.mjs";
import { randomNumbers } from "./random.mjs";

const MUTATIONS = Number(process.env.MSP_MUTATIONS ?? 300);
const HEADER_BYTES = 56;
const EDGES = [0, 1, 0x7f, 0x80, 0xff];
const viewer = new URL("../../sdk/scenetool/viewer/", import.meta.url);
const { h64Raw } = await createRequire(viewer)("xxhash-wasm")();
const random = randomNumbers(3);
const below = (count) => Math.floor(random() * count);

function mutated(sound) {
  const bytes = Uint8Array.from(sound.subarray(0, below(16) === 0 ? 1 + below(sound.length) : undefined));
  for (let left = 1 + below(3); left > 0; --left) {
    // Tables come first in a payload, and bulk data after them.
    const at = Math.floor(bytes.length * random() ** 3);
    bytes.fill(below(2) === 0 ? below(256) : EDGES[below(EDGES.length)], at, at + 1 + below(4));
  }
  return bytes;
}

/** A zstd frame that stores up to 128 KiB as it is: the magic, a length of four bytes, and one raw block. */
function frameOf(payload) {
  const head = Buffer.from("28b52ffda000000000000000", "hex");
  head.writeUInt32LE(payload.length, 5);
  head.writeUIntLE(8 * payload.length + 1, 9, 3);
  return Buffer.concat([head, payload]);
}

/** Decodes the entry's own splats from another frame. */
function decodeFrame(chunk, frame, payloadLength, entry, shDegree) {
  const bytes = Buffer.concat([chunk.subarray(0, HEADER_BYTES), frame]);
  bytes.writeBigUInt64LE(BigInt(frame.length), 40);
  bytes.writeBigUInt64LE(BigInt(payloadLength), 48);
  const checksum = h64Raw(bytes.subarray(16));
  bytes.writeBigUInt64LE(checksum, 8);
  const own = { ...entry.own, chunk: { offset: 0, length: bytes.length, checksum } };
  return decodeTile(bytes, { ...entry, own }, shDegree);
}

async function tryMutations(sound, decode) {
  await decode(sound);
  let refusals = 0;
  for (let count = 0; count < MUTATIONS; ++count) {
    try {
      await decode(mutated(sound));
    } catch (error) {
      if (!(error instanceof FormatError)) throw error;
      ++refusals;
    }
  }
  assert.ok(refusals > 0);
}

for (const name of ["exact", "compact", "levels", "georeferenced"]) {
  test(`${name}.mscene is read or refused, however it is changed`, async () => {
    const whole = fs.readFileSync(new URL(`../../format/conformance/files/${name}.mscene`, import.meta.url));
    const chunkAt = ({ offset, length }) => whole.subarray(offset, offset + length);
    const payloadOf = (ref, type, number) => unpackChunk(chunkAt(ref), ref, type, number);
    const file = await SceneFile.open({
      read: async (offset, length) => ({ bytes: chunkAt({ offset, length }) }),
    });
    await tryMutations(await payloadOf(file.header.root, "root", 0), decodeRoot);

    const entries = [...file.root.entries];
    for (const entry of entries) {
      const { children, own, firstTile } = entry;
      if (children) {
        entries.push(...(await file.readChildren(entry)));
        await tryMutations(await payloadOf(children, "index", firstTile), (bytes) =>
          decodeChildren(bytes, entry),
        );
      }
      if (!own) continue;
      const chunk = chunkAt(own.chunk);
      const payload = await payloadOf(own.chunk, own.type, firstTile);
      const decode = (frame, length) => decodeFrame(chunk, frame, length, entry, file.root.shDegree);
      await tryMutations(payload, (bytes) => decode(frameOf(bytes), bytes.length));
      await tryMutations(chunk.subarray(HEADER_BYTES), (frame) => decode(frame, payload.length));
    }
  });
}
