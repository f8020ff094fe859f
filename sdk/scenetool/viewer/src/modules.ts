// What runs without a browser.
export { unpackChunk } from "./format/chunk";
export { FormatError } from "./format/errors";
export { decodeChildren, decodeRoot } from "./format/index";
export { SceneFile } from "./format/scene_file";
export { decodeTile } from "./format/tile";
export { select } from "./stream/selection";
export { Branch } from "./stream/tree";
