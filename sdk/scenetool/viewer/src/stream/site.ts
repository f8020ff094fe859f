// view.json, which scenetool puts beside the page. docs/viewer.md describes it.
import { messageOf } from "../format/errors";
import type { Triple } from "../format/tables";

export interface SceneDescription {
  scene: string;
  title: string;
  position: Triple;
  target: Triple;
  up: Triple;
  fov: number;
  metres?: [Triple, Triple, Triple];
}

/** Training has no scene to describe until it has saved one. */
export type Site = (SceneDescription | { scene?: undefined }) & {
  training?: { step: number; steps: number };
};

function isThree(value: unknown, isItem: (item: unknown) => boolean = Number.isFinite): boolean {
  return Array.isArray(value) && value.length === 3 && value.every(isItem);
}

/** People edit the file. */
function check({ scene, title, position, target, up, fov, metres }: Record<string, unknown>): void {
  const demand = (condition: boolean, rule: string) => {
    if (!condition) throw new Error(rule);
  };
  const isHere = typeof scene === "string" && new URL(scene, location.href).origin === location.origin;
  demand(isHere, '"scene" must be an address on this host');
  demand(typeof title === "string", '"title" must be text');
  for (const [key, value] of Object.entries({ position, target, up }))
    demand(isThree(value), `"${key}" must be three numbers`);
  demand(String(position) !== String(target), '"position" and "target" must differ');
  demand(String(up) !== "0,0,0", '"up" must not be zero');
  demand(typeof fov === "number" && fov > 0 && fov < 180, '"fov" must be between 0 and 180');
  demand(
    metres === undefined || isThree(metres, (row) => isThree(row)),
    '"metres" must be three rows of three numbers',
  );
}

/** `newer` asks a training run to save its model again. */
export async function fetchSite(newer: boolean): Promise<Site> {
  try {
    const response = await fetch(newer ? "view.json?newer" : "view.json", { cache: "no-store" });
    if (!response.ok) throw new Error(`the server answered with status ${response.status}`);
    const site = (await response.json()) as Site;
    if (site.scene !== undefined || !site.training) check({ ...site });
    return site;
  } catch (error) {
    throw new Error(`view.json: ${messageOf(error)}`);
  }
}

/** Lets a training run that has finished stop serving. */
export function sayLeaving(): void {
  fetch("view.json?leaving", { cache: "no-store", keepalive: true }).catch(() => undefined);
}
