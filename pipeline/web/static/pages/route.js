// The travel time between two cameras or lines, through one day.

import { get, getAll } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { count, duration, percent } from "../lib/format.js";
import { periodAround, shownTime } from "../lib/period.js";
import { site } from "../lib/site.js";
import { span } from "../lib/time.js";
import { badge, card, downloadLink, empty, figures, heading, iconButton, note, routeName } from "../parts/blocks.js";
import { chart } from "../parts/chart.js";
import { CLOCKS_NOTE } from "../parts/delay.js";
import { choice, classChoice, dayField } from "../parts/fields.js";

export default async function routePage(page) {
  const { source, target, class: vehicleClass, ways } = page.parameters;
  const lines = new Map(Object.entries(await get("lines")));
  const places = site.cameras.flatMap((camera) => [
    camera,
    ...(lines.get(camera) ?? []).map((line) => `${camera}/${line}`),
  ]);
  const betweenCameras = [source, target].every((place) => site.cameras.includes(place));

  async function draw() {
    const period = periodAround(shownTime(page) - 1);
    const query = { ...period, source, target, class: vehicleClass, direct: ways === "direct" };
    const [intervals, [whole], usual] = await Promise.all([
      getAll("travel-times", query),
      getAll("travel-times", { ...query, interval_s: 0 }),
      betweenCameras ? getAll("usual-times", { from_s: period.from_s, until_s: period.until_s, source, target }) : [],
    ]);
    if (!whole)
      return card(
        null,
        empty(
          "No vehicle went this way",
          `None was followed from ${source} to ${target} on ${span(period.from_s, period.until_s)}.`,
        ),
      );
    const points = intervals.map((interval) => withClocksOf(whole, interval));
    const download = downloadLink("Download these as CSV.", "export/travel-times", () => query);
    return [
      headlines(whole),
      card(
        `Travel time, ${span(period.from_s, period.until_s)}`,
        timesChart(points, usual, period),
        chart({
          points,
          period,
          details,
          height: 110,
          marks: [{ kind: "bars", style: "near", label: "Sample size", high: (point) => point.vehicles }],
        }),
        note(`A vehicle counts when it arrives. Those that stopped on the way are left out. ${CLOCKS_NOTE} `, download),
      ),
    ];
  }

  return [
    heading(
      routeName({ source, target }),
      "Travel time through the day",
      choice("From", places, source, (place) => page.change({ source: place })),
      iconButton("flip", "The other way", () => page.change({ source: target, target: source })),
      choice("To", places, target, (place) => page.change({ target: place })),
      betweenCameras &&
        choice(
          "Way",
          [
            ["", "Any"],
            ["direct", "No camera between"],
          ],
          ways,
          (way) => page.change({ ways: way }),
        ),
      classChoice(vehicleClass, (name) => page.change({ class: name })),
      dayField(shownTime(page) - 1, (at) => page.change({ at: at + 1 })),
    ),
    await page.live(draw),
  ];
}

/** Only an interval with enough vehicles is corrected for the clocks. A chart must treat all alike, or it would jump. */
function withClocksOf(whole, interval) {
  const shiftS = (interval.clock_error_s ?? 0) - (whole.clock_error_s ?? 0);
  return {
    ...interval,
    ...Object.fromEntries(["median_s", "p85_s", "p95_s"].map((name) => [name, interval[name] + shiftS])),
  };
}

function headlines(whole) {
  return figures(
    ["Median", duration(whole.median_s), whole.verified ? badge("Verified", "good") : badge("Unverified")],
    ["85th percentile", duration(whole.p85_s), `95th: ${duration(whole.p95_s)}`],
    ["Reliability", whole.reliability?.toFixed(2) ?? count(null), "95th percentile over median"],
    ["Sample size", count(whole.vehicles), `${count(whole.stopped)} more stopped on the way`],
  );
}

function timesChart(points, usual, period) {
  const usualAt = (point) => usual.find((hour) => hour.from_s <= point.from_s && point.from_s < hour.until_s)?.median_s;
  const marks = [
    {
      kind: "band",
      style: "far",
      label: "Up to the 95th percentile",
      low: (point) => point.p85_s,
      high: (point) => point.p95_s,
    },
    {
      kind: "band",
      style: "near",
      label: "Up to the 85th",
      low: (point) => point.median_s,
      high: (point) => point.p85_s,
    },
    usual.length > 0 && { kind: "line", style: "usual", label: "Usual", high: usualAt },
    { kind: "line", style: "main", label: "Median", high: (point) => point.median_s },
  ];
  return chart({
    points,
    period,
    details,
    height: 300,
    marks: marks.filter(Boolean),
    format: (seconds) => `${count(seconds)} s`,
  });
}

function details(point) {
  return [
    ["Median", `${duration(point.median_s)}${point.verified ? "" : ", unverified"}`],
    ["85th percentile", duration(point.p85_s)],
    ["95th percentile", duration(point.p95_s)],
    ["Vehicles", count(point.vehicles)],
    ["Coverage", point.coverage == null ? "unknown" : percent(point.coverage)],
  ];
}
