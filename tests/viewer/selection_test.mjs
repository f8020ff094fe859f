// The choice of tiles, on a made-up tree whose tiles arrive in any order.
import assert from "node:assert/strict";
import test from "node:test";

import { Branch, select } from "./modules.mjs";
import { randomNumbers } from "./random.mjs";

const LEVELS = 5;
const TILES = 4 ** LEVELS;
const SPLATS = 1024;
const SLOTS = SPLATS / 256;

/** Tile N lies from N to N + 1 along a line. */
function branchAt(firstTile, level) {
  const entry = { firstTile, tiles: 4 ** level, level, error: 4 ** level, own: { splats: SPLATS } };
  return new Branch(level > 0 ? { ...entry, children: {} } : entry);
}

function outlookFrom(eye) {
  const distance = ({ firstTile, tiles }) => Math.max(firstTile - eye, eye - firstTile - tiles, 0.01);
  return {
    magnification: (entry) => 10 / distance(entry),
    sees: ({ firstTile, tiles }) => firstTile + tiles > eye,
  };
}

function load({ branch, part }) {
  branch[part] = "loaded";
  const { firstTile, tiles, level } = branch.entry;
  if (part === "index")
    branch.children = [0, 1, 2, 3].map((i) => branchAt(firstTile + (i * tiles) / 4, level - 1));
}

/** Loads one want at a time, at random, and checks every selection on the way. Returns the last. */
function stream(root, outlook, limits, arrive = load) {
  const random = randomNumbers(3);
  for (;;) {
    const selection = select([root], outlook, limits);
    const { drawn, needed, wants } = selection;
    let end = 0;
    for (const branch of [...drawn].sort((a, b) => a.entry.firstTile - b.entry.firstTile)) {
      assert.ok(branch.entry.firstTile === end && branch.tile === "loaded" && needed.includes(branch));
      end += branch.entry.tiles;
    }
    assert.equal(end, root.tile === "loaded" ? TILES : 0, "the scene is covered once");
    assert.ok(drawn.length * SPLATS <= limits.splats && needed.length * SLOTS <= limits.slots);
    if (wants.length === 0) return selection;
    arrive(wants[Math.floor(random() * wants.length)]);
  }
}

const AMPLE = { detail: 1, splats: Infinity, slots: Infinity };
const levelAt = ({ drawn }, tile) =>
  drawn.find(({ entry }) => tile >= entry.firstTile && tile < entry.firstTile + entry.tiles).entry.level;

test("refines what is in view until its error is small enough, and nothing else", () => {
  const outlook = outlookFrom(300.5);
  const selection = stream(branchAt(0, LEVELS), outlook, AMPLE);
  for (const { entry } of selection.drawn) {
    if (entry.level > 0 && outlook.sees(entry)) assert.ok(entry.error * outlook.magnification(entry) <= 1);
  }
  assert.deepEqual(
    [0, 300, 1023].map((tile) => levelAt(selection, tile)),
    [4, 0, 3],
  );
  assert.equal(selection.limited, false);
});

for (const limit of [{ splats: 30 * SPLATS }, { slots: 40 * SLOTS }]) {
  test(`spends a budget of ${Object.keys(limit)} on what is nearest, wherever the camera goes`, () => {
    const root = branchAt(0, LEVELS);
    for (const eye of [10.5, 700.5, 333.5]) {
      const selection = stream(root, outlookFrom(eye), { ...AMPLE, ...limit });
      assert.ok(selection.limited);
      assert.equal(levelAt(selection, eye), 0);
    }
  });
}

test("goes round a damaged merged tile, and stops above a damaged leaf or index", () => {
  const damaged = ["tile 256 3", "tile 5 0", "index 512 4"];
  const selection = stream(branchAt(0, LEVELS), outlookFrom(0), { ...AMPLE, detail: 0 }, (want) => {
    const { firstTile, level } = want.branch.entry;
    if (damaged.includes(`${want.part} ${firstTile} ${level}`)) want.branch[want.part] = "damaged";
    else load(want);
  });
  assert.deepEqual(
    [256, 5, 8, 512].map((tile) => levelAt(selection, tile)),
    [0, 1, 0, 4],
  );
});
