// The page in an exported site: what it loads, what it shows meanwhile, and what it does when the host fails.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import { chunksOf, serveSite } from "./hosts.mjs";
import { hashOf, openViewer, until } from "./page.mjs";
import { emptyShare, floor, psnr, render, scenetool, scratch, writeScene } from "./scenes.mjs";

const ACROSS = 220;
const FAR = { from: [0, -1500, -400], to: [0, 0, 0] };
/** The floor fills the screen from these. They are askew, since splats at the same depth have no right order. */
const ABOVE = { from: [0.317, -22, -2.9], to: [0, 0, 0] };
const corner = (x, z) => ({ from: [x + 0.113, -3, z - 0.9], to: [x, 0, z] });

function exported(name, splats) {
  scenetool("view", writeScene(name, splats), "--export", scratch(name));
  return scratch(name);
}
const site = exported("floor", floor(ACROSS));
const scene = `${site}/scene.mscene`;
const chunks = chunksOf(fs.readFileSync(scene));
const leaves = chunks.filter(({ type }) => type === "tile");
const isLeaf = (offset) => leaves.some((leaf) => leaf.offset === offset);

const smallSite = exported("small", floor(100));

async function assertShows(viewer, file, viewpoint) {
  const score = psnr(await viewer.picture(), render(file, viewpoint));
  assert.ok(score > 42, `${score} dB`);
}

test("opens with a coarse picture, and leaves no holes while slow tiles refine it", async (t) => {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const held = ({ first }) => first === leaves[0].offset;
  const host = await serveSite(t, site, (request) => held(request) && released);
  const viewer = await openViewer(t, `${host.address}?panels=0${hashOf(FAR)}`);
  const far = await viewer.settle();
  assert.deepEqual(host.ranges[0], { first: 0, last: 16383 });
  assert.equal(host.ranges.length, 2, "the root, and the top tile");
  assert.ok(far.splats > 0 && far.splats <= 8192);

  await viewer.moveTo(ABOVE);
  await until(() => host.ranges.some(held));
  await until(async () => {
    assert.equal(emptyShare(await viewer.picture()), 0);
    return (await viewer.statistics()).splats > far.splats;
  });
  const waiting = await viewer.statistics();
  assert.ok(!waiting.settled && waiting.progress < 1);

  release();
  const near = await viewer.settle();
  assert.ok(near.splats > waiting.splats);
  assert.equal(near.progress, 1);
  await assertShows(viewer, scene, ABOVE);
  assert.equal(
    new Set(host.ranges.map(({ first }) => first)).size,
    host.ranges.length,
    "nothing is read twice",
  );
  assert.equal(
    near.bytesRead,
    host.ranges.reduce((sum, { first, last }) => sum + last + 1 - first, 0),
  );
});

test("keeps within its budget of splats", async (t) => {
  const host = await serveSite(t, site);
  const viewer = await openViewer(t, `${host.address}?panels=0&detail=0&splats=25000${hashOf(ABOVE)}`);
  const { splats, limited } = await viewer.settle((statistics) => assert.ok(statistics.splats <= 25000));
  assert.ok(limited && splats > 8192);
  assert.equal(emptyShare(await viewer.picture()), 0);
});

test("tours a scene that is larger than its memory", async (t) => {
  const host = await serveSite(t, site);
  const tour = [corner(-16, -16), corner(16, 16), corner(-16, 16), corner(16, -16)];
  const viewer = await openViewer(t, `${host.address}?panels=0&memory=3${hashOf(tour[0])}`);
  const check = ({ splats, tileBytes }) => assert.ok(tileBytes >= 64 * splats && tileBytes <= 3 * 2 ** 20);
  for (const stop of [...tour.slice(1), tour[0]]) {
    await viewer.settle(check);
    await viewer.moveTo(stop);
  }
  assert.ok((await viewer.settle(check)).evictions > 0);
  await assertShows(viewer, scene, tour[0]);
});

test("says why it cannot open a scene", async (t) => {
  const folder = exported("refused", floor(4));
  let ignoresRanges = true;
  const host = await serveSite(t, folder, ({ response }) => ignoresRanges && response.end(host.scene));
  const viewer = await openViewer(t, host.address);
  async function assertRefused(reason) {
    assert.equal((await viewer.settle()).splats, 0);
    assert.match(await viewer.text("notices"), reason);
  }
  await assertRefused(/server ignores range requests/);

  ignoresRanges = false;
  host.scene = host.scene.subarray(0, -1);
  await viewer.page.reload();
  await assertRefused(/it is truncated/);

  const view = JSON.parse(fs.readFileSync(`${folder}/view.json`));
  fs.writeFileSync(`${folder}/view.json`, JSON.stringify({ ...view, up: [0, 1] }));
  await viewer.page.reload();
  await assertRefused(/view.json: "up" must be three numbers/);
});

test("tries again after dropped connections and a busy server", async (t) => {
  let failing = true;
  const host = await serveSite(t, smallSite, ({ first, last, response }) => {
    if (!failing || first === 0) return false;
    if (host.ranges.length % 2) return response.writeHead(503).end();
    response.writeHead(206, { "Content-Range": `bytes ${first}-${last}/${host.scene.length}` });
    response.write(host.scene.subarray(first, (first + last) >> 1), () => response.destroy());
    return true;
  });
  const viewer = await openViewer(t, `${host.address}?panels=0&detail=0${hashOf(ABOVE)}`);
  await until(async () => host.ranges.length > 3 && /Trying again/.test(await viewer.text("notices")));
  failing = false;
  await viewer.settle();
  assert.equal(await viewer.text("notices"), "");
  await assertShows(viewer, `${smallSite}/scene.mscene`, ABOVE);
});

test("names a damaged tile, and leaves a coarser one in its place", async (t) => {
  const host = await serveSite(t, smallSite);
  const { offset, length } = chunksOf(host.scene).find(({ type, number }) => type === "tile" && number === 1);
  host.scene[offset + (length >> 1)] ^= 1;
  const viewer = await openViewer(t, `${host.address}?panels=0&detail=0${hashOf(ABOVE)}`);
  await viewer.settle();
  assert.match(await viewer.text("notices"), /tile 1: it does not match its checksum/);
  assert.equal(emptyShare(await viewer.picture()), 0);
});

test("shows only the new file when it is replaced in mid-stream", async (t) => {
  const other = writeScene("other", floor(100, { red: 0.3 }));
  let leavesRead = 0;
  const host = await serveSite(t, site, ({ first }) => {
    if (isLeaf(first) && ++leavesRead === 2) host.scene = fs.readFileSync(other);
  });
  const viewer = await openViewer(t, `${host.address}?panels=0&detail=0${hashOf(ABOVE)}`);
  await until(async () => /file changed/.test(await viewer.text("notices")));
  assert.equal((await viewer.settle()).splats, 100 * 100);
  assert.equal(await viewer.text("damage"), "");
  await assertShows(viewer, other, ABOVE);
});
