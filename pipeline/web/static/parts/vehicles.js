// Thumbnails, and journeys as strips of them.

import { el, pageUrl } from "../lib/dom.js";
import { duration, percent, signed } from "../lib/format.js";
import { clock, moment } from "../lib/time.js";
import { icon } from "./icons.js";

const REASONS = {
  looks: "How alike the two look, given their views",
  timing: "How well the travel time fits, among all the vehicles that could have come",
  direction: "How usual this route is from that exit",
  path: "How well each fits the rest of the other's path",
};
const LONGEST_BAR_NATS = 8;
const SURE = 0.9;

export function thumbnailUrl(sighting) {
  return sighting.thumbnail && `data:image/jpeg;base64,${sighting.thumbnail}`;
}

export function thumbnail(sighting) {
  const alt = `${sighting.vehicle_class ?? "vehicle"} at ${sighting.camera}`;
  if (!sighting.thumbnail) return el("span.thumbnail.none", { title: "No thumbnail is stored" }, icon("vehicle"));
  return el("img.thumbnail", { src: thumbnailUrl(sighting), alt });
}

/** A thumbnail with its camera and time. With an address it is a link. */
export function vehicle(sighting, href = null, ...more) {
  return el(
    href ? "a.vehicle" : "div.vehicle",
    { href, title: `${sighting.camera}, ${moment(sighting.end_s)}` },
    thumbnail(sighting),
    el("strong", sighting.camera),
    el("span.muted", clock(sighting.end_s)),
    more,
  );
}

export const journeyUrl = (sighting) => pageUrl("journey", { sighting: sighting.id });
export const searchUrl = (sighting) => (sighting.searchable ? pageUrl("search", { sighting: sighting.id }) : null);

/** `urlOf` gives each stop's address, and `marked` is the id of one to point out. */
export function strip(stops, { urlOf = () => null, withReasons = false, marked = null } = {}) {
  const parts = stops.map(({ sighting, link }, place) => {
    const stop = vehicle(sighting, urlOf(sighting));
    stop.classList.toggle("marked", sighting.id === marked);
    return [place > 0 && hop(link, sighting.end_s - stops[place - 1].sighting.end_s, withReasons), stop];
  });
  return el("div.strip.scroll", { class: withReasons && "large" }, parts);
}

function hop(link, seconds, withReasons) {
  return el(
    "div.hop",
    { class: link.confidence < SURE && "doubtful" },
    el("span.confidence", { title: "Confidence" }, link.confidence > 0.995 ? ">99%" : percent(link.confidence)),
    el("span.arrow"),
    el("span.muted", duration(seconds)),
    withReasons &&
      el(
        "div.reasons",
        Object.keys(REASONS).map((name) => reason(name, link[name])),
      ),
  );
}

function reason(name, nats) {
  const width = `${50 * Math.min(Math.abs(nats) / LONGEST_BAR_NATS, 1)}%`;
  const bar = el("span.bar", el("i", { class: nats < 0 && "against", style: { width } }));
  return el("div", { title: REASONS[name] }, el("span", name), bar, el("span.number", signed(nats)));
}
