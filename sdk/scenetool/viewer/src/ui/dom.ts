export function element<T extends Element>(id: string, type: new () => T): T {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no element "${id}"`);
  return found;
}

/** Hides the element if there is no text. Leaves it alone if nothing changed, so screen readers do not repeat it. */
export function setText(id: string, text: string): void {
  const target = element(id, HTMLElement);
  if (target.textContent !== text) target.textContent = text;
  target.hidden = text === "";
}
