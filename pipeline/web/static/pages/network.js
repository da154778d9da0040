// The whole site at one moment: the map, the alerts, and the routes that are most delayed.

import { get, getAll } from "../lib/api.js";
import { el, fill, pageUrl } from "../lib/dom.js";
import { count, counted, duration } from "../lib/format.js";
import { reporting } from "../lib/page.js";
import { periodAround, shownTime } from "../lib/period.js";
import { site } from "../lib/site.js";
import { endMinute, minute, moment } from "../lib/time.js";
import { card, empty, figures, heading, note, routeName } from "../parts/blocks.js";
import { TONE_WORDS, byUrgency, delay, loadNetwork, routeUrl, toneOfRoute } from "../parts/delay.js";
import { preloadPictures, toneOfCamera } from "../parts/health.js";
import { networkMap } from "../parts/map.js";
import { timeline } from "../parts/timeline.js";
import { journeyUrl, strip } from "../parts/vehicles.js";

const LISTED_ROUTES = 6;
const PICTURED_CAMERAS = 12;

export default async function networkPage(page) {
  const map = networkMap({ wheelZooms: true });
  const [top, recent, side, laidOut] = [
    el("div.contents"),
    el("div.contents"),
    el("div.stack.beside-map"),
    el("span.push"),
  ];
  const waiting = empty("No cameras yet", "They appear here as soon as the run has seen something.");
  const time = timeline(page, reporting(update));
  map.element.append(waiting);

  async function update() {
    const atS = page.number("at");
    const period = { ...periodAround(shownTime(page) - 1), interval_s: 0, ...(atS && { until_s: atS }) };
    const [{ cameras, routes, by_position }, volumes, audit, alerts, journeys] = await Promise.all([
      loadNetwork(atS),
      getAll("volumes", period),
      get("audit"),
      atS == null ? getAll("alerts") : null,
      site.cameras.length <= PICTURED_CAMERAS ? get("journeys", { until_s: atS, limit: 10 }) : { items: [] },
    ]);
    if (cameras.length <= PICTURED_CAMERAS) await preloadPictures(cameras);
    if (atS !== page.number("at")) return;
    time.update();
    // Cameras' states and pictures are of the present alone.
    const then = (camera) => ({ ...camera, state: null, picture_s: site.state === "live" ? null : camera.picture_s });
    map.show({ cameras: atS == null ? cameras : cameras.map(then), routes, atS });
    waiting.hidden = cameras.length > 0;
    fill(laidOut, by_position ? "North is up" : "Laid out by travel time");
    fill(top, headlines(cameras, routes, volumes, period, audit));
    fill(recent, journeyCard(journeys.items));
    const slow = routes.filter((route) => route.slow).map((route) => ({ route }));
    fill(side, alertsCard(alerts ?? slow, routes, atS), routesCard(routes, atS));
  }

  await page.follow(update, time.isLongAgo);
  const keys = Object.entries(TONE_WORDS).map(([tone, words]) => el("span", el("i", { class: tone }), words));
  const bar = el("div.map-bar", time.element, el("div.legend", keys, laidOut));
  return [
    heading("Network", "Each route's median travel time in the last ten minutes, against its usual time."),
    top,
    el("div.with-side.fills", el("div.stack", el("section.card.flush.fills", map.element, bar), recent), side),
  ];
}

function headlines(cameras, routes, volumes, period, audit) {
  const watching = cameras.filter((camera) => camera.state === "watching").length;
  const seen = volumes.filter((each) => each.vehicles != null);
  const precision = audit.link_precision;
  return figures(
    ["Cameras", count(cameras.length), site.state === "live" ? `${count(watching)} watching now` : "recorded"],
    [
      "Sightings",
      count(seen.length ? seen.reduce((sum, each) => sum + each.vehicles, 0) : null),
      seen.length ? `${minute(period.from_s)} to ${endMinute(period.until_s)}, all cameras` : "none yet",
    ],
    ["Routes learned", count(routes.length), `${count(routes.filter((route) => route.slow).length)} slow`],
    [
      "Links that are right",
      precision ? `${Math.round(100 * precision.low)}–${Math.round(100 * precision.high)}%` : "Not audited",
      el(
        "a",
        { href: pageUrl("audit") },
        precision ? `from ${counted(precision.judged, "judgement")}` : "Judge a sample",
      ),
    ],
  );
}

function alertsCard(alerts, routes, atS) {
  const row = ({ camera, route }) =>
    camera
      ? entry(
          pageUrl("camera", { name: camera.name }),
          toneOfCamera(camera),
          `${camera.name} is ${camera.state}`,
          `Since ${moment(camera.since_s)}`,
        )
      : entry(
          routeUrl(route, atS),
          "bad",
          `${routeName(route)} is slow`,
          `${duration(route.median_s)}, and usually ${duration(route.usual.median_s)}`,
        );
  const calm = [
    routes.some((route) => route.usual) ? "No route is slow." : "No route has a usual time to compare with yet.",
    site.state === "live" && atS == null && " No camera is out of order.",
  ];
  const title = alerts.length ? `Alerts (${count(alerts.length)})` : "Alerts";
  return card(title, alerts.length ? el("div.list.scroll", alerts.map(row)) : el("p.muted", calm));
}

function routesCard(routes, atS) {
  const listed = routes
    .filter((route) => route.vehicles && !route.slow)
    .toSorted(byUrgency)
    .slice(0, LISTED_ROUTES);
  const row = (route) =>
    entry(
      routeUrl(route, atS),
      toneOfRoute(route),
      routeName(route),
      `${counted(route.vehicles, "vehicle")}${route.verified ? "" : ", unverified"}`,
      el(
        "span.number",
        el("strong", duration(route.median_s)),
        route.delay_s != null && el("small", delay(route.delay_s)),
      ),
    );
  const none = routes.length
    ? "No vehicle took a route in these ten minutes."
    : "A route is found once about fifteen vehicles have taken it.";
  return card(
    listed.some((route) => toneOfRoute(route) === "warn") ? "Delayed and busy routes" : "Busiest routes",
    listed.length ? el("div.list.scroll", listed.map(row)) : el("p.muted", none),
    routes.length > listed.length &&
      note(el("a", { href: pageUrl("routes", { at: atS }) }, `All ${counted(routes.length, "route")}`)),
  );
}

/** A small site's map leaves room for the longest of the latest journeys. */
function journeyCard(journeys) {
  const [longest] = journeys.toSorted((one, other) => other.stops.length - one.stops.length);
  if (!longest) return null;
  const words = el(
    "div.summary",
    el("h2", "A recent journey"),
    note(el("a", { href: pageUrl("journeys") }, "All journeys")),
  );
  return card(null, el("div.list", el("div.journey", words, strip(longest.stops, { urlOf: journeyUrl }))));
}

function entry(href, tone, title, detail, ...more) {
  return el("a", { href }, el("span.dot", { class: tone }), el("span.grow", title, el("small", detail)), more);
}
