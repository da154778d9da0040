// The latest journeys, or those up to a time.

import { get } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { capitalised, counted, duration } from "../lib/format.js";
import { reporting } from "../lib/page.js";
import { moment } from "../lib/time.js";
import { card, empty, heading } from "../parts/blocks.js";
import { cameraChoice, choice, timeField } from "../parts/fields.js";
import { journeyUrl, strip } from "../parts/vehicles.js";

export default async function journeysPage(page) {
  const { camera, stops = 2 } = page.parameters;
  const query = { camera, until_s: page.number("until"), least_stops: stops };
  const list = el("div.list");
  let cursor = null;
  const more = el("button.more", { onclick: reporting(addPage) }, "Earlier journeys");
  const none = empty(
    "No journeys here",
    "A route is found once about fifteen vehicles have taken it. Links follow from then on.",
  );

  async function addPage() {
    const found = await get("journeys", { ...query, cursor });
    list.append(...found.items.map(row));
    cursor = found.next;
    more.hidden = !cursor;
    none.hidden = list.hasChildNodes();
  }

  // A list that moved while it was being read would be no use, so it follows the store only while it is empty.
  await page.follow(() => list.hasChildNodes() || ((cursor = null), addPage()));
  return [
    heading(
      "Journeys",
      "One vehicle each, from camera to camera. The latest come first.",
      cameraChoice(camera, (name) => page.change({ camera: name })),
      choice(
        "At least",
        [2, 3, 4, 6, 10].map((each) => [each, `${each} cameras`]),
        stops,
        (each) => page.change({ stops: each }),
      ),
      timeField("Until", query.until_s, (until) => page.change({ until })),
    ),
    card(null, list, none, more),
  ];
}

function row({ stops }) {
  const [first, last] = [stops[0].sighting, stops.at(-1).sighting];
  const summary = el(
    "a.summary",
    { href: journeyUrl(last) },
    el("strong", `${capitalised(first.vehicle_class ?? "vehicle")}, ${counted(stops.length, "sighting")}`),
    el("small", `in ${duration(last.end_s - first.end_s)}`),
    el("small", moment(first.end_s)),
  );
  return el("div.journey", summary, strip(stops, { urlOf: journeyUrl }));
}
