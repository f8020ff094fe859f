// Checks, decodes and packs tiles, away from the page's thread.
import { FormatError, messageOf } from "../format/errors";
import { decodeTile } from "../format/tile";
import type { Job, Reply } from "./decoders";
import { packTile } from "./packing";

function reply(message: Reply, transfer: Transferable[] = []): void {
  postMessage(message, { transfer });
}

onmessage = async ({ data: { id, bytes, entry, shDegree } }: MessageEvent<Job>) => {
  try {
    const tile = packTile(await decodeTile(bytes, entry, shDegree), shDegree);
    reply({ id, tile }, [tile.words.buffer, tile.shapes.buffer]);
  } catch (error) {
    reply({ id, message: messageOf(error), fault: error instanceof FormatError ? error.fault : undefined });
  }
};
