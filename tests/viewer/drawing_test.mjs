// The page, served by scenetool, against scenetool's own renderer.
import assert from "node:assert/strict";
import test from "node:test";

import { serveWithScenetool } from "./hosts.mjs";
import { hashOf, openViewer } from "./page.mjs";
import { needles, psnr, render, scenetool, scratch, writeScene } from "./scenes.mjs";

async function assertDrawsAsScenetool(t, scene, viewpoints, leastPsnr) {
  const { address } = await serveWithScenetool(t, "view", scene);
  const viewer = await openViewer(t, `${address}?panels=0&detail=0`);
  for (const viewpoint of viewpoints) {
    if (viewpoint) await viewer.moveTo(viewpoint);
    await viewer.settle();
    const score = psnr(await viewer.picture(), render(scene, viewpoint));
    t.diagnostic(`${score.toFixed(1)} dB`);
    assert.ok(score > leastPsnr, `${score} dB`);
  }
}

const OUTSIDE = { from: [18, -12, 14], to: [0, 0, 0] };
const INSIDE = { from: [-2, 3, 1], to: [5, -4, -6] };

test("draws the shapes and view-dependent colours that scenetool does, from the first view and from links", (t) =>
  assertDrawsAsScenetool(t, writeScene("needles", needles(1500)), [undefined, OUTSIDE, INSIDE], 45));

test("sorts the splats of all tiles together, in a compact file too", (t) =>
  assertDrawsAsScenetool(
    t,
    writeScene("tiles", needles(10000, 0.6), { encoding: "compact" }),
    [OUTSIDE],
    45,
  ));

test("obeys the anti-aliased mode", async (t) => {
  const splats = needles(3000, 0.15);
  const scene = writeScene("mip", splats, { comments: ["SplatRenderMode: mip"] });
  assert.ok(
    psnr(render(scene, OUTSIDE), render(writeScene("plain", splats), OUTSIDE)) < 33,
    "the mode must matter",
  );
  await assertDrawsAsScenetool(t, scene, [OUTSIDE], 45);
});

test("shrinks the filter as scenetool does, from further away than the photos", async (t) => {
  const [capture, scene] = [scratch("capture"), scratch("trained.mscene")];
  scenetool("synth", "object", "-o", capture, "--views", 8, "--width", 320, "--height", 240);
  scenetool("train", capture, "-o", scene, "--device", "cpu", "--steps", 100, "--max-splats", "6k");
  // Merging keeps the grain and drops the cameras, whose lens and up the page would take.
  scenetool("convert", scene, writeScene("nothing", []), scene);
  const far = { from: [12, -14, 16], to: [0, 0, 0] };
  const { address } = await serveWithScenetool(t, "view", scene);
  const viewer = await openViewer(t, `${address}?panels=0${hashOf(far)}`);
  await viewer.settle();
  const picture = await viewer.picture();
  const [shrunk, plain] = [1, 0].map((detail) => psnr(picture, render(scene, far, detail)));
  t.diagnostic(`${shrunk.toFixed(1)} dB, and ${plain.toFixed(1)} dB against the plain filter`);
  assert.ok(shrunk > 45 && shrunk > plain + 6);
});

test("shows the background of a scene that has no splats", async (t) => {
  const { address } = await serveWithScenetool(t, "view", writeScene("empty", []));
  const viewer = await openViewer(t, address + hashOf(OUTSIDE));
  assert.equal((await viewer.settle()).splats, 0);
  assert.equal(await viewer.text("notices"), "");
});
