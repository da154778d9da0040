// The network as a map: cameras, the routes between them, and on top of those one journey.

import { el, fill, pageUrl, svg } from "../lib/dom.js";
import { duration } from "../lib/format.js";
import { pictureUrl, toneOfCamera } from "./health.js";
import { byUrgency, describeRoute, routeUrl, toneOfRoute } from "./delay.js";
import { thumbnailUrl } from "./vehicles.js";
import { Viewport } from "./viewport.js";

/** The server sets neighbours about one unit apart, so the scale is their distance in pixels. */
const NAMES_FROM_PX = 34;
const PICTURES_FROM_PX = 170;
const MOST_FITTED_PX = 320;
const TIMES_FROM_PX = 80;
const SMALL_SITE = 8;
const MINOR_SHARE = 0.03;
const LEAST_WIDTHS_PX = { warn: 3, bad: 5 };

/** The result has `element`, and `show({cameras, routes, stops})`, which changes whichever are given. */
export function networkMap({ wheelZooms = false } = {}) {
  const canvas = svg("svg", { role: "img", "aria-label": "Map of the cameras and their routes" });
  const shown = { cameras: [], routes: [], stops: [], atS: null };
  const view = new Viewport(canvas, () => fill(canvas, drawing(view, shown)), wheelZooms);
  return {
    element: el("div.map", canvas, view.buttons),
    show(changes) {
      Object.assign(shown, changes);
      if (changes.stops) view.reset();
      view.redraw();
    },
  };
}

function drawing(view, { cameras, routes, stops, atS }) {
  const visited = new Set(stops.map((stop) => stop.sighting.camera));
  const pictured = !stops.length && cameras.some((camera) => camera.picture_s != null);
  const fitted = visited.size ? cameras.filter((camera) => visited.has(camera.name)) : cameras;
  view.fit(fitted, stops.length ? 64 : 48, stops.length ? 110 : 48, MOST_FITTED_PX);
  if (pictured && view.scale > PICTURES_FROM_PX) view.fit(fitted, 0.42 * view.scale, 0.7 * view.scale, MOST_FITTED_PX);
  const places = new Map(cameras.map((camera) => [camera.name, view.onScreen(camera)]));
  const inView = cameras.filter((camera) => view.shows(places.get(camera.name), 200));
  const labels = new Labels();
  const first = (camera) => visited.has(camera.name) || ["bad", "warn"].includes(toneOfCamera(camera));
  const nodes = inView
    .toSorted((one, other) => first(other) - first(one))
    .map((camera) => {
      const at = places.get(camera.name);
      const named =
        (first(camera) || view.scale > (stops.length ? TIMES_FROM_PX : NAMES_FROM_PX)) &&
        labels.claim(at.x, at.y + 20, camera.name);
      return node(camera, at, view.scale, named, pictured && view.scale > PICTURES_FROM_PX);
    });
  return [
    stops.length ? backdrop(routes, places) : roads(routes, places, view, labels, atS),
    stops.slice(1).map((stop, place) =>
      trail(
        stop,
        [stops[place], stop].map((each) => places.get(each.sighting.camera)),
      ),
    ),
    nodes,
    pins(stops, places, view.scale),
  ];
}

/** Gives each label its room, unless another has it. */
class Labels {
  #taken = [];

  claim(x, y, words) {
    const half = 3.5 * Math.min(words.length, 24) + 3;
    const free = this.#taken.every((other) => Math.abs(other.y - y) > 14 || Math.abs(other.x - x) > other.half + half);
    if (free) this.#taken.push({ x, y, half });
    return free;
  }
}

/** Behind a journey, all the routes are one faint line. */
function backdrop(routes, places) {
  const ends = routes.map((route) => [places.get(route.source), places.get(route.target)]);
  const curves = ends.filter(([from, to]) => from && to).map(([from, to]) => bowed(from, to).path);
  return svg("path.backdrop", { d: curves.join("") });
}

function roads(routes, places, view, labels, atS) {
  const busiest = Math.max(1e-9, ...routes.map((route) => route.traffic));
  const drawn = routes
    .filter((route) => places.has(route.source) && places.has(route.target))
    .filter((route) => places.size <= SMALL_SITE || route.traffic > MINOR_SHARE * busiest || route.slow)
    .toSorted(byUrgency);
  const road = (route) => {
    const bend = bowed(places.get(route.source), places.get(route.target));
    const byTraffic = Math.min(Math.max(view.scale / 90, 0.55), 1.4) * (1.5 + 4 * Math.sqrt(route.traffic / busiest));
    const width = Math.max(byTraffic, LEAST_WIDTHS_PX[toneOfRoute(route)] ?? 0);
    const words = duration(route.median_s);
    const timed = route.median_s != null && view.scale > (route.slow ? NAMES_FROM_PX : TIMES_FROM_PX);
    const beside = bend.beside(width + 8, 3.3 * words.length);
    return svg(
      "a.road",
      { href: routeUrl(route, atS), class: toneOfRoute(route) },
      svg("title", describeRoute(route)),
      svg("path.reach", { d: bend.path }),
      svg("path", { d: bend.path, "stroke-width": width }),
      bend.length > 26 && arrowhead(bend, width),
      timed && labels.claim(beside.x, beside.y, words) && svg("text", beside, words),
    );
  };
  return drawn.map(road).reverse();
}

/** A curve that bows to its right, so that the two ways of a road part. */
function bowed(from, to) {
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  const along = length ? { x: (to.x - from.x) / length, y: (to.y - from.y) / length } : { x: 1, y: 0 };
  const bow = length ? 3 + 0.07 * length : 30;
  const aside = (px) => ({ x: (from.x + to.x) / 2 - along.y * px, y: (from.y + to.y) / 2 + along.x * px });
  const control = aside(2 * bow);
  const curve = length ? `Q${control.x} ${control.y} ${to.x} ${to.y}` : "c-36 40 36 40 0 0";
  return {
    path: `M${from.x} ${from.y}${curve}`,
    length,
    middle: aside(bow),
    degrees: (Math.atan2(along.y, along.x) * 180) / Math.PI,
    beside: (gapPx, halfWidthPx) => aside(bow + gapPx + Math.abs(along.y) * halfWidthPx + 4),
  };
}

function arrowhead({ middle, degrees }, width) {
  const transform = `translate(${middle.x} ${middle.y}) rotate(${degrees}) scale(${2 + 0.85 * width})`;
  return svg("polygon", { points: "1,0 -0.8,1 -0.4,0 -0.8,-1", transform });
}

function node(camera, at, scale, named, withPicture) {
  const width = Math.min(0.78 * scale, 280);
  const box = { x: -width / 2, y: -0.5625 * width - 24 - 0.12 * scale, width, height: 0.5625 * width };
  return svg(
    "a.node",
    {
      href: pageUrl("camera", { name: camera.name }),
      class: toneOfCamera(camera),
      transform: `translate(${at.x} ${at.y})`,
    },
    svg("title", [camera.name, camera.state].filter(Boolean).join(": ")),
    withPicture && camera.picture_s != null && framed(pictureUrl(camera), box),
    svg("circle", { r: Math.min(Math.max(scale / 12, 3.5), 8) }),
    named &&
      svg(
        "text",
        { y: 20 + Math.min(scale / 50, 4) },
        camera.name.length > 24 ? `${camera.name.slice(0, 23)}…` : camera.name,
      ),
  );
}

function framed(href, { x, y, width, height }) {
  return [
    svg("line.stem", { y2: y + height }),
    svg("rect.frame", { x: x - 3, y: y - 3, width: width + 6, height: height + 6, rx: 6 }),
    svg("image", { href, x, y, width, height, preserveAspectRatio: "xMidYMid slice" }),
  ];
}

function trail({ link }, [from, to]) {
  if (!from || !to) return null;
  const bend = bowed(from, to);
  return svg(
    "g.road.trail",
    svg("path", { d: bend.path, "stroke-width": 2 + 2 * link.confidence }),
    arrowhead(bend, 5),
  );
}

/** The journey's two ends come first, and then each stop that there is room for. */
function pins(stops, places, scale) {
  const size = Math.min(Math.max(scale / 90, 0.65), 1.25);
  const numbered = stops.map(({ sighting }, place) => ({
    sighting,
    number: place + 1,
    at: places.get(sighting.camera),
  }));
  const kept = [];
  for (const each of [numbered[0], numbered.at(-1), ...numbered].filter((each) => each?.at)) {
    const roomPx = each.sighting.thumbnail ? 76 * size : 20;
    if (kept.every(({ at }) => Math.max(Math.abs(at.x - each.at.x), Math.abs(at.y - each.at.y)) > roomPx))
      kept.push(each);
  }
  return kept.map((each) => pin(each, each.sighting.thumbnail ? size : 1));
}

function pin({ sighting, number, at }, size) {
  const corner = sighting.thumbnail ? { cx: -32, cy: -66 } : { cx: 0, cy: 0 };
  return svg(
    "g.pin",
    { transform: `translate(${at.x} ${at.y}) scale(${size})` },
    sighting.thumbnail && framed(thumbnailUrl(sighting), { x: -32, y: -66, width: 64, height: 48 }),
    svg("circle", { ...corner, r: 10 }),
    svg("text", { x: corner.cx, y: corner.cy }, number),
  );
}
