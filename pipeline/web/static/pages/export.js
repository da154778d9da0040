// Tables for spreadsheets, maps and simulators, and the report for a client.

import { get, getAll } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { site } from "../lib/site.js";
import { card, downloadLink, heading } from "../parts/blocks.js";
import { cameraChoice, choice, classChoice, field, timeField } from "../parts/fields.js";

const EXPORTS = {
  counts: ["Counts", "By camera, line, direction and class, with coverage and the peak hour."],
  turns: ["Turning counts", "From arm to arm, at the cameras that have arms."],
  "peak-hours": ["Peak hours", "Each camera's busiest hour of each day."],
  "travel-times": [
    "Travel times",
    "Between every two cameras or lines: median, percentiles, reliability and sample size.",
  ],
  od: ["Origins and destinations", "Between cameras or zones, with the match rate. By default, for the whole time."],
  journeys: ["Journeys", "One row for each sighting, with its link's confidence and reasons."],
  sightings: ["Sightings", "Whole, with embeddings and thumbnails, as crosscam replay reads them."],
};
const FORMATS = {
  csv: "CSV",
  "csv-semicolon": "CSV with ;",
  json: "JSON",
  geojson: "GeoJSON",
  sumo: "SUMO",
  "ai-city": "AI City",
  jsonl: "JSON lines",
};
const FILTERS = ["from_s", "until_s", "interval_s", "camera", "class"];
const INTERVALS = [
  ["", "Default"],
  [60, "1 minute"],
  [300, "5 minutes"],
  [900, "15 minutes"],
  [3600, "1 hour"],
  [86400, "1 day"],
  [0, "The whole time"],
];

export default async function exportPage(page) {
  const [formats, cameras] = await Promise.all([get("exports"), getAll("cameras")]);
  const isOffered = (format) => format !== "geojson" || cameras.some((camera) => camera.latitude != null);
  const set = (name) => (value) => page.note({ [name]: value });
  const query = () => Object.fromEntries(FILTERS.map((name) => [name, page.parameters[name]]));
  const title = el("input", { value: "Traffic report", maxlength: 200 });

  function row([what, [name, words]]) {
    const link = (format) => downloadLink(FORMATS[format], `export/${what}`, () => ({ ...query(), format }), "button");
    return el(
      "div.wraps",
      el("span.grow", el("strong", name), el("small", words)),
      el("div.row", formats[what].filter(isOffered).map(link)),
    );
  }

  return [
    heading(
      "Export",
      `Left empty, a filter takes all. The default interval is 15 minutes. Times are in ${site.timezone}.`,
      timeField("From", page.number("from_s"), set("from_s")),
      timeField("Until", page.number("until_s"), set("until_s")),
      choice("Interval", INTERVALS, query().interval_s, set("interval_s")),
      cameraChoice(query().camera, set("camera")),
      classChoice(query().class, set("class")),
    ),
    card(
      "Report",
      el("p.muted", "One HTML file with charts, turning diagrams and the audit's results, to send to a client."),
      el(
        "div.controls",
        field("Title", title),
        downloadLink("Download the report", "report", () => ({ ...query(), title: title.value }), "button primary"),
      ),
    ),
    card("Tables", el("div.list", Object.entries(EXPORTS).map(row))),
  ];
}
