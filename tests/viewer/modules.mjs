// The parts of the viewer that need no browser, as the build bundled them.
import { pathToFileURL } from "node:url";

export const { Branch, decodeChildren, decodeRoot, decodeTile, FormatError, SceneFile, select, unpackChunk } =
  await import(pathToFileURL(process.env.MSP_VIEWER_MODULES));
