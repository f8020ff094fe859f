// Moving, linking and measuring, on a floor whose every point is known.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import { serveWithScenetool } from "./hosts.mjs";
import { hashOf, openViewer, until } from "./page.mjs";
import { floor, minus, pixelOf, psnr, render, writeScene } from "./scenes.mjs";

const START = { from: [0, -14, -14], to: [0, 0, 0] };
const SPOT = [3, 0, 2];
const TITLE = "<b>Día & night";
const distance = (a, b) => Math.hypot(...minus(a, b));

function assertNear(actual, expected, tolerance) {
  assert.ok(distance([actual].flat(), [expected].flat()) <= tolerance, `${actual} is not ${expected}`);
}

/** Between two points that are 10 units apart, as seen from START. */
async function measure(viewer) {
  await viewer.page.keyboard.press("m");
  for (const point of [SPOT, [-5, 0, -4]]) await viewer.page.mouse.click(...pixelOf(point, START));
  await viewer.settle();
  return viewer.text("distance");
}

test("the controls", async (t) => {
  const scene = writeScene(TITLE, floor(40));
  const { address } = await serveWithScenetool(t, "view", scene);
  const viewer = await openViewer(t, `${address}?panels=0`, { hasTouch: true });
  const { mouse, keyboard } = viewer.page;
  const [x, y] = pixelOf(SPOT, START);
  const home = await viewer.viewpoint();

  const fromStart = (name, body) =>
    t.test(name, async () => {
      await viewer.moveTo(START);
      await viewer.settle();
      await body();
    });
  async function drag(button, right, down) {
    await mouse.move(x, y);
    await mouse.down({ button });
    await mouse.move(x + right, y + down, { steps: 2 });
    await mouse.up({ button });
    return viewer.viewpoint();
  }
  const touchscreen = await viewer.page.context().newCDPSession(viewer.page);
  async function touch(before, after) {
    for (const [type, points] of Object.entries({ touchStart: before, touchMove: after, touchEnd: [] })) {
      const touchPoints = points.map(([x, y], id) => ({ x, y, id }));
      await touchscreen.send("Input.dispatchTouchEvent", { type, touchPoints });
    }
    return viewer.viewpoint();
  }
  function assertOrbited(now) {
    assertNear(pixelOf(SPOT, now), [x, y], 1);
    assertNear(distance(now.from, SPOT), distance(START.from, SPOT), 0.1);
    assert.ok(distance(now.from, START.from) > 5);
  }

  await fromStart("a drag orbits the point that it holds", async () =>
    assertOrbited(await drag("left", 40, 10)),
  );

  await fromStart("a finger orbits too", async () => assertOrbited(await touch([[x, y]], [[x - 40, y]])));

  await fromStart("a right drag carries the scene along", async () => {
    assertNear(pixelOf(SPOT, await drag("right", -50, 20)), [x - 50, y + 20], 1);
  });

  await fromStart("a middle drag looks round", async () => {
    const { from, to } = await drag("middle", 40, 0);
    assertNear(from, START.from, 1e-3);
    assert.ok(to[0] > 1);
  });

  await fromStart("the wheel zooms towards the pointer", async () => {
    await mouse.move(x, y);
    await mouse.wheel(0, -300);
    const now = await until(async () => {
      const viewpoint = await viewer.viewpoint();
      return distance(viewpoint.from, SPOT) < 0.7 * distance(START.from, SPOT) && viewpoint;
    });
    assertNear(pixelOf(SPOT, now), [x, y], 1.5);
  });

  await fromStart("a pinch to twice the span halves the distance", async () => {
    const fingers = (span) => [-span, span].map((aside) => [x + aside, y]);
    const { from } = await touch(fingers(25), fingers(50));
    assertNear(distance(from, SPOT) / distance(START.from, SPOT), 0.5, 0.02);
  });

  await fromStart("W flies ahead and E rises", async () => {
    async function fly(key) {
      const { from } = await viewer.viewpoint();
      await keyboard.down(key);
      await viewer.nextFrame();
      await keyboard.up(key);
      const step = minus((await viewer.viewpoint()).from, from);
      return step.map((value) => value / Math.hypot(...step));
    }
    assertNear(await fly("w"), [0, Math.SQRT1_2, Math.SQRT1_2], 1e-2);
    assertNear(await fly("e"), [0, -1, 0], 1e-2);
  });

  await fromStart("the ruler measures between two points of the floor", async () => {
    assertNear(parseFloat(await measure(viewer)), 10, 0.15);
    await keyboard.press("Escape");
  });

  await fromStart("R goes back to the first view", async () => {
    await keyboard.press("r");
    assertNear((await viewer.viewpoint()).from, home.from, 1e-3);
  });

  await fromStart("the address follows the camera, and opens the same picture", async () => {
    const { link } = await drag("left", -30, 15);
    await until(() => viewer.page.url() === link);
    const before = await viewer.picture();
    await viewer.page.reload();
    await viewer.settle();
    assert.ok(psnr(before, await viewer.picture()) > 50);
  });

  await t.test(
    "a link that makes no sense gives the first view, with the title as text and the figures",
    async () => {
      await viewer.page.goto(`${address}?splats=many&detail=-1#from=1,2&to=a,b,c`);
      assertNear((await viewer.viewpoint()).from, home.from, 1e-3);
      assert.equal(await viewer.text("title"), TITLE);
      const megabytes = ((await viewer.settle()).bytesRead / 1e6).toFixed(1);
      assert.ok(megabytes <= fs.statSync(scene).size / 1e6 + 0.05);
      assert.match(
        await viewer.text("figures"),
        new RegExp(`^1.6K splats · ${megabytes} MB read · \\d+ fps$`),
      );
    },
  );
});

test("draws and measures in metres on a map, far from its origin", async (t) => {
  // A unit is 2 m, and the floor lies level where the equator meets the prime meridian.
  const comments = [
    "metrosplat origin 500000 0 5000000",
    "metrosplat georeference 2 0 -1 0 1 0 0 0 0 1 6378137 -1000000 -10000000 crs EPSG:4978",
  ];
  const scene = writeScene("map", floor(40), { comments });
  const far = (point) => minus(point, [-500000, 0, -5000000]);
  const viewpoint = { from: far(START.from), to: far(START.to) };
  const { address } = await serveWithScenetool(t, "view", scene);
  const viewer = await openViewer(t, `${address}?panels=0${hashOf(viewpoint)}`);
  await viewer.settle();
  assert.ok(psnr(await viewer.picture(), render(scene, viewpoint)) > 38);
  const text = await measure(viewer);
  const lengths = /^([\d.]+) m · ([\d.]+) m across · ([\d.]+) m (?:up|down)$/.exec(text).slice(1);
  assertNear(lengths, [20, 20, 0], 0.4);
});
