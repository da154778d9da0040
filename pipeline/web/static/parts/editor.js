// The tools and the list beside a camera's picture, with which its markings are made, named and saved.

import { send } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { reporting, toast } from "../lib/page.js";
import { card, iconButton, note } from "./blocks.js";
import { directionsOf, fromApi, toApi } from "./markings.js";
import { Sketch } from "./sketch.js";

const TOOLS = {
  lines: { title: "Line", hint: "Drag across the road, where the paths cross. Vehicles are counted each way." },
  arms: { title: "Arm", hint: "Drag across the arm. Or click round it, and end on the first point." },
  ignore: {
    title: "Ignore",
    hint: "Click round the area, and end on the first point. Vehicles that stay in it are left out.",
  },
};
const IDLE_HINT =
  "Draw counting lines, a junction's arms, or areas to ignore. The thin lines are the latest vehicles' paths, at the ground.";

/** What is drawn and not saved yet, by camera. It outlasts a visit to another page, or another day. */
const unsaved = new Map();
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());

/** The result has `element`, and `show(camera, paths)`. */
export function markingsEditor(name, stored) {
  const markings = unsaved.get(name) ?? fromApi(structuredClone(stored));
  const sketch = new Sketch(markings, (isNew) => (changed(), drawPanel(), isNew && setTimeout(askForName)));
  const panel = el("div.contents");
  const [save, discard] = [
    el("button.primary", { onclick: reporting(saveAll) }, "Save"),
    el("button", { onclick: discardAll }, "Discard"),
  ];

  function changed() {
    unsaved.set(name, markings);
    save.disabled = discard.disabled = false;
    sketch.draw();
  }

  async function saveAll() {
    const named = markings.filter((each) => each.kind !== "ignore");
    if (named.some((each) => !each.name)) return toast("Give each line and arm a name.", "bad");
    if (named.some((each) => each.directions?.includes(""))) return toast("Give each direction a name.", "bad");
    const twice = named.find((one) =>
      named.some((other) => other !== one && other.kind === one.kind && other.name === one.name),
    );
    if (twice) return toast(`Two are called ${twice.name}. Give one another name.`, "bad");
    await send("PUT", "camera/markings", { name }, toApi(markings));
    stored = structuredClone(toApi(markings));
    unsaved.delete(name);
    drawPanel();
    toast("Saved. What is stored is being counted again.");
  }

  function discardAll() {
    markings.splice(0, Infinity, ...fromApi(structuredClone(stored)));
    unsaved.delete(name);
    pick(null);
  }

  function pick(kind) {
    sketch.begin(kind && { kind, name: freeName(kind), points: [] });
    drawPanel();
    panel.querySelector("[aria-pressed=true]")?.focus();
  }

  /** Call it after the click that ended the marking, which would take the focus back. */
  function askForName() {
    const row = panel.querySelector(".list > :last-child");
    const input = row?.querySelector("input");
    input?.focus();
    input?.select();
    row?.scrollIntoView({ block: "nearest" });
  }

  function freeName(kind) {
    if (kind === "ignore") return "Ignored";
    const names = Array.from({ length: markings.length + 1 }, (_, place) => `${TOOLS[kind].title} ${place + 1}`);
    return names.find((each) => !markings.some((marking) => marking.name === each));
  }

  function drawPanel() {
    const using = sketch.draft?.kind;
    const tool = ([kind, { title }]) =>
      el(
        "button.marking",
        { class: kind, "aria-pressed": `${kind === using}`, onclick: () => pick(kind === using ? null : kind) },
        el("span.dot"),
        title,
      );
    fill(
      panel,
      el("div.row", Object.entries(TOOLS).map(tool)),
      note(TOOLS[using]?.hint ?? IDLE_HINT),
      el("div.list.scroll", markings.map(row)),
    );
    save.disabled = discard.disabled = !unsaved.has(name);
  }

  function row(marking) {
    const text = (label, value, set) =>
      el("input", {
        value,
        maxlength: 200,
        "aria-label": label,
        title: label,
        oninput: (event) => (set(event.target.value.trim()), changed()),
      });
    const direction = (words, side) =>
      text("Direction", words, (value) => (marking.directions = directionsOf(marking).with(side, value)));
    const remove = () => (markings.splice(markings.indexOf(marking), 1), changed(), drawPanel());
    return el(
      "div.marking",
      { class: marking.kind },
      el("span.dot"),
      marking.kind === "ignore"
        ? el("span.grow", "Ignored area")
        : text("Name", marking.name, (value) => (marking.name = value)),
      iconButton("close", "Remove", remove),
      marking.kind === "lines" && el("div.directions", directionsOf(marking).map(direction)),
    );
  }

  const onkeydown = (event) => {
    if (!sketch.draft || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "Enter") sketch.finish();
    else pick(null);
  };
  drawPanel();
  return {
    element: el(
      "div.with-side.editor",
      { tabindex: -1, onkeydown },
      el("section.card.flush", sketch.element),
      el("div.stack.beside-map", card("Markings", panel, el("div.row.last", save, discard))),
    ),
    show: (camera, paths) => sketch.show(camera, paths),
  };
}
