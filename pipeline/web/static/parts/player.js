// Plays a minute of a recording, as the pictures that /api/audit/footage sends.

import { lines } from "../lib/api.js";
import { el, fill, svg } from "../lib/dom.js";
import { reporting } from "../lib/page.js";
import { clock } from "../lib/time.js";
import { select } from "./fields.js";
import { keyButton } from "./keys.js";
import { drawMarking } from "./markings.js";

const TICK_MS = 40;
const SPEEDS = [0.5, 1, 2, 3].map((speed) => [speed, `${speed}×`]);

export function player(camera, fromS, lengthS, markings) {
  const [image, sheet] = [el("img", { alt: "" }), svg("svg.sheet")];
  const stage = el("div.stage", el("div.picture", image), sheet);
  const slider = el("input", { type: "range", "aria-label": "Time", max: lengthS, step: "any", value: 0 });
  const [label, reading] = [el("span", "Play"), el("span.number", "Loading")];
  const frames = [];
  let [loadedS, speed, timer, drawn] = [0, 1, null, null];

  function draw() {
    const frame = frames.findLast((each) => each.time_s <= slider.valueAsNumber) ?? frames[0];
    if (frame !== drawn && frame) image.src = `data:image/jpeg;base64,${frame.picture}`;
    drawn = frame;
    fill(reading, clock(fromS + slider.valueAsNumber));
  }

  function playOrPause() {
    if (!timer && slider.valueAsNumber >= lengthS) slider.value = 0;
    timer = timer ? clearInterval(timer) : setInterval(advance, TICK_MS);
    fill(label, timer ? "Pause" : "Play");
  }

  function advance() {
    if (!stage.isConnected || slider.valueAsNumber >= lengthS) return playOrPause();
    slider.value = Math.min(slider.valueAsNumber + (speed * TICK_MS) / 1000, loadedS);
    draw();
  }

  async function load() {
    let wasShown = false;
    for await (const frame of lines("audit/footage", { camera, from_s: fromS })) {
      if (wasShown && !stage.isConnected) return;
      wasShown = stage.isConnected;
      loadedS = frame.time_s;
      if (frames.push(frame) === 1) draw();
    }
    loadedS = lengthS;
  }

  const drawMarkings = (size) => markings.map((each) => drawMarking(each, size));
  new ResizeObserver(([{ contentRect }]) => fill(sheet, drawMarkings(contentRect))).observe(stage);
  slider.addEventListener("input", draw);
  reporting(load)();
  const speeds = select("Speed", SPEEDS, speed, (chosen) => (speed = Number(chosen)));
  return el("div.stack", stage, el("div.row", keyButton(label, "p", playOrPause), slider, reading, speeds));
}
