// Makes scenes, and draws them with scenetool for the page to be compared with.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

import { PNG } from "../checkers/browser.mjs";
import { randomNumbers } from "./random.mjs";

export const SCENETOOL = process.env.MSP_SCENETOOL;
export const SIZE = { width: 320, height: 180 };
/** In pixels: that of a scene with no photos, at SIZE. */
export const FOCAL_LENGTH = 225;

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "viewer-test-"));
process.on("exit", () => fs.rmSync(folder, { recursive: true }));

/** A path in a folder that goes when the tests end. */
export const scratch = (name) => path.join(folder, name);

/** Returns the command's JSON. */
export function scenetool(...words) {
  return JSON.parse(execFileSync(SCENETOOL, [...words.map(String), "--json"], { stdio: "pipe" }));
}

const names = (prefix, count) => Array.from({ length: count }, (_, index) => `${prefix}_${index}`);

/** Each splat is {position, sigmas, rotation (w, x, y, z), colour, opacity, bands (as in a PLY)}. */
export function writeScene(name, splats, { comments = [], encoding = "exact" } = {}) {
  const fields = ["x", "y", "z", ...names("f_dc", 3), ...names("f_rest", splats[0]?.bands.length ?? 0)];
  fields.push("opacity", ...names("scale", 3), ...names("rot", 4));
  const header = ["ply", "format binary_little_endian 1.0", ...comments.map((text) => `comment ${text}`)];
  header.push(`element vertex ${splats.length}`, ...fields.map((field) => `property float ${field}`));
  const values = splats.flatMap(({ position, sigmas, rotation, colour, opacity, bands }) => [
    ...position,
    ...colour.map((level) => (level - 0.5) / 0.28209479),
    ...bands,
    Math.log(opacity / (1 - opacity)),
    ...sigmas.map(Math.log),
    ...rotation,
  ]);
  const [ply, scene] = [scratch(`${name}.ply`), scratch(`${name}.mscene`)];
  fs.writeFileSync(ply, `${header.join("\n")}\nend_header\n`);
  fs.appendFileSync(ply, new Float32Array(values));
  scenetool("convert", ply, scene, "--encoding", encoding);
  return scene;
}

/** An opaque floor at y = 0, from -20 to 20, with squares of colour and a fine grain. Up is -y. */
export function floor(across, { red = 0.7 } = {}) {
  const random = randomNumbers(1);
  const step = 40 / across;
  return Array.from({ length: across * across }, (_, index) => {
    const [x, z] = [index % across, Math.floor(index / across)].map((cell) => (cell + 0.5) * step - 20);
    const square = (Math.floor(x / 4) + Math.floor(z / 4)) & 1;
    return {
      position: [x, 0.02 * step * random(), z],
      sigmas: [0.7 * step, 0.05 * step, 0.7 * step],
      rotation: [1, 0, 0, 0],
      colour: [red - 0.3 * square, 0.6 + x / 80, 0.6 + z / 80].map((level) => level + 0.3 * (random() - 0.5)),
      opacity: 0.95,
      bands: [],
    };
  });
}

/** A cloud of long, tilted, see-through splats, whose colours change much with the view. */
export function needles(count, length = 1) {
  const random = randomNumbers(2);
  const spread = (count, width) => Array.from({ length: count }, () => width * (random() - 0.5));
  return Array.from({ length: count }, () => ({
    position: spread(3, 20),
    sigmas: [length, 0.1 * length, 0.3 * length].map((sigma) => sigma * (0.3 + random())),
    rotation: spread(4, 2),
    colour: [random(), random(), random()].map((level) => 0.2 + 0.5 * level),
    opacity: 0.2 + 0.7 * random(),
    bands: spread(45, 0.3),
  }));
}

const dot = (a, b) => a.reduce((sum, value, axis) => sum + value * b[axis], 0);
export const minus = (a, b) => a.map((value, axis) => value - b[axis]);
const unit = (a) => a.map((value) => value / Math.hypot(...a));
const cross = (a, b) => [1, 2, 0].map((i) => a[i] * b[(i + 1) % 3] - a[(i + 1) % 3] * b[i]);

/** Right, up and back, for a level camera. */
function axesOf({ from, to }) {
  const back = unit(minus(from, to));
  const right = unit(cross([0, -1, 0], back));
  return [right, cross(back, right), back];
}

/** Where a point shows, from a viewpoint {from, to}. */
export function pixelOf(point, viewpoint) {
  const [x, y, z] = axesOf(viewpoint).map((axis) => dot(axis, minus(point, viewpoint.from)));
  return [SIZE.width / 2 - (FOCAL_LENGTH * x) / z, SIZE.height / 2 + (FOCAL_LENGTH * y) / z];
}

/** scenetool's own picture from a viewpoint, or else from the start of the orbit. */
export function render(scene, viewpoint, detail = 0) {
  const output = fs.mkdtempSync(scratch("render-"));
  const draw = (...options) =>
    scenetool("render", scene, "-o", output, "--device", "cpu", "--detail", detail, ...options);
  if (viewpoint) {
    const columns = [...axesOf(viewpoint), viewpoint.from];
    const matrix = [...[0, 1, 2].map((row) => columns.map((column) => column[row])), [0, 0, 0, 1]];
    const lens = { fl_x: FOCAL_LENGTH, fl_y: FOCAL_LENGTH, w: SIZE.width, h: SIZE.height };
    const capture = fs.mkdtempSync(scratch("capture-"));
    fs.writeFileSync(path.join(capture, "view.png"), PNG.sync.write(new PNG(SIZE)));
    const frames = [{ file_path: "view.png", transform_matrix: matrix }];
    fs.writeFileSync(path.join(capture, "transforms.json"), JSON.stringify({ ...lens, frames }));
    draw("--cameras", capture);
  } else {
    draw("--orbit", 1, "--downscale", 4);
  }
  return PNG.sync.read(fs.readFileSync(path.join(output, viewpoint ? "view.png" : "orbit_0000.png")));
}

export function psnr(a, b) {
  if (a.width !== b.width || a.height !== b.height) throw new Error("the pictures differ in size");
  const squares = a.data.reduce(
    (sum, level, at) => (at % 4 === 3 ? sum : sum + (level - b.data[at]) ** 2),
    0,
  );
  return 10 * Math.log10((255 ** 2 * 3 * a.width * a.height) / squares);
}

/** The share of the pixels that show the black background. */
export function emptyShare({ data, width, height }) {
  let empty = 0;
  for (let at = 0; at < data.length; at += 4) if (data[at] + data[at + 1] + data[at + 2] < 150) ++empty;
  return empty / (width * height);
}
