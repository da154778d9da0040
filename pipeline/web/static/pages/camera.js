// One camera: its picture and markings, its counts through a day, and its latest vehicles.

import { get, getAll } from "../lib/api.js";
import { el, fill, pageUrl } from "../lib/dom.js";
import { count, percent } from "../lib/format.js";
import { periodAround, shownTime } from "../lib/period.js";
import { site } from "../lib/site.js";
import { minute, moment, span } from "../lib/time.js";
import { card, downloadLink, empty, heading, note } from "../parts/blocks.js";
import { chart } from "../parts/chart.js";
import { markingsEditor } from "../parts/editor.js";
import { dayField } from "../parts/fields.js";
import { preloadPictures, stateBadge } from "../parts/health.js";
import { crossTable } from "../parts/matrix.js";
import { journeyUrl, vehicle } from "../parts/vehicles.js";

const PATHS_SHOWN = 120;
const VEHICLES_SHOWN = 20;
const WHOLE_COVERAGE = 0.95;

export default async function cameraPage(page) {
  const { name } = page.parameters;
  const editor = markingsEditor(name, await get("camera/markings", { name }));
  const subtitle = el("span.row");

  async function draw() {
    const period = periodAround(shownTime(page));
    const [query, whole] = [period, { ...period, interval_s: 0 }].map((each) => ({ ...each, camera: name }));
    const { recounting } = await get("site");
    const [camera, { items: latest }, volumes, [peak], counts, turns] = await Promise.all([
      get("camera", { name }),
      get("sightings", { camera: name, until_s: period.until_s, limit: PATHS_SHOWN }),
      getAll("volumes", query),
      getAll("peak-hours", query),
      recounting ? [] : getAll("counts", whole),
      recounting ? [] : getAll("turns", { ...whole, by_class: false }),
    ]);
    await preloadPictures([camera]);
    editor.show(camera, latest.map((sighting) => sighting.path).filter(Boolean));
    fill(subtitle, stateBadge(camera), describe(camera));
    return [
      card(
        `Sightings, ${span(period.from_s, period.until_s)}`,
        volumesChart(volumes, period, peak),
        counts.some((each) => each.line) &&
          note("These are of the whole picture. The counts below are across the lines, which is more exact."),
      ),
      recounting &&
        card(null, empty("Counting again", "The markings have changed. The counts follow when that is done.")),
      counts.length > 0 &&
        el("div.columns.wide", countsCard(counts, query), turns.length > 0 && turnsCard(turns, query)),
      latest.length > 0 && latestCard(name, latest),
    ];
  }

  const content = await page.live(draw);
  return [
    heading(
      name,
      subtitle,
      dayField(shownTime(page), (at) => page.change({ at })),
    ),
    editor.element,
    content,
  ];
}

function describe(camera) {
  const trouble =
    camera.state && camera.state !== "watching" && `Since ${moment(camera.since_s)}. ${camera.detail ?? ""}`;
  return (
    trouble || (camera.picture_s == null ? "No picture is stored" : `The picture is from ${moment(camera.picture_s)}`)
  );
}

function volumesChart(volumes, period, peak) {
  if (volumes.every((each) => each.vehicles == null)) {
    return empty(
      "No counts",
      site.state === "provisional" ? "They come as the run goes on." : "The camera wasn't watched at this time.",
    );
  }
  const isPartial = (point) => point.coverage != null && point.coverage < WHOLE_COVERAGE;
  const most = Math.max(1, ...volumes.map((each) => each.vehicles));
  const bars = (style, label, high) => ({ kind: "bars", style, label, high });
  const marks = [
    bars("main", `Sightings in ${period.interval_s / 60} min`, (point) => (isPartial(point) ? null : point.vehicles)),
    bars("near", "Only partly watched", (point) => (isPartial(point) ? point.vehicles : null)),
    bars("absent", "Not watched", (point) => (point.vehicles == null && point.from_s < Date.now() / 1000 ? most : null)),
  ].filter((mark) => volumes.some((point) => mark.high(point) != null));
  const details = (point) => [
    ["Sightings", point.vehicles == null ? "not watched" : count(point.vehicles)],
    ["Coverage", point.coverage == null ? "unknown" : percent(point.coverage)],
  ];
  return [
    chart({ points: volumes, period, marks, details, height: 190 }),
    peak &&
      note(
        `The peak hour is ${minute(peak.from_s)} to ${minute(peak.until_s)}, with ${count(peak.vehicles)} vehicles and a peak hour factor of ${peak.peak_hour_factor.toFixed(2)}.`,
      ),
  ];
}

function countsCard(counts, query) {
  const way = (each) => (each.line ? `${each.line}: ${each.direction}` : each.direction);
  const through = counts.some((each) => each.line) ? "" : "With no line drawn, directions are through the picture. ";
  return card(
    "Counts by direction and class",
    crossTable("Direction", counts, way, (each) => each.vehicle_class),
    note(
      through,
      downloadLink("Download as CSV.", "export/counts", () => query),
    ),
  );
}

function turnsCard(turns, query) {
  return card(
    "Turning counts",
    crossTable(
      "From \\ to",
      turns,
      (each) => each.from_arm,
      (each) => each.to_arm,
    ),
    note(
      "From an arm to itself is a U-turn. ",
      downloadLink("Download as CSV.", "export/turns", () => query),
    ),
  );
}

function latestCard(name, latest) {
  return card(
    "Latest vehicles",
    el(
      "div.gallery",
      latest.slice(0, VEHICLES_SHOWN).map((sighting) => vehicle(sighting, journeyUrl(sighting))),
    ),
    note(el("a", { href: pageUrl("journeys", { camera: name }) }, "Journeys past this camera")),
  );
}
