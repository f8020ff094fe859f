import { isMobile } from "@sparkjsdev/spark";

export interface Settings {
  /** The error allowed on screen, in pixels. */
  detail: number;
  /** The most to draw. */
  splats: number;
  /** The most that tiles may take. */
  bytes: number;
  /** Whether to show anything but the scene and its faults. */
  panels: boolean;
}

/** From the query of the page's address. A value that makes no sense leaves the default. */
export function readSettings(query: string): Settings {
  const parameters = new URLSearchParams(query);
  const number = (name: string, least: number, most: number, otherwise: number) => {
    const value = Number(parameters.get(name) || NaN);
    return value >= least ? Math.min(value, most) : otherwise;
  };
  const small = isMobile();
  return {
    detail: number("detail", 0, 1e6, 1),
    splats: number("splats", 8192, 32e6, small ? 1e6 : 3e6),
    bytes: number("memory", 2, 8192, small ? 256 : 768) * 2 ** 20,
    panels: parameters.get("panels") !== "0",
  };
}
