import type { ByteSource } from "../format/scene_file";

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 8000;
/** A request is given up for lost after this, plus the time for its bytes on a very slow line. */
const PATIENCE_MS = 20_000;
const SLOWEST_BYTES_PER_MS = 4;

/** An answer that asking again would not mend. */
export class ServerError extends Error {}

export function sleep(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** Reads a file by range requests, and tries again for as long as the connection is down. */
export class HttpSource implements ByteSource {
  bytesRead = 0;
  /** How many reads have failed and are not yet made good. */
  retrying = 0;
  private closed = false;

  constructor(
    private readonly address: URL,
    private readonly onChange: () => void,
  ) {}

  async read(offset: number, length: number): ReturnType<ByteSource["read"]> {
    for (let failures = 0; ; ++failures) {
      try {
        const answer = await this.request(offset, length);
        if (failures > 0) this.countRetry(-1);
        return answer;
      } catch (error) {
        if (error instanceof ServerError || this.closed) {
          if (failures > 0) this.countRetry(-1);
          throw error;
        }
        if (failures === 0) this.countRetry(1);
      }
      await sleep(Math.min(FIRST_PAUSE_MS * 2 ** failures, LONGEST_PAUSE_MS));
    }
  }

  /** Ends the retrying. */
  close(): void {
    this.closed = true;
  }

  private countRetry(change: number): void {
    this.retrying += change;
    this.onChange();
  }

  private async request(offset: number, length: number): ReturnType<ByteSource["read"]> {
    const response = await fetch(this.address, {
      headers: { Range: `bytes=${offset}-${offset + length - 1}` },
      // Through its cache, Chromium would make the requests for one file wait for each other.
      cache: "no-store",
      signal: AbortSignal.timeout(Math.ceil(PATIENCE_MS + length / SLOWEST_BYTES_PER_MS)),
    });
    const { status } = response;
    const range = /^bytes (\d+)-(\d+)\/(\d+|\*)$/.exec(response.headers.get("Content-Range") ?? "");
    const size = range && range[3] !== "*" ? Number(range[3]) : undefined;
    const end = Math.min(offset + length, size ?? Infinity);
    if (status === 206 && Number(range?.[1]) === offset && Number(range?.[2]) === end - 1) {
      const bytes = new Uint8Array(await response.arrayBuffer());
      if (bytes.length !== end - offset) throw new Error("the answer was cut short");
      this.bytesRead += bytes.length;
      return { bytes, size };
    }
    await response.body?.cancel();
    if (status === 416) return { bytes: new Uint8Array() };
    if (status >= 500 || status === 408 || status === 429) throw new Error("the server is busy");
    if (status === 206) throw new ServerError("the server sent another range than the one asked for");
    if (status !== 200) throw new ServerError(`the server answered with status ${status}`);
    throw new ServerError(
      "the server ignores range requests. Use a host that honours them, or scenetool view",
    );
  }
}
