import { readSettings } from "./settings";
import { element } from "./ui/dom";
import { showFailure } from "./ui/notices";
import { Viewer } from "./viewer";

addEventListener("error", (event) => {
  showFailure(event.error ?? event.message);
});
addEventListener("unhandledrejection", (event) => {
  showFailure(event.reason);
});

try {
  const viewer = new Viewer(element("scene", HTMLCanvasElement), readSettings(location.search));
  Object.assign(globalThis, { metrosplat: { statistics: () => viewer.statistics() } });
} catch (error) {
  showFailure(error);
}
