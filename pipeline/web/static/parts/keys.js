// Buttons that a key presses too.

import { el } from "../lib/dom.js";

/** The key is as KeyboardEvent.key names it. */
export function keyButton(words, key, onclick) {
  const shown = { " ": "Space", Backspace: "⌫" }[key] ?? key.toUpperCase();
  return el("button", { "data-key": key, onclick }, words, el("kbd", shown));
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input:not([type=range]), select")) return;
  const button = [...document.querySelectorAll("[data-key]")].find(
    (each) => each.dataset.key.toLowerCase() === event.key.toLowerCase(),
  );
  if (!button) return;
  event.preventDefault();
  // A key that is held down must not judge one item after another.
  if (!event.repeat && !button.closest("[inert]")) button.click();
});
