// Draws a tileset with CesiumJS in Chromium, from loopback alone. Fails if a tile or a frame does.
//   node draw_in_cesium.js TILESET OUTPUT SIZE VIEW...
// A view is JSON: {"latitude", "longitude", "height"} and perhaps "pitch". It faces north, looks down unless
// told otherwise, and is SIZE pixels and 60 degrees a side. View N gives OUTPUT/N.png, and OUTPUT/N.json with
// {"splats", "rgba"}.
import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import path from "node:path";
import { fileURLToPath } from "node:url";

import { launchChromium } from "./browser.mjs";

const [tileset, output, size, ...views] = process.argv.slice(2);
const folders = { checkers: path.dirname(fileURLToPath(import.meta.url)), scene: path.dirname(tileset) };
const types = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".wasm": "application/wasm",
};

const server = createServer(async (request, response) => {
  try {
    const [, folder, ...parts] = path.normalize(decodeURIComponent(request.url.split("?")[0])).split("/");
    const file = path.join(folders[folder], ...parts);
    const bytes = await readFile(file);
    response
      .writeHead(200, { "Content-Type": types[path.extname(file)] ?? "application/octet-stream" })
      .end(bytes);
  } catch {
    response.writeHead(404).end();
  }
});
await once(server.listen(0, "127.0.0.1"), "listening");

const browser = await launchChromium();
try {
  const page = await browser.newPage({ viewport: { width: Number(size), height: Number(size) } });
  const failure = new Promise((_, reject) => {
    page.on("pageerror", reject);
    setTimeout(() => reject(new Error("CesiumJS did not finish drawing")), 300_000).unref();
  });
  const query = new URLSearchParams({ tileset: `/scene/${encodeURIComponent(path.basename(tileset))}` });
  await Promise.race([
    failure,
    page.goto(`http://127.0.0.1:${server.address().port}/checkers/cesium.html?${query}`),
  ]);
  for (const [index, view] of views.entries()) {
    const drawn = await Promise.race([failure, page.evaluate(`draw(${view}).then(JSON.stringify)`)]);
    await writeFile(path.join(output, `${index}.json`), drawn);
    await page.screenshot({ path: path.join(output, `${index}.png`) });
  }
} finally {
  await browser.close();
  server.close();
}
