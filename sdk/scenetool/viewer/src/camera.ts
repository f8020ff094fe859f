import { MathUtils, Matrix4, Quaternion, Ray, Vector2, Vector3 } from "three";

import type { Entry } from "./format/index";
import type { Outlook } from "./stream/selection";

/** How near the camera may look to straight up or down, in radians. */
const LEAST_TILT = 1e-3;
/** Tiles are refined a little beyond the edges of the screen, so that they are ready when it turns. */
const MARGIN = 1.15;

/** A level pinhole camera, in the scene's own coordinates. Pixels are CSS pixels, from the top left. */
export class Camera implements Outlook {
  readonly position = new Vector3();
  /** It looks along its own -z, with y up, as three's cameras do. */
  readonly rotation = new Quaternion();
  readonly up = new Vector3(0, -1, 0);
  /** The distance to what it looks at, which sets the pace of moves. */
  focus = 1;
  /** In degrees, across the shorter side. */
  fov = 50;
  width = 1;
  height = 1;

  get focalLength(): number {
    return Math.min(this.width, this.height) / 2 / Math.tan(MathUtils.degToRad(this.fov) / 2);
  }

  get target(): Vector3 {
    return this.toWorld(0, 0, -this.focus).add(this.position);
  }

  /** Turns a vector from the camera's axes to the world's. */
  toWorld(x: number, y: number, z: number): Vector3 {
    return new Vector3(x, y, z).applyQuaternion(this.rotation);
  }

  lookFrom(position: Vector3, target: Vector3): void {
    this.position.copy(position);
    this.focus = position.distanceTo(target);
    this.rotation.setFromRotationMatrix(new Matrix4().lookAt(position, target, this.up));
  }

  /** Turns left and up, in radians, about a point that keeps its place on the screen. */
  turn(pivot: Vector3, left: number, up: number): void {
    const tilt = this.toWorld(0, 0, -1).angleTo(this.up);
    const rise = tilt - MathUtils.clamp(tilt - up, LEAST_TILT, Math.PI - LEAST_TILT);
    const turn = new Quaternion().setFromAxisAngle(this.up, left);
    turn.multiply(new Quaternion().setFromAxisAngle(this.toWorld(1, 0, 0), rise));
    const offset = this.position.clone().sub(pivot).applyQuaternion(turn);
    this.position.addVectors(pivot, offset);
    this.rotation.premultiply(turn).normalize();
  }

  rayThrough(pixel: Vector2): Ray {
    const direction = this.toWorld(pixel.x - this.width / 2, this.height / 2 - pixel.y, -this.focalLength);
    return new Ray(this.position.clone(), direction.normalize());
  }

  /** Right, up and back from the camera. */
  toLocal(point: Vector3): Vector3 {
    return point.clone().sub(this.position).applyQuaternion(this.rotation.clone().conjugate());
  }

  /** Of a point from toLocal() that is in front. */
  pixelOf(local: Vector3): Vector2 {
    const scale = this.focalLength / -local.z;
    return new Vector2(this.width / 2 + scale * local.x, this.height / 2 - scale * local.y);
  }

  /** Inside a box the error has no bound. Those boxes are still ranked by it. */
  magnification({ min, max }: Entry): number {
    const nearest = this.position.clone().clamp(new Vector3(...min), new Vector3(...max));
    return this.focalLength / Math.max(nearest.distanceTo(this.position), 1e-9 * this.focus);
  }

  sees({ min, max, reach }: Entry): boolean {
    const x = (MARGIN * this.width) / 2,
      y = (MARGIN * this.height) / 2,
      f = this.focalLength;
    const inwards = [
      this.toWorld(f, 0, -x),
      this.toWorld(-f, 0, -x),
      this.toWorld(0, f, -y),
      this.toWorld(0, -f, -y),
      this.toWorld(0, 0, -1),
    ];
    return inwards.every((normal) => {
      const corner = new Vector3(
        (normal.x > 0 ? max : min)[0],
        (normal.y > 0 ? max : min)[1],
        (normal.z > 0 ? max : min)[2],
      );
      return corner.sub(this.position).dot(normal.normalize()) >= -reach;
    });
  }
}
