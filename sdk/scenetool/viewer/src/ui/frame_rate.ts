const FRAMES_KEPT = 20;

/** The rate at which the GPU finishes frames. The rests when nothing changes are left out. */
export class FrameRate {
  frames = 0;
  private readonly milliseconds: number[] = [];
  private lastEnd = 0;

  /** `onChange` is called when the last frame before a rest has been timed. */
  constructor(
    private readonly gl: WebGL2RenderingContext,
    private readonly onChange: () => void,
  ) {}

  /** Over the latest frames; 0 before there is one. */
  get perSecond(): number {
    const total = this.milliseconds.reduce((sum, time) => sum + time, 0);
    return total > 0 ? (1000 * this.milliseconds.length) / total : 0;
  }

  /** Call it once a frame has been sent. The browser asks for more long before a slow GPU has drawn it. */
  count(start: number): void {
    const { gl } = this;
    const frame = ++this.frames;
    const fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
    const poll = (now: number) => {
      if (fence && gl.getSyncParameter(fence, gl.SYNC_STATUS) === gl.UNSIGNALED) {
        requestAnimationFrame(poll);
        return;
      }
      gl.deleteSync(fence);
      this.milliseconds.push(now - Math.max(start, this.lastEnd));
      if (this.milliseconds.length > FRAMES_KEPT) this.milliseconds.shift();
      this.lastEnd = now;
      if (frame === this.frames) this.onChange();
    };
    requestAnimationFrame(poll);
  }
}
