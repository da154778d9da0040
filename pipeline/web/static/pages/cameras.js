// Every camera, with its picture, its health and its traffic.

import { getAll } from "../lib/api.js";
import { el, fill, pageUrl, svg } from "../lib/dom.js";
import { byName, count, counted } from "../lib/format.js";
import { reporting } from "../lib/page.js";
import { periodAround, shownTime } from "../lib/period.js";
import { span } from "../lib/time.js";
import { card, empty, heading } from "../parts/blocks.js";
import { filterField } from "../parts/fields.js";
import { picture, preloadPictures, stateBadge, toneOfCamera } from "../parts/health.js";

const TILES_AT_ONCE = 36;
const FEW_TILES = 6;

export default async function camerasPage(page) {
  const [holder, subtitle] = [el("div.contents"), el("span")];
  let [filter, most, asked] = ["", TILES_AT_ONCE, 0];

  async function update() {
    const [turn, period] = [++asked, periodAround(shownTime(page))];
    const cameras = await getAll("cameras");
    const ailing = (camera) => ["warn", "bad"].includes(toneOfCamera(camera));
    const matching = cameras.filter((camera) => camera.name.toLowerCase().includes(filter));
    const shown = matching
      .toSorted((one, other) => ailing(other) - ailing(one) || byName(one.name, other.name))
      .slice(0, most);
    const [volumes] = await Promise.all([volumesOf(shown, period), holder.hasChildNodes() && preloadPictures(shown)]);
    if (turn !== asked) return;
    const pictured = cameras.some((camera) => camera.picture_s != null);
    const tiles = shown.map((camera) => tile(camera, volumes.get(camera.name) ?? [], pictured));
    const showMore = reporting(() => ((most *= 3), update()));
    fill(
      subtitle,
      `${counted(cameras.length, "camera")}, with their vehicles on ${span(period.from_s, period.until_s)}`,
    );
    fill(
      holder,
      shown.length
        ? el("div.tiles", { class: cameras.length <= FEW_TILES && "few" }, tiles)
        : card(null, none(cameras)),
      matching.length > most && el("button.more", { onclick: showMore }, `Show more of the ${count(matching.length)}`),
    );
  }

  await page.follow(update);
  return [heading("Cameras", subtitle, filterField(reporting((text) => ((filter = text), update())))), holder];
}

function none(cameras) {
  return cameras.length
    ? empty("No camera has such a name", "Try a shorter filter.")
    : empty("No cameras yet", "They appear here as soon as the run has seen something.");
}

async function volumesOf(cameras, period) {
  const camera = cameras.length <= TILES_AT_ONCE ? cameras.map((each) => each.name) : null;
  return Map.groupBy(cameras.length ? await getAll("volumes", { ...period, camera }) : [], (each) => each.camera);
}

function tile(camera, volumes, pictured) {
  const known = volumes.filter((each) => each.vehicles != null);
  const total = known.length
    ? counted(
        known.reduce((sum, each) => sum + each.vehicles, 0),
        "vehicle",
      )
    : "No counts";
  return el(
    "a.card.flush.tile",
    { href: pageUrl("camera", { name: camera.name }) },
    pictured && picture(camera),
    el(
      "div.caption",
      el("div.row.apart", el("strong", camera.name), stateBadge(camera), el("span.muted", total)),
      spark(volumes),
    ),
  );
}

function spark(volumes) {
  const most = Math.max(1, ...volumes.map((each) => each.vehicles));
  const bars = volumes.map((each, place) => `M${place + 0.1} 1h0.8v${-each.vehicles / most}h-0.8z`);
  const viewBox = `0 0 ${Math.max(volumes.length, 24)} 1`;
  return svg(
    "svg.spark",
    { viewBox, preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("path", { d: bars.join("") }),
  );
}
