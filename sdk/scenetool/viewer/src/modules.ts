// What runs without a browser.
export { FormatError } from "./format/errors";
export { SceneFile } from "./format/scene_file";
export { decodeTile } from "./format/tile";
export { select } from "./stream/selection";
export { Branch } from "./stream/tree";
