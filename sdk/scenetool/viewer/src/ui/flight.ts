import type { Camera } from "../camera";

/** Of the distance to the focus, each second. */
const PACE = 0.6;
const HURRY = 4;
const RADIANS_PER_SECOND = 1.2;
/** So that one slow frame does not throw the camera. */
const LONGEST_STEP_SECONDS = 0.25;
/** By their place on the keyboard, whatever its layout. */
const KEYS = [
  "KeyW",
  "KeyA",
  "KeyS",
  "KeyD",
  "KeyQ",
  "KeyE",
  "ArrowUp",
  "ArrowDown",
  "ArrowLeft",
  "ArrowRight",
];

/** Flies the camera while keys are held. */
export class Flight {
  private readonly held = new Set<string>();
  private hurry = false;

  constructor(
    private readonly camera: Camera,
    onStart: () => void,
  ) {
    addEventListener("keydown", (event) => {
      this.hurry = event.shiftKey;
      const forSlider = event.target instanceof HTMLInputElement && event.code.startsWith("Arrow");
      if (!KEYS.includes(event.code) || forSlider || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      if (!this.active) onStart();
      this.held.add(event.code);
    });
    addEventListener("keyup", (event) => {
      this.hurry = event.shiftKey;
      this.held.delete(event.code);
    });
    addEventListener("blur", () => {
      this.held.clear();
    });
  }

  get active(): boolean {
    return this.held.size > 0;
  }

  /** Returns whether it is flying. */
  advance(elapsedSeconds: number): boolean {
    if (!this.active) return false;
    const { camera } = this;
    const seconds = Math.min(elapsedSeconds, LONGEST_STEP_SECONDS);
    const axis = (more: string, less: string) => Number(this.held.has(more)) - Number(this.held.has(less));
    const heading = camera.toWorld(
      axis("KeyD", "KeyA"),
      0,
      axis("KeyS", "KeyW") + axis("ArrowDown", "ArrowUp"),
    );
    heading.addScaledVector(camera.up, axis("KeyE", "KeyQ")).normalize();
    camera.position.addScaledVector(heading, seconds * PACE * camera.focus * (this.hurry ? HURRY : 1));
    camera.turn(camera.position, axis("ArrowLeft", "ArrowRight") * seconds * RADIANS_PER_SECOND, 0);
    return true;
  }
}
