import assert from "node:assert/strict";
import test from "node:test";

import { serveWithScenetool } from "./hosts.mjs";
import { openViewer, until } from "./page.mjs";
import { scenetool, scratch } from "./scenes.mjs";

test("train --view shows one model after another, and keeps the last when training is stopped", async (t) => {
  const [capture, scene] = [scratch("capture"), scratch("trained.mscene")];
  scenetool("synth", "object", "-o", capture, "--views", 8, "--width", 48, "--height", 36);
  const options = ["--device", "cpu", "--max-splats", "1.1k", "--steps", "100M", "--view"];
  const training = await serveWithScenetool(t, "train", capture, "-o", scene, ...options);
  const viewer = await openViewer(t, training.address);
  const shownAfter = (earlier) =>
    until(async () => {
      const { step, splats } = await viewer.statistics();
      return splats > 0 && step > earlier && step;
    });
  await shownAfter(await shownAfter(0));
  assert.match(await viewer.text("training"), /^Training: step [\d,]+ of 100,000,000$/);

  training.stop();
  assert.equal(await training.ended, 1);
  await until(async () => /Training has ended/.test(await viewer.text("notices")));
  assert.ok((await viewer.statistics()).splats > 0);
});
