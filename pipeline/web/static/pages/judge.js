// One item of the audit after another. Every answer has a key.

import { get, send } from "../lib/api.js";
import { el, fill, pageUrl } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { reporting } from "../lib/page.js";
import { card, empty, heading, note } from "../parts/blocks.js";
import { counter } from "../parts/counter.js";
import { keyButton } from "../parts/keys.js";
import { vehicle } from "../parts/vehicles.js";

const NO_PICTURES =
  "All that has thumbnails has been judged. A replay of sightings without thumbnails has nothing to show.";

/** `ask(item, answer)` draws the question, and calls `answer` with the verdict to send. */
const TASKS = {
  link: { title: "Is this one vehicle?", ask: askLink, none: NO_PICTURES },
  unlinked: { title: "Was this vehicle seen before?", ask: askUnlinked, none: NO_PICTURES },
  count: {
    title: "Count the vehicles",
    ask: counter,
    none: "Counting needs a whole minute of a recording that you haven't counted yet.",
  },
};

export default async function judgePage(page) {
  const task = Object.hasOwn(TASKS, page.parameters.task) ? page.parameters.task : "link";
  const { title, ask, none } = TASKS[task];
  const [holder, progress] = [card(null), el("span")];
  const back = el("button", { disabled: true, onclick: reporting(() => show(past.pop())) }, "Back");
  const past = [];

  async function show(item) {
    const answer = reporting(async (verdict) => {
      holder.inert = true;
      try {
        await send("POST", `audit/${task}`, {}, verdict);
        past.push(item);
        await show(await get(`audit/${task}`));
      } finally {
        holder.inert = false;
      }
    });
    const [question, { judged }] = await Promise.all([
      item ? ask(item, answer) : empty("Nothing is left to judge", none),
      get("audit"),
    ]);
    fill(holder, question);
    fill(progress, `${count(judged[task])} judged so far. Stop whenever you like.`);
    back.disabled = !past.length;
  }

  await show(await get(`audit/${task}`));
  return [heading(title, progress, back, el("a.button", { href: pageUrl("audit") }, "See the results")), holder];
}

function askLink({ sighting, earlier: [previous] }, answer) {
  const say = (same) => () => answer({ sighting: sighting.id, previous: previous.id, same });
  return [
    el("div.lineup", vehicle(previous), vehicle(sighting)),
    el(
      "div.row.answers",
      keyButton("The same", "y", say(true)),
      keyButton("Different", "n", say(false)),
      keyButton("Can't tell", "u", say(null)),
    ),
  ];
}

function askUnlinked({ sighting, earlier }, answer) {
  const say = (found) => () => answer({ sighting: sighting.id, found });
  const candidate = (each, place) => vehicle(each, null, keyButton("This one", `${place + 1}`, say(true)));
  return [
    el("div.lineup", vehicle(sighting)),
    el(
      "h2.centred",
      earlier.length
        ? "Is it one of these, from the cameras before?"
        : "No vehicle left for this camera at a fitting time.",
    ),
    el("div.lineup.candidates", earlier.map(candidate)),
    el(
      "div.row.answers",
      keyButton(earlier.length ? "None of these" : "Go on", "n", say(false)),
      earlier.length > 0 && keyButton("Can't tell", "u", say(null)),
    ),
    el("div.row.answers", note("Many vehicles do enter the site here, so none is often the right answer.")),
  ];
}
