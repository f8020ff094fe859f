const FRAMES_KEPT = 31;

/** The rate at which frames can follow each other. The rests when nothing changes are left out. */
export class FrameRate {
  frames = 0;
  private readonly milliseconds: number[] = [];

  /** From the median of the latest frames; 0 before there is one. */
  get perSecond(): number {
    const median = this.milliseconds.toSorted((a, b) => a - b).at(this.milliseconds.length >> 1);
    return median ? 1000 / median : 0;
  }

  /** A frame lasts until the browser is ready for another. */
  count(start: number): void {
    const slot = this.frames++ % FRAMES_KEPT;
    requestAnimationFrame((end) => {
      this.milliseconds[slot] = end - start;
    });
  }
}
