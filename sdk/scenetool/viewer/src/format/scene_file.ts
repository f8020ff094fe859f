import {
  checkRef,
  type ChunkRef,
  type FileHeader,
  HEAD_BYTES,
  HEADER_BYTES,
  readFileHeader,
  unpackChunk,
} from "./chunk";
import { check } from "./errors";
import { decodeChildren, decodeRoot, type Entry, type Root } from "./index";
import { required } from "./tables";

export interface ByteSource {
  /** Gives fewer bytes only where the file ends. `size` is the whole file's, if that is known. */
  read(offset: number, length: number): Promise<{ bytes: Uint8Array; size?: number }>;
}

/** An open .mscene file. */
export class SceneFile {
  private constructor(
    private readonly source: ByteSource,
    private readonly header: FileHeader,
    readonly root: Root,
  ) {}

  /** Makes one read. */
  static async open(source: ByteSource): Promise<SceneFile> {
    const { bytes, size = Infinity } = await source.read(0, HEAD_BYTES);
    const header = await readFileHeader(bytes);
    check(size >= header.length, `it is truncated: it has ${size} of ${header.length} bytes`);
    const { root } = header;
    checkRef(root, Math.min(bytes.length, header.length));
    const payload = await unpackChunk(
      bytes.subarray(root.offset, root.offset + root.length),
      root,
      "root",
      0,
    );
    return new SceneFile(source, header, decodeRoot(payload));
  }

  async readChildren(parent: Entry): Promise<Entry[]> {
    const ref = required(parent.children ?? null);
    return decodeChildren(await unpackChunk(await this.read(ref), ref, "index", parent.firstTile), parent);
  }

  /** For decodeTile(), which checks them. */
  readTileBytes(entry: Entry): Promise<Uint8Array> {
    return this.read(required(entry.own ?? null).chunk);
  }

  /** Tells a replaced file from a damaged one, on any host: the root's checksum covers every chunk. */
  async hasChanged(): Promise<boolean> {
    const { bytes } = await this.source.read(0, HEADER_BYTES);
    const header = await readFileHeader(bytes).catch(() => undefined);
    return header?.root.checksum !== this.header.root.checksum;
  }

  private async read(ref: ChunkRef): Promise<Uint8Array> {
    checkRef(ref, this.header.length);
    return (await this.source.read(ref.offset, ref.length)).bytes;
  }
}
