// The servers that the tests open the page from. Each takes a free port on the loopback address.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";

import { SCENETOOL } from "./scenes.mjs";

const MEDIA_TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript" };
const PREFIX = "/some/folder/";

/** Runs scenetool until the test ends. `ended` gives its exit status. */
export async function serveWithScenetool(test, ...words) {
  const child = spawn(SCENETOOL, [...words.map(String), "--port", "0", "--no-open"], {
    stdio: ["ignore", "ignore", "pipe"],
  });
  const ended = once(child, "exit").then(([status]) => status);
  test.after(() => child.kill() && ended);
  let errors = "";
  const address = await new Promise((resolve, reject) => {
    child.stderr.on("data", (text) => {
      const found = /viewing at (\S+)\n/.exec((errors += text));
      if (found) resolve(found[1]);
    });
    ended.then(() => reject(new Error(errors)));
  });
  return { address, ended, stop: () => child.kill() };
}

/**
 * Serves an exported site below a path, as a static host would, until the test ends. Set `scene` to other bytes
 * to replace the file. `intercept({first, response})` sees each request for it, and may wait, or give true if
 * it has answered.
 */
export async function serveSite(test, site, intercept = () => false) {
  const host = { scene: fs.readFileSync(path.join(site, "scene.mscene")), ranges: [] };
  const server = http.createServer(async (request, response) => {
    const { pathname } = new URL(request.url, host.address);
    const name = pathname.slice(PREFIX.length) || "index.html";
    if (!pathname.startsWith(PREFIX) || !fs.readdirSync(site).includes(name))
      return response.writeHead(404).end();
    if (name !== "scene.mscene") {
      response.writeHead(200, { "Content-Type": MEDIA_TYPES[path.extname(name)] ?? "text/plain" });
      return response.end(fs.readFileSync(path.join(site, name)));
    }
    const [first, last] = /^bytes=(\d+)-(\d+)$/.exec(request.headers.range).slice(1).map(Number);
    host.ranges.push({ first, last });
    if (await intercept({ first, last, response })) return;
    const bytes = host.scene.subarray(first, last + 1);
    if (bytes.length === 0) return response.writeHead(416).end();
    response.writeHead(206, {
      "Content-Range": `bytes ${first}-${first + bytes.length - 1}/${host.scene.length}`,
    });
    response.end(bytes);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.after(() => server.close().closeAllConnections());
  host.address = `http://127.0.0.1:${server.address().port}${PREFIX}`;
  return host;
}

/** The chunks after the root, found by walking the file as format/SPEC.md says. */
export function chunksOf(scene) {
  const chunks = [];
  for (let offset = 16384; offset < scene.length; offset += chunks.at(-1).length) {
    const type = scene.toString("latin1", offset + 16, offset + 32).replaceAll("\0", "");
    const [number, frame] = [32, 40].map((field) => Number(scene.readBigUInt64LE(offset + field)));
    chunks.push({ type, number, offset, length: 56 + frame });
  }
  return chunks;
}
