import { Vector3 } from "three";

import type { Camera } from "../camera";

/** Browsers limit how often the address may change. */
const DELAY_MS = 300;

/** Keeps the viewpoint in the page's address, as #from=X,Y,Z&to=X,Y,Z. */
export class Link {
  private kept = "";
  private timer?: number;

  constructor(
    private readonly camera: Camera,
    onChange: () => void,
  ) {
    addEventListener("hashchange", () => {
      this.restore();
      onChange();
    });
  }

  /** Moves the camera to the address's viewpoint, if it has one. */
  restore(): void {
    const parameters = new URLSearchParams(location.hash.slice(1));
    const [from, to] = ["from", "to"].map((name) => {
      const numbers = parameters.get(name)?.split(",").map(Number) ?? [];
      return numbers.length === 3 && numbers.every((value) => Math.abs(value) <= 1e18)
        ? new Vector3().fromArray(numbers)
        : undefined;
    });
    if (from && to && from.distanceTo(to) > 0) this.camera.lookFrom(from, to);
    clearTimeout(this.timer);
    this.kept = this.hash();
  }

  /** Changes the address once the camera has come to rest. */
  keep(): void {
    const hash = this.hash();
    if (hash === this.kept) return;
    this.kept = hash;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      history.replaceState(null, "", hash);
    }, DELAY_MS);
  }

  address(): string {
    return new URL(this.hash(), location.href).href;
  }

  /** Precise to a small part of a pixel, however large the coordinates. */
  private hash(): string {
    const { position, target, focus } = this.camera;
    const decimals = Math.max(0, Math.min(20, Math.ceil(6 - Math.log10(focus))));
    const text = (point: Vector3) =>
      point
        .toArray()
        .map((value) => Number(value.toFixed(decimals)))
        .join(",");
    return `#from=${text(position)}&to=${text(target)}`;
  }
}
