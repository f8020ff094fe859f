import { Vector2, Vector3 } from "three";

import type { Camera } from "../camera";
import { Flight } from "./flight";

/** For a drag across the shorter side of the screen. */
const RADIANS_PER_SIDE = Math.PI;
const ZOOM_PER_WHEEL_PIXEL = 0.002;
const WHEEL_PIXELS_PER_LINE = 33;
/** A pointer that moves less than this has tapped. */
const TAP_PIXELS = 5;
const DOUBLE_CLICK_ZOOM = Math.log(3);
/** The time in which a zoom covers all but 1/e of its way. */
const GLIDE_MS = 70;

export interface ControlsHost {
  pick(pixel: Vector2): Vector3 | undefined;
  onTap(pixel: Vector2): void;
  onChange(): void;
}

/** Moves the camera by mouse, touch and keys. Each gesture holds on to the point of the scene where it began. */
export class Controls {
  private readonly pointers = new Map<number, Vector2>();
  private readonly flight: Flight;
  private held = new Vector3();
  private travel = 0;
  /** What is left of a zoom, as the logarithm of the distance's ratio. */
  private glide?: { pixel: Vector2; towards: Vector3; zoom: number };
  private lastTime?: number;

  constructor(
    private readonly canvas: HTMLElement,
    private readonly camera: Camera,
    private readonly host: ControlsHost,
  ) {
    this.flight = new Flight(camera, () => {
      if (!this.glide) this.pointAt(new Vector2(camera.width / 2, camera.height / 2));
      host.onChange();
    });
    canvas.addEventListener("pointerdown", this.onDown);
    canvas.addEventListener("pointermove", this.onMove);
    canvas.addEventListener("pointerup", this.onUp);
    canvas.addEventListener("pointercancel", this.onUp);
    canvas.addEventListener("wheel", this.onWheel, { passive: false });
    canvas.addEventListener("dblclick", (event) => {
      this.zoomAt(pixelOf(event), DOUBLE_CLICK_ZOOM);
    });
    canvas.addEventListener("contextmenu", (event) => {
      event.preventDefault();
    });
  }

  /** Carries on the moves that take time. Returns whether there is more to come. */
  advance(time: number): boolean {
    const milliseconds = time - (this.lastTime ?? time - 16);
    if (this.glide) {
      const last = Math.abs(this.glide.zoom) < 1e-3;
      const zoom = this.glide.zoom * (last ? 1 : 1 - Math.exp(-milliseconds / GLIDE_MS));
      this.approach(this.glide.towards, zoom);
      this.glide.zoom -= zoom;
      if (last) this.stop();
    }
    const moving = this.flight.advance(milliseconds / 1000) || this.glide !== undefined;
    this.lastTime = moving ? time : undefined;
    return moving;
  }

  stop(): void {
    this.glide = undefined;
  }

  /** The scene's point at a pixel, which becomes the focus. In empty space, it is as far as the last one was. */
  private pointAt(pixel: Vector2): Vector3 {
    const { camera } = this;
    const point = this.host.pick(pixel) ?? camera.rayThrough(pixel).at(camera.focus, new Vector3());
    camera.focus = point.distanceTo(camera.position) || camera.focus;
    return point;
  }

  private approach(point: Vector3, zoom: number): void {
    const { camera } = this;
    const share = Math.exp(-zoom);
    const focus = camera.focus * share;
    // Any nearer, and f64 could not tell the camera from the point.
    if (zoom > 0 ? focus < 1e-9 * Math.max(1e-3, point.length()) : focus > 1e15) return;
    camera.position.lerp(point, 1 - share);
    camera.focus = focus;
  }

  private zoomAt(pixel: Vector2, zoom: number): void {
    if (this.glide && this.glide.pixel.distanceTo(pixel) < TAP_PIXELS) this.glide.zoom += zoom;
    else this.glide = { pixel, towards: this.pointAt(pixel), zoom };
    this.host.onChange();
  }

  /** Where the pointers are on average, and how far apart the first two are. */
  private grip(): { middle: Vector2; span: number } {
    const points = [...this.pointers.values()];
    const middle = points.reduce((sum, point) => sum.add(point), new Vector2()).divideScalar(points.length);
    return { middle, span: points.length > 1 ? points[0].distanceTo(points[1]) : 0 };
  }

  private readonly onDown = (event: PointerEvent): void => {
    this.stop();
    this.canvas.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, pixelOf(event));
    this.travel = this.pointers.size > 1 ? Infinity : 0;
    this.held = this.pointAt(this.grip().middle);
  };

  private readonly onMove = (event: PointerEvent): void => {
    if (!this.pointers.has(event.pointerId)) return;
    const { camera, held } = this;
    const before = this.grip();
    this.pointers.set(event.pointerId, pixelOf(event));
    const after = this.grip();
    const { x, y } = after.middle.sub(before.middle);
    this.travel += Math.hypot(x, y);
    if (this.travel < TAP_PIXELS) return;
    if (this.pointers.size > 1 || event.shiftKey || (event.buttons & 2) !== 0) {
      const pace = -camera.toLocal(held).z / camera.focalLength;
      camera.position.add(camera.toWorld(-x * pace, y * pace, 0));
      if (before.span > 0 && after.span > 0) this.approach(held, Math.log(after.span / before.span));
    } else if (event.ctrlKey || event.metaKey || (event.buttons & 4) !== 0 || this.flight.active) {
      camera.turn(camera.position, -x / camera.focalLength, -y / camera.focalLength);
    } else {
      const pace = RADIANS_PER_SIDE / Math.min(camera.width, camera.height);
      camera.turn(held, -x * pace, -y * pace);
    }
    this.host.onChange();
  };

  private readonly onUp = (event: PointerEvent): void => {
    if (!this.pointers.delete(event.pointerId)) return;
    if (event.type === "pointerup" && event.button === 0 && this.travel < TAP_PIXELS)
      this.host.onTap(pixelOf(event));
  };

  private readonly onWheel = (event: WheelEvent): void => {
    event.preventDefault();
    const pixels =
      event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL_PIXELS_PER_LINE);
    // A pinch on a touchpad comes as small turns of the wheel with Ctrl.
    this.zoomAt(pixelOf(event), -pixels * ZOOM_PER_WHEEL_PIXEL * (event.ctrlKey ? 5 : 1));
  };
}

function pixelOf(event: MouseEvent): Vector2 {
  return new Vector2(event.clientX, event.clientY);
}
