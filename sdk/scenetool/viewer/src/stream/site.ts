// view.json, which scenetool puts beside the page. docs/viewer.md describes it.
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

/** `newer` asks a training run to save its model again. */
export async function fetchSite(newer: boolean): Promise<Site> {
  const response = await fetch(newer ? "view.json?newer" : "view.json", { cache: "no-store" });
  if (!response.ok) throw new Error(`the server answered with status ${response.status} for view.json`);
  return (await response.json()) as Site;
}
