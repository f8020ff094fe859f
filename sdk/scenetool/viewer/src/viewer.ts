import { type Vector2, Vector3 } from "three";

import { Camera } from "./camera";
import { Painter } from "./draw/painter";
import { pick } from "./draw/pick";
import type { Settings } from "./settings";
import { Decoders } from "./stream/decoders";
import { Versions } from "./stream/versions";
import { Controls } from "./ui/controls";
import { FrameRate } from "./ui/frame_rate";
import { Link } from "./ui/link";
import { Notices, showFailure } from "./ui/notices";
import { Panels, type Statistics } from "./ui/panels";
import { Ruler } from "./ui/ruler";

const MAX_PIXEL_RATIO = 2;

/** Ties the parts together. It draws a frame only when something has changed. */
export class Viewer {
  private readonly camera = new Camera();
  private readonly painter: Painter;
  private readonly versions: Versions;
  private readonly controls: Controls;
  private readonly link: Link;
  private readonly ruler = new Ruler(this.camera);
  private readonly notices = new Notices();
  private readonly frameRate: FrameRate;
  private readonly panels: Panels;
  private frameRequested = false;
  private placed = false;

  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly settings: Settings,
  ) {
    const onChange = this.requestFrame;
    this.painter = new Painter(canvas, onChange);
    this.frameRate = new FrameRate(this.painter.gl, onChange);
    this.versions = new Versions(
      { renderer: this.painter.renderer, decoders: new Decoders(showFailure), onChange },
      settings.bytes,
    );
    this.link = new Link(this.camera, onChange);
    this.controls = new Controls(canvas, this.camera, {
      onChange,
      pick: (pixel) => this.pick(pixel),
      onTap: (pixel) => {
        if (this.ruler.active) this.ruler.mark(this.pick(pixel));
        onChange();
      },
    });
    this.panels = new Panels(settings, {
      onChange,
      ruler: this.ruler,
      address: () => this.link.address(),
      goHome: () => {
        this.goHome();
      },
    });
    new ResizeObserver(onChange).observe(canvas);
    canvas.addEventListener("webglcontextlost", () => {
      showFailure(
        "the browser took the GPU away. Reload the page; if it happens again, add ?memory=128&splats=500000 to the address",
      );
    });
    void this.versions.start();
  }

  statistics(): Statistics {
    const { shown, bytesRead, tileBytes, settled } = this.versions;
    const { drawn = [], needed = [], wants = [], limited = false } = shown?.selection ?? {};
    return {
      settled: settled && this.painter.settled && !this.frameRequested,
      splats: drawn.reduce((sum, tile) => sum + tile.splats, 0),
      tiles: drawn.length,
      progress: shown ? 1 - wants.length / Math.max(1, drawn.length + wants.length, needed.length) : 0,
      limited,
      tileBytes,
      bytesRead,
      evictions: shown?.evictions ?? 0,
      frames: this.frameRate.frames,
      framesPerSecond: this.frameRate.perSecond,
      step: this.versions.training?.step,
    };
  }

  private readonly requestFrame = (): void => {
    if (this.frameRequested) return;
    this.frameRequested = true;
    requestAnimationFrame((time) => {
      this.frameRequested = false;
      this.frame(time);
    });
  };

  private frame(time: number): void {
    const { camera, versions, settings } = this;
    camera.width = Math.max(1, this.canvas.clientWidth);
    camera.height = Math.max(1, this.canvas.clientHeight);
    if (versions.description && !this.placed) {
      this.placed = true;
      this.goHome();
      this.link.restore();
    }
    if (this.placed) {
      if (this.controls.advance(time)) this.requestFrame();
      this.link.keep();
    }
    versions.update(camera, settings.detail, settings.splats);
    const pixelRatio = Math.min(devicePixelRatio, MAX_PIXEL_RATIO);
    if (versions.shown && this.painter.paint(versions.shown, camera, pixelRatio, settings.detail > 0))
      this.frameRate.count(time);
    this.ruler.draw(versions.description?.metres);
    this.notices.update(versions);
    this.panels.update(this.statistics(), versions);
  }

  private goHome(): void {
    const { description } = this.versions;
    if (!description) return;
    this.controls.stop();
    this.camera.up.set(...description.up).normalize();
    this.camera.fov = description.fov;
    this.camera.lookFrom(new Vector3(...description.position), new Vector3(...description.target));
    this.requestFrame();
  }

  private pick(pixel: Vector2): Vector3 | undefined {
    return pick(
      this.versions.shown?.selection.drawn ?? [],
      this.camera.rayThrough(pixel),
      this.camera.focalLength,
    );
  }
}
