import { Box3, Quaternion, Ray, Vector3 } from "three";

import { highHalf, lowHalf, PLANE_WORDS, SHAPE_PLANES, unpackRotation } from "../stream/packing";
import type { Branch, Resident } from "../stream/tree";
import { FILTER_VARIANCE } from "./shaders";

const MAX_SIGMAS = 3;
/** A ray that loses less of its light than this has hit nothing. */
const LEAST_COVER = 0.2;

interface Hit {
  distance: number;
  alpha: number;
}

/** `spread` widens each splat, as the renderer's filter does: it is that filter's σ at a distance of 1. */
function findHits({ origin, shapes }: Resident, ray: Ray, spread: number, hits: Hit[]): void {
  const floats = new Float32Array(shapes.buffer);
  const start = ray.origin.clone().sub(new Vector3(...origin));
  const offset = new Vector3(),
    direction = new Vector3(),
    sigmas = new Vector3(),
    turn = new Quaternion();
  for (let slot = 0; slot < shapes.length; slot += SHAPE_PLANES * PLANE_WORDS) {
    for (let first = slot; first < slot + PLANE_WORDS; first += 4) {
      const second = first + PLANE_WORDS;
      const along = offset.fromArray(floats, first).sub(start).dot(ray.direction);
      if (along <= 0) continue;
      sigmas.set(highHalf(shapes[first + 3]), lowHalf(shapes[second]), highHalf(shapes[second]));
      const blur = (spread * along) ** 2;
      const widest = Math.exp(2 * Math.max(sigmas.x, sigmas.y, sigmas.z)) + blur;
      if (offset.lengthSq() - along * along > MAX_SIGMAS ** 2 * widest) continue;

      // Where the splat is a unit ball, the ray is densest at its nearest to the centre.
      const widened = (logScale: number) => Math.sqrt(Math.exp(2 * logScale) + blur);
      sigmas.set(widened(sigmas.x), widened(sigmas.y), widened(sigmas.z));
      turn.fromArray(unpackRotation(shapes[second + 1])).conjugate();
      offset.applyQuaternion(turn).divide(sigmas);
      direction.copy(ray.direction).applyQuaternion(turn).divide(sigmas);
      const distance = offset.dot(direction) / direction.lengthSq();
      const miss = offset.addScaledVector(direction, -distance).lengthSq();
      if (distance > 0 && miss < MAX_SIGMAS ** 2)
        hits.push({ distance, alpha: lowHalf(shapes[first + 3]) * Math.exp(-miss / 2) });
    }
  }
}

/** The point of a ray at the median depth of what it sees, which never lies between two surfaces. */
export function pick(tiles: Branch[], ray: Ray, focalLength: number): Vector3 | undefined {
  const hits: Hit[] = [];
  const box = new Box3();
  for (const { entry, resident } of tiles) {
    box.min.set(...entry.min);
    box.max.set(...entry.max);
    if (resident && ray.intersectsBox(box.expandByScalar(entry.reach)))
      findHits(resident, ray, Math.sqrt(FILTER_VARIANCE) / focalLength, hits);
  }
  const cover = 1 - hits.reduce((light, { alpha }) => light * (1 - alpha), 1);
  if (cover < LEAST_COVER) return undefined;
  let light = 1;
  const median = hits
    .sort((a, b) => a.distance - b.distance)
    .find(({ alpha }) => (light *= 1 - alpha) <= 1 - cover / 2);
  return median && ray.at(median.distance, new Vector3());
}
