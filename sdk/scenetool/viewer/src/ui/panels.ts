import type { Settings } from "../settings";
import type { Versions } from "../stream/versions";
import { element, setText } from "./dom";
import type { Ruler } from "./ruler";

/** docs/viewer.md describes these. */
export interface Statistics {
  settled: boolean;
  splats: number;
  tiles: number;
  progress: number;
  limited: boolean;
  tileBytes: number;
  bytesRead: number;
  evictions: number;
  frames: number;
  framesPerSecond: number;
  step?: number;
}

export interface PanelsHost {
  ruler: Ruler;
  address(): string;
  goHome(): void;
  onChange(): void;
}

const COPIED_MS = 2000;
const counts = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** The title, the figures, the buttons and what they open. */
export class Panels {
  constructor(
    settings: Settings,
    private readonly host: PanelsHost,
  ) {
    document.body.classList.toggle("bare", !settings.panels);
    const actions = new Map<string, () => void>();
    const button = (id: string, key: string, action: () => void) => {
      actions.set(key, action);
      element(id, HTMLElement).addEventListener("click", () => {
        action();
        host.onChange();
      });
    };
    button("home", "r", () => {
      host.goHome();
    });
    button("measure", "m", () => {
      host.ruler.toggle();
    });
    button("share", "l", () => void this.copyLink());
    button("open-quality", "o", () => {
      this.toggleSheet("quality");
    });
    button("open-help", "?", () => {
      this.toggleSheet("help");
    });
    actions.set("escape", () => {
      host.ruler.toggle(false);
      this.toggleSheet();
    });
    addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
      actions.get(event.key.toLowerCase())?.();
      host.onChange();
    });
    this.addSlider(settings, "detail", (value) => `${Number(value.toPrecision(2))} px`);
    this.addSlider(settings, "splats", (value) => counts.format(value));
  }

  update(statistics: Statistics, { description, training }: Versions): void {
    const { splats, bytesRead, framesPerSecond, progress, limited } = statistics;
    const title = description?.title || "Metrosplat";
    setText("title", title);
    if (document.title !== title) document.title = title;
    const figures = [
      `${counts.format(splats)} splats${limited ? " (at the budget)" : ""}`,
      `${(bytesRead / 1e6).toFixed(1)} MB read`,
    ];
    if (framesPerSecond > 0) figures.push(`${Math.round(framesPerSecond)} fps`);
    setText(
      "figures",
      description ? figures.join(" · ") : training ? "Waiting for training to start…" : "Opening…",
    );
    setText(
      "training",
      training?.steps
        ? `Training: step ${training.step.toLocaleString("en")} of ${training.steps.toLocaleString("en")}`
        : "",
    );
    const bar = element("progress", HTMLProgressElement);
    bar.value = progress;
    bar.classList.toggle("done", progress === 1);
  }

  /** Each step along a slider doubles its setting. */
  private addSlider(
    settings: Settings,
    name: "detail" | "splats",
    describe: (value: number) => string,
  ): void {
    const slider = element(name, HTMLInputElement);
    slider.valueAsNumber = Math.log2(settings[name] || 2 ** Number(slider.min));
    setText(`${name}-value`, describe(settings[name]));
    slider.addEventListener("input", () => {
      settings[name] = 2 ** slider.valueAsNumber;
      setText(`${name}-value`, describe(settings[name]));
      this.host.onChange();
    });
  }

  /** Closes the other sheet, or both. */
  private toggleSheet(name?: string): void {
    for (const id of ["quality", "help"]) {
      const sheet = element(id, HTMLElement);
      sheet.hidden = id !== name || !sheet.hidden;
      element(`open-${id}`, HTMLElement).setAttribute("aria-expanded", String(!sheet.hidden));
    }
  }

  private async copyLink(): Promise<void> {
    const address = this.host.address();
    try {
      await navigator.clipboard.writeText(address);
    } catch {
      // Plain HTTP from another machine has no clipboard.
      prompt("The link to this view:", address);
      return;
    }
    setText("copied", "The link to this view is copied.");
    setTimeout(() => {
      setText("copied", "");
    }, COPIED_MS);
  }
}
