// The viewer's reader against format/conformance.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import { decodeTile, FormatError, SceneFile } from "./modules.mjs";

const FOLDER = new URL("../../format/conformance/files/", import.meta.url);
const read = (name) => fs.readFileSync(new URL(name, FOLDER));

/** What a promise gives, or else the kind of its refusal. */
function orRefusal(promise) {
  return promise.catch((error) => {
    if (error instanceof FormatError) return error.fault;
    throw error;
  });
}

function splatOf({ pages, rows }, index, shDegree) {
  const { origin } = pages.find(({ end }) => index < end);
  const value = (row) => (row < 3 ? origin[row] + rows[row][index] : (rows[row]?.[index] ?? 0));
  return Array.from({ length: 11 + 3 * (shDegree + 1) ** 2 }, (_, row) => value(row));
}

/** `expected` tells which splats to list. */
async function describeOwn(file, entry, expected) {
  const { shDegree } = file.root;
  const tile = await decodeTile(await file.readTileBytes(entry), entry, shDegree);
  const splats = Object.keys(expected?.splats ?? {}).map((index) => [
    index,
    splatOf(tile, Number(index), shDegree),
  ]);
  return {
    pages: tile.pages.map(({ id, first, end, origin, grain }) => ({
      id: Number(id),
      count: end - first,
      origin,
      grain,
    })),
    splats: Object.fromEntries(splats),
  };
}

/** Takes each entry's turn from the front of `expected`. */
async function checkEntries(file, entries, expected) {
  for (const entry of entries) {
    const { about, ...fields } = expected.shift();
    const { level, tiles, reach, error, min, max } = entry;
    const children = entry.children ? await orRefusal(file.readChildren(entry)) : [];
    const found = {
      ...{ level, tiles, reach, error, min, max },
      first_tile: entry.firstTile,
      count: entry.own?.splats ?? 0,
      children: Array.isArray(children) ? children.length : children,
      own: entry.own ? await orRefusal(describeOwn(file, entry, fields.own)) : null,
    };
    assert.deepEqual({ about, ...found }, { about, ...fields });
    if (Array.isArray(children)) await checkEntries(file, children, expected);
  }
}

const names = fs.readdirSync(FOLDER).filter((name) => name.endsWith(".mscene"));
assert.ok(names.length > 0);

for (const name of names) {
  const expected = JSON.parse(read(name.replace(/mscene$/, "json")));
  test(`${name}: ${expected.about}`, async () => {
    const bytes = read(name);
    const source = {
      read: async (offset, length) => ({
        bytes: bytes.subarray(offset, offset + length),
        size: bytes.length,
      }),
    };
    const file = await orRefusal(SceneFile.open(source));
    assert.equal(typeof file === "string" ? file : undefined, expected.refusal);
    if (expected.refusal) return;
    const { entries, shDegree, nearPlane, georeference = null, ...rest } = file.root;
    const total = (field) => entries.reduce((sum, entry) => sum + entry[field], 0);
    const scene = {
      tiles: total("tiles"),
      splats: total("splats"),
      sh_degree: shDegree,
      near_plane: nearPlane,
    };
    assert.deepEqual({ ...scene, georeference, ...rest }, expected.scene);
    await checkEntries(file, entries, expected.entries);
    assert.deepEqual(expected.entries, []);
  });
}
