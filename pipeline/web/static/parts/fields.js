// Labelled inputs. Each calls back with its new value.

import { el } from "../lib/dom.js";
import { site } from "../lib/site.js";
import { dayAround, fromLocalText, localText } from "../lib/time.js";
import { iconButton } from "./blocks.js";

export function field(label, input) {
  return el("label.field", el("span", label), input);
}

/** Each option is a value, or [value, words]. */
export function select(label, options, chosen, onChange) {
  const option = ([value, words = value]) => el("option", { value, selected: `${value}` === `${chosen ?? ""}` }, words);
  const entries = options.map((each) => option([each].flat()));
  return el("select", { "aria-label": label, onchange: (event) => onChange(event.target.value || null) }, entries);
}

export function choice(label, options, chosen, onChange) {
  return field(label, select(label, options, chosen, onChange));
}

export function cameraChoice(chosen, onChange) {
  return choice("Camera", [["", "All cameras"], ...site.cameras], chosen, onChange);
}

export function classChoice(chosen, onChange) {
  return choice("Class", [["", "All classes"], ...site.classes], chosen, onChange);
}

export function filterField(onChange) {
  const oninput = (event) => onChange(event.target.value.trim().toLowerCase());
  return field("Filter", el("input", { type: "search", placeholder: "Camera name", oninput }));
}

/** Gives null when it is cleared. */
export function timeField(label, timeS, onChange) {
  const input = el("input", { type: "datetime-local", value: timeS != null && localText(timeS).slice(0, 16) });
  whenEntered(input, () => onChange(input.value ? fromLocalText(input.value) : null));
  return field(label, input);
}

/** Gives a time within the day that is picked. */
export function dayField(timeS, onChange) {
  const [fromS, untilS] = dayAround(timeS);
  const [value, min, max] = [timeS, site.first_s ?? timeS, site.last_s ?? timeS].map((each) =>
    localText(each).slice(0, 10),
  );
  const input = el("input", { type: "date", value, min, max, "aria-label": "Day" });
  whenEntered(input, () => input.value && onChange(fromLocalText(`${input.value}T12:00:00`)));
  return el(
    "div.joined",
    iconButton("earlier", "The day before", () => onChange(fromS - 1), value <= min),
    input,
    iconButton("later", "The day after", () => onChange(untilS), value >= max),
  );
}

/** A date field reports a change at every key, such as the year 0002 on the way to 2026. */
function whenEntered(input, act) {
  let typing = false;
  let entered = input.value;
  const settle = () => {
    if (input.value === entered || !input.validity.valid || (input.value && input.value < "1970")) return;
    entered = input.value;
    act();
  };
  input.addEventListener("keydown", (event) => (event.key === "Enter" ? settle() : (typing = true)));
  input.addEventListener("pointerdown", () => (typing = false));
  input.addEventListener("change", () => typing || settle());
  input.addEventListener("blur", settle);
}
