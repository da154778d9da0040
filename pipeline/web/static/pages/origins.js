// The origin-destination table, and the zones that it goes by.

import { get, send } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { count, counted, percent } from "../lib/format.js";
import { reporting, toast } from "../lib/page.js";
import { periodAround, shownTime } from "../lib/period.js";
import { site } from "../lib/site.js";
import { span } from "../lib/time.js";
import { card, downloadLink, empty, heading, note } from "../parts/blocks.js";
import { choice, classChoice, field, timeField } from "../parts/fields.js";
import { matrix } from "../parts/matrix.js";

export default async function originsPage(page) {
  const { origin, class: vehicleClass, corrected } = page.parameters;
  const zones = await get("zones");
  const zoneOf = new Map(Object.entries(zones).flatMap(([zone, cameras]) => cameras.map((camera) => [camera, zone])));
  const places = [...new Set(site.cameras.map((camera) => zoneOf.get(camera) ?? camera))];
  const asked = () => {
    const day = periodAround(page.number("from") ?? page.number("until") ?? shownTime(page));
    return {
      from_s: page.number("from") ?? day.from_s,
      until_s: page.number("until") ?? day.until_s,
      interval_s: 0,
      class: vehicleClass,
    };
  };

  async function draw() {
    const query = asked();
    if (query.from_s >= query.until_s) return empty("That ends before it begins", "Give an Until that is after From.");
    const table = await get("od/matrix", { ...query, origin, corrected });
    if (!table.vehicles) return empty("No journeys", `None began on ${span(query.from_s, query.until_s)}.`);
    const rows = table.origins.map((each) => ({ ...each, margins: [count(each.total), percent(each.match_rate)] }));
    const listed = rows.flatMap((row) => row.vehicles).reduce((sum, each) => sum + each);
    return [
      el("h2", `${counted(table.vehicles, "journey")}, ${span(query.from_s, query.until_s)}`),
      matrix("From \\ to", table.destinations, ["All", "Match rate"], rows, [...table.arrivals, table.vehicles]),
      listed < table.vehicles &&
        note(
          `These are the busiest places, with ${count(listed)} of the journeys. Choose an origin, or group the cameras in zones.`,
        ),
      table.least_coverage != null &&
        table.least_coverage < 0.95 &&
        note(`Some cameras were watched for as little as ${percent(table.least_coverage)} of this time.`),
      note(bias(table, corrected !== "false")),
      note(
        "The match rate is the share of an origin's sightings that were linked at all. ",
        downloadLink("Download the whole table as CSV.", "export/od", () => query),
      ),
    ];
  }

  return [
    heading(
      "Origins and destinations",
      "Where each journey was first seen, and where last.",
      timeField("From", asked().from_s, (from) => page.change({ from })),
      timeField("Until", asked().until_s, (until) => page.change({ until })),
      choice("Origin", [["", "All"], ...places], origin, (name) => page.change({ origin: name })),
      choice(
        "Journeys",
        [
          ["", "Corrected"],
          ["false", "As found"],
        ],
        corrected,
        (way) => page.change({ corrected: way }),
      ),
      classChoice(vehicleClass, (name) => page.change({ class: name })),
    ),
    card(null, await page.live(draw)),
    site.cameras.length > 0 && zonesCard(page, zoneOf),
  ];
}

function bias(table, corrected) {
  const effect = corrected
    ? "The table is corrected for that, though not for vehicles that a camera missed. Each figure is rounded by itself."
    : "So long journeys are undercounted here, and short ones overcounted.";
  return `A missed link cuts a journey in two, and the links' own confidence suggests that ${percent(table.broken_share, 1)} were missed. ${effect}`;
}

function zonesCard(page, zoneOf) {
  const inputs = new Map(
    site.cameras.map((camera) => [
      camera,
      el("input", { value: zoneOf.get(camera), maxlength: 200, placeholder: "No zone" }),
    ]),
  );

  async function save() {
    const zoned = [...inputs.keys()].filter((camera) => inputs.get(camera).value.trim());
    await send(
      "PUT",
      "zones",
      {},
      Object.groupBy(zoned, (camera) => inputs.get(camera).value.trim()),
    );
    toast("The zones are saved.");
    page.change({ origin: null, saved: Date.now() });
  }

  return card(
    null,
    el(
      "details",
      el("summary", el("strong", "Zones"), el("span.muted", " Cameras that have the same zone count as one place.")),
      el(
        "div.zones",
        [...inputs].map(([camera, input]) => field(camera, input)),
      ),
      el("button.primary", { onclick: reporting(save) }, "Save the zones"),
    ),
  );
}
