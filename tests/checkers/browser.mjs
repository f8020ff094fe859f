// Chromium with software WebGL, for tests of pages that they serve themselves.
import fs from "node:fs";
import path from "node:path";

import { chromium } from "playwright-core";

export { PNG } from "pngjs";

/** Takes the one on the PATH. It can look up no name, so it reaches nothing but a test's own address. */
export function launchChromium() {
  const places = process.env.PATH.split(path.delimiter).map((folder) => path.join(folder, "chromium"));
  const executablePath = places.find((place) => fs.existsSync(place));
  if (!executablePath) throw new Error("there is no chromium on the PATH");
  return chromium.launch({
    executablePath,
    args: [
      "--use-angle=swiftshader",
      "--enable-unsafe-swiftshader",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      "--no-proxy-server",
    ],
  });
}
