import { messageOf } from "../format/errors";
import { SceneFile } from "../format/scene_file";
import { HttpSource, sleep } from "./http_source";
import type { Outlook } from "./selection";
import { fetchSite, sayLeaving, type SceneDescription, type Site } from "./site";
import { Streamer, type Workshop } from "./streamer";

const POLL_MS = 500;
/** A camera that keeps moving never lets a new version settle. */
const LONGEST_WAIT_MS = 5000;

/**
 * The scene on show, and a newer version of it that loads behind the scenes until it can take over. That comes
 * from a training run, or from a file that was replaced.
 */
export class Versions {
  shown?: Streamer;
  description?: SceneDescription;
  training?: Site["training"];
  /** The training run no longer answers. */
  trainingGone = false;
  /** How often the file has been replaced while it was read. */
  replacements = 0;
  failure?: string;

  private next?: { streamer: Streamer; training: Site["training"]; since: number };
  private opening?: HttpSource;
  private reopening = false;
  private earlierBytes = 0;

  constructor(
    private readonly workshop: Workshop,
    private readonly budgetBytes: number,
  ) {}

  get settled(): boolean {
    return (
      !this.opening && !this.reopening && !this.next && (this.shown?.settled ?? this.failure !== undefined)
    );
  }

  get retrying(): boolean {
    return this.sources.some((source) => source.retrying > 0);
  }

  get bytesRead(): number {
    return this.sources.reduce((sum, source) => sum + source.bytesRead, this.earlierBytes);
  }

  get tileBytes(): number {
    return (this.shown?.pool.usedBytes ?? 0) + (this.next?.streamer.pool.usedBytes ?? 0);
  }

  async start(): Promise<void> {
    try {
      const site = await fetchSite(false);
      if (site.training) await this.follow(site);
      else await this.open(site);
    } catch (error) {
      this.failure = messageOf(error);
    }
    this.reopening = false;
    this.workshop.onChange();
  }

  update(outlook: Outlook, detail: number, splats: number): void {
    const { next } = this;
    if (next) {
      const { streamer } = next;
      streamer.update(outlook, detail, splats);
      const overdue = performance.now() - next.since > LONGEST_WAIT_MS && streamer.selection.drawn.length > 0;
      if (this.shown && streamer.ended) {
        this.next = undefined;
        this.noteEnd(streamer);
        this.retire(streamer);
      } else if (!this.shown || streamer.settled || overdue) {
        if (this.shown) this.retire(this.shown);
        [this.shown, this.training, this.next] = [streamer, next.training, undefined];
      }
    }
    this.shown?.update(outlook, detail, splats);
    if (this.shown && !this.next) this.noteEnd(this.shown);
  }

  private get sources(): HttpSource[] {
    return [this.shown?.source, this.next?.streamer.source, this.opening].filter(
      (source) => source !== undefined,
    );
  }

  private retire(streamer: Streamer): void {
    this.earlierBytes += streamer.source.bytesRead;
    streamer.close();
  }

  /** A training run drops its old versions, and that is no fault. */
  private noteEnd({ ended }: Streamer): void {
    if (this.training || this.reopening || this.failure !== undefined) return;
    if (ended instanceof Error) this.failure = ended.message;
    if (ended === "changed") {
      ++this.replacements;
      this.reopening = true;
      void this.start();
    }
  }

  private async open(site: Site): Promise<void> {
    if (site.scene === undefined) return;
    const source = new HttpSource(new URL(site.scene, location.href), this.workshop.onChange);
    this.opening = source;
    try {
      const file = await SceneFile.open(source);
      // In training there are always two versions to hold.
      const streamer = new Streamer(file, source, this.workshop, this.budgetBytes / (site.training ? 2 : 1));
      this.next = { streamer, training: site.training, since: performance.now() };
      this.description = site;
    } finally {
      this.opening = undefined;
    }
    this.workshop.onChange();
  }

  /** Asks even when it wants nothing, since the server stops once no page does. */
  private async follow(first: Site): Promise<never> {
    this.training = first.training;
    addEventListener("pagehide", sayLeaving);
    for (let site: Site | undefined = first; ;) {
      const ready = !this.next && !this.opening && !document.hidden;
      if (site && ready && site.scene !== this.description?.scene) {
        // If that one is gone, a later one will come.
        this.open(site).catch(() => undefined);
      }
      if (this.trainingGone !== !site) this.workshop.onChange();
      this.trainingGone = !site;
      await sleep(POLL_MS);
      site = await fetchSite(!this.next && !this.opening && !document.hidden).catch(() => undefined);
    }
  }
}
