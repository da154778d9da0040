// Asks the user to count the vehicles of a minute of a recording.

import { get } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { span } from "../lib/time.js";
import { note } from "./blocks.js";
import { field } from "./fields.js";
import { keyButton } from "./keys.js";
import { fromApi } from "./markings.js";
import { player } from "./player.js";

export async function counter({ camera, line, from_s, until_s }, answer) {
  const markings = fromApi(await get("camera/markings", { name: camera }));
  const ignored = markings.filter((each) => each.kind === "ignore");
  const counted = markings.filter((each) => each.kind === "lines" && each.name === line);
  const tally = el("input.tally", { type: "number", min: 0, value: 0, required: true });
  const say = (vehicles) => answer({ camera, line, from_s, vehicles });
  const finish = () => tally.reportValidity() && say(tally.valueAsNumber);
  const which = line ? `that crosses ${line}, either way` : "that drives out of the picture, or away into the distance";
  const leftOut = ignored.length ? "bicycles, and all that stays in a red area" : "bicycles";
  return el(
    "div.with-side",
    player(camera, from_s, until_s - from_s, [...ignored, ...counted]),
    el(
      "div.stack",
      el("div", el("h2", camera), el("p.muted", span(from_s, until_s))),
      el("p", `Count each vehicle ${which}. Leave out ${leftOut}.`),
      field("Vehicles", tally),
      el(
        "div.row",
        keyButton("One more", " ", () => tally.stepUp()),
        keyButton("One less", "Backspace", () => tally.stepDown()),
      ),
      el(
        "div.row",
        el("button.primary", { onclick: finish }, "That is my count"),
        el("button", { onclick: () => say(null) }, "Can't tell"),
      ),
      !line && note("A line is easier to count at. Draw one on the camera's page, and the audit uses it."),
    ),
  );
}
