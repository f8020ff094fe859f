import { Vector3 } from "three";

import type { Camera } from "../camera";
import type { SceneDescription } from "../stream/site";
import { element, setText } from "./dom";

function figures(value: number): string {
  return value.toLocaleString("en-GB", { maximumSignificantDigits: 4, minimumSignificantDigits: 4 });
}

/** Measures between two points of the scene. */
export class Ruler {
  active = false;
  private ends: Vector3[] = [];
  private missed = false;

  constructor(private readonly camera: Camera) {}

  toggle(active = !this.active): void {
    this.active = active;
    this.ends = [];
    this.missed = false;
  }

  /** A third point starts afresh. */
  mark(point: Vector3 | undefined): void {
    this.missed = !point;
    if (point) this.ends = this.ends.length === 1 ? [this.ends[0], point] : [point];
  }

  draw(metres: SceneDescription["metres"]): void {
    document.body.classList.toggle("measuring", this.active);
    element("measure", HTMLElement).setAttribute("aria-pressed", String(this.active));
    setText("distance", this.active ? this.describe(metres) : "");

    const ends = this.ends.map((end) => this.camera.toLocal(end));
    const near = -1e-3 * this.camera.focus;
    const place = (end: Vector3) => this.camera.pixelOf(end).toArray().join(" ");
    const front = ends.filter((end) => end.z < near);
    const behind = ends.find((end) => end.z >= near);
    element("ruler-ends", SVGElement).setAttribute(
      "d",
      front.map((end) => `M${place(end)}m-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0`).join(""),
    );
    if (behind && front.length === 1)
      front.push(front[0].clone().lerp(behind, (near - front[0].z) / (behind.z - front[0].z)));
    element("ruler-line", SVGElement).setAttribute(
      "d",
      front.length === 2 ? `M${front.map(place).join("L")}` : "",
    );
  }

  private describe(metres: SceneDescription["metres"]): string {
    if (this.missed) return "There is nothing there to measure from";
    if (this.ends.length < 2)
      return this.ends.length === 0 ? "Pick the first point" : "Pick the second point";
    const step = this.ends[1].clone().sub(this.ends[0]);
    if (!metres) return `${figures(step.length())} units of the scene`;
    const [east, north, up] = metres.map((row) => step.dot(new Vector3(...row)));
    const text = (value: number) => `${value.toFixed(step.length() < 1 ? 3 : 2)} m`;
    return `${text(Math.hypot(east, north, up))} · ${text(Math.hypot(east, north))} across · ${text(Math.abs(up))} ${up < 0 ? "down" : "up"}`;
  }
}
