// Plays a minute of a recording while the user counts its vehicles.

import { get, lines } from "../lib/api.js";
import { el, fill, svg } from "../lib/dom.js";
import { reporting } from "../lib/page.js";
import { clock, span } from "../lib/time.js";
import { note } from "./blocks.js";
import { choice, field } from "./fields.js";
import { keyButton } from "./keys.js";
import { drawMarking, fromApi } from "./markings.js";

export async function counter({ camera, line, from_s, until_s }, answer) {
  const markings = fromApi(await get("camera/markings", { name: camera }));
  const shown = markings.filter((each) => each.kind === "ignore" || (each.kind === "lines" && each.name === line));
  const film = player(camera, from_s, until_s, shown);
  const tally = el("input.tally", { type: "number", min: 0, value: 0, required: true });
  const say = (vehicles) => answer({ camera, line, from_s, vehicles });
  const done = el(
    "button.primary",
    { onclick: () => tally.reportValidity() && say(tally.valueAsNumber) },
    "That is my count",
  );
  const task = line ? `that crosses ${line}, either way` : "that drives out of the picture, or away into the distance";
  return el(
    "div.with-side",
    film,
    el(
      "div.stack",
      el("div", el("h2", camera), el("p.muted", span(from_s, until_s))),
      el(
        "p",
        `Count each vehicle ${task}. Leave out bicycles${shown.some((each) => each.kind === "ignore") ? ", and all that stays in a red area" : ""}.`,
      ),
      field("Vehicles", tally),
      el(
        "div.row",
        keyButton("One more", " ", () => tally.stepUp()),
        keyButton("One less", "Backspace", () => tally.stepDown()),
      ),
      el("div.row", done, el("button", { onclick: () => say(null) }, "Can't tell")),
      !line && note("A line is easier to count at. Draw one on the camera's page, and the audit uses it."),
    ),
  );
}

function player(camera, fromS, untilS, markings) {
  const frames = [];
  const [image, sheet, reading] = [el("img", { alt: "" }), svg("svg.sheet"), el("span.number", "Loading")];
  const slider = el("input", {
    type: "range",
    "aria-label": "Time",
    max: untilS - fromS,
    step: "any",
    value: 0,
    oninput: draw,
  });
  const label = el("span", "Play");
  const stage = el("div.stage", el("div.picture", image), sheet);
  let [speed, timer, drawn] = [1, null, null];

  function draw() {
    const frame = frames.findLast((each) => each.time_s <= slider.valueAsNumber) ?? frames[0];
    if (frame && frame !== drawn) image.src = `data:image/jpeg;base64,${(drawn = frame).picture}`;
    fill(reading, clock(fromS + slider.valueAsNumber));
  }

  function playOrPause() {
    timer = timer ? clearInterval(timer) : setInterval(advance, 40);
    fill(label, timer ? "Pause" : "Play");
  }

  /** It waits for frames that are still on their way. */
  function advance() {
    if (!stage.isConnected || slider.valueAsNumber >= untilS - fromS) return playOrPause();
    slider.value = Math.min(
      slider.valueAsNumber + 0.04 * speed,
      frames.whole ? Infinity : (frames.at(-1)?.time_s ?? 0),
    );
    draw();
  }

  async function load() {
    for await (const frame of lines("audit/footage", { camera, from_s: fromS })) {
      if (frames.push(frame) === 1) draw();
      if (frames.length > 30 && !stage.isConnected) return;
    }
    frames.whole = true;
  }

  reporting(load)();
  new ResizeObserver(([{ contentRect }]) =>
    fill(
      sheet,
      markings.map((each) => drawMarking(each, contentRect)),
    ),
  ).observe(stage);
  const speeds = choice(
    "Speed",
    [0.5, 1, 2, 3].map((each) => [each, `${each}×`]),
    speed,
    (each) => (speed = Number(each)),
  );
  return el(
    "div.stack",
    stage,
    el("div.row", keyButton(label, "p", playOrPause), slider, reading, speeds.querySelector("select")),
  );
}
