import { FormatError, type FormatFault } from "../format/errors";
import type { Entry } from "../format/index";
import type { PackedTile } from "./packing";

export interface Job {
  id: number;
  bytes: Uint8Array;
  entry: Entry;
  shDegree: number;
}

export type Reply = { id: number; tile: PackedTile } | { id: number; message: string; fault?: FormatFault };

const MAX_WORKERS = 4;

/** The workers that turn chunks into packed tiles. */
export class Decoders {
  private readonly workers: Worker[];
  private readonly waiting = new Map<number, (reply: Reply) => void>();
  private jobs = 0;

  constructor(onFailure: (error: Error) => void) {
    const count = Math.max(1, Math.min(MAX_WORKERS, navigator.hardwareConcurrency - 1));
    this.workers = Array.from({ length: count }, () => {
      const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
      worker.onmessage = ({ data }: MessageEvent<Reply>) => this.waiting.get(data.id)?.(data);
      worker.onerror = () => {
        onFailure(new Error("worker.js could not be run"));
      };
      return worker;
    });
  }

  /** Takes `bytes` over. */
  async decode(bytes: Uint8Array, entry: Entry, shDegree: number): Promise<PackedTile> {
    const job: Job = { id: this.jobs++, bytes, entry, shDegree };
    this.workers[job.id % this.workers.length].postMessage(job, [bytes.buffer]);
    const reply = await new Promise<Reply>((resolve) => this.waiting.set(job.id, resolve));
    this.waiting.delete(job.id);
    if ("tile" in reply) return reply.tile;
    throw reply.fault ? new FormatError(reply.fault, reply.message) : new Error(reply.message);
  }
}
