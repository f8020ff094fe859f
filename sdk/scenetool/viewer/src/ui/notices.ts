// What has gone wrong, in words.
import { messageOf } from "../format/errors";
import type { Versions } from "../stream/versions";
import { setText } from "./dom";

const PASSING_MS = 10_000;

/** For what ends the viewing. */
export function showFailure(error: unknown): void {
  setText("failure", `The scene cannot be shown: ${messageOf(error)}.`);
  document.body.classList.add("failed");
}

export class Notices {
  private replacements = 0;

  update({ shown, failure, retrying, trainingGone, replacements }: Versions): void {
    if (failure !== undefined && !shown?.selection.drawn.length) showFailure(failure);
    else setText("stopped", failure === undefined ? "" : `No more detail can be loaded: ${failure}.`);

    if (trainingGone)
      setText("connection", "Training has ended, or cannot be reached. This is the last model that it sent.");
    else setText("connection", retrying ? "The connection was lost. Trying again…" : "");

    const damage = shown?.damage;
    const others = damage && damage.count > 1 ? `, and ${damage.count - 1} more` : "";
    setText(
      "damage",
      damage
        ? `Part of the file cannot be read (${damage.first}${others}). Coarser detail stands in where there is any.`
        : "",
    );

    if (replacements === this.replacements) return;
    this.replacements = replacements;
    setText("changed", "The file changed on the server, so its new version takes over.");
    setTimeout(() => {
      if (replacements === this.replacements) setText("changed", "");
    }, PASSING_MS);
  }
}
