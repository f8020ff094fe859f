// Opens the viewer in Chromium.
import assert from "node:assert/strict";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { launchChromium, PNG } from "../checkers/browser.mjs";
import { SIZE } from "./scenes.mjs";

/** Only so that a test that would hang fails instead. */
const PATIENCE_MS = 240_000;

const browser = await launchChromium();
after(() => browser.close());

/** Returns the first true value of `probe`. */
export async function until(probe) {
  for (const start = Date.now(); Date.now() - start < PATIENCE_MS; await sleep(30)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`waited in vain for ${probe}`);
}

export const hashOf = ({ from, to }) => `#from=${from}&to=${to}`;

class ViewerPage {
  constructor(page) {
    this.page = page;
  }

  statistics() {
    return this.page.evaluate(() => globalThis.metrosplat.statistics());
  }

  /** Lets the page take in what was last done to it. */
  async nextFrame() {
    await this.page.evaluate(
      () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))),
    );
  }

  /** Waits until the view has all that it will get, showing `watch` the statistics on the way. */
  async settle(watch = () => {}) {
    await this.nextFrame();
    return until(async () => {
      const statistics = await this.statistics();
      await watch(statistics);
      return statistics.settled && statistics;
    });
  }

  async moveTo(viewpoint) {
    await this.page.evaluate(
      (hash) =>
        new Promise((resolve) => {
          addEventListener("hashchange", () => resolve(), { once: true });
          history.replaceState(null, "", "#"); // It may have that one already.
          location.hash = hash;
        }),
      hashOf(viewpoint),
    );
  }

  /** From the link that the page copies. */
  async viewpoint() {
    await this.settle();
    await this.page.keyboard.press("l");
    const link = await this.page.evaluate(() => navigator.clipboard.readText());
    const parameters = new URLSearchParams(new URL(link).hash.slice(1));
    const [from, to] = ["from", "to"].map((name) => parameters.get(name).split(",").map(Number));
    return { from, to, link };
  }

  /** The scene alone, without what lies over it. */
  async picture() {
    const cover = (visibility) => (document.getElementById("notices").style.visibility = visibility);
    await this.page.evaluate(cover, "hidden");
    const picture = PNG.sync.read(await this.page.screenshot({ timeout: PATIENCE_MS }));
    await this.page.evaluate(cover, "");
    return picture;
  }

  /** What the user can read in an element. */
  text(id) {
    return this.page.evaluate((id) => document.getElementById(id).innerText.trim(), id);
  }
}

/** Fails the test if the page throws, breaks its content policy or asks anything of another host. */
export async function openViewer(test, address, options = {}) {
  const permissions = ["clipboard-read", "clipboard-write"];
  const context = await browser.newContext({ viewport: SIZE, permissions, ...options });
  const page = await context.newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => {
    // A failed request is the test's own doing.
    if (message.type() === "error" && !message.text().startsWith("Failed to load resource"))
      faults.push(message.text());
  });
  page.on("request", (request) => {
    const { protocol, origin } = new URL(request.url());
    if (protocol.startsWith("http") && origin !== new URL(address).origin) faults.push(request.url());
  });
  test.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(address);
  return new ViewerPage(page);
}
