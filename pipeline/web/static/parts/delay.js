// How a route is doing against its usual time.

import { get, getAll } from "../lib/api.js";
import { pageUrl } from "../lib/dom.js";
import { counted, duration } from "../lib/format.js";
import { badge, routeName } from "./blocks.js";

/** The server says which routes are slow. Short of that, a delay of this share and these seconds shows. */
const DELAYED_SHARE = 0.3;
const DELAYED_S = 10;
const LEAST_VEHICLES = 3;
/** Fewer may just have met a red light. */
const LEAST_DELAYED_VEHICLES = 5;

/** The most urgent first. */
export const TONE_WORDS = {
  bad: "Slow",
  warn: "Delayed",
  good: "As usual",
  new: "No usual time yet",
  plain: "Too few vehicles",
};
const TONES = Object.keys(TONE_WORDS);
export const CLOCKS_NOTE =
  "A verified time is corrected for the cameras' clocks, and is within 10%. Others take the clocks to agree.";

/** The map, with its routes' states at a time. Vehicles that a camera missed make rare hops that are no route. */
export async function loadNetwork(atS) {
  const [map, states] = await Promise.all([get("map"), getAll("routes", { at_s: atS })]);
  const key = ({ source, target }) => JSON.stringify([source, target]);
  const routes = new Map(map.roads.map((road) => [key(road), { ...road, vehicles: 0 }]));
  for (const state of states.filter((each) => each.slow || routes.has(key(each)))) {
    routes.set(key(state), { traffic: 0, ...routes.get(key(state)), ...state });
  }
  return { ...map, routes: [...routes.values()] };
}

export function toneOfRoute(route) {
  if (route.slow) return "bad";
  if (route.vehicles < LEAST_VEHICLES) return "plain";
  if (route.delay_s == null) return "new";
  if (route.delay_s <= DELAYED_S + DELAYED_SHARE * route.usual.median_s) return "good";
  return route.vehicles < LEAST_DELAYED_VEHICLES ? "plain" : "warn";
}

/** The slow, then the delayed, then the rest. Within each, the busiest first. */
export function byUrgency(one, other) {
  const rank = (route) => TONES.indexOf(toneOfRoute(route));
  return rank(one) - rank(other) || other.vehicles - one.vehicles;
}

export function routeBadge(route) {
  return badge(TONE_WORDS[toneOfRoute(route)], toneOfRoute(route));
}

export function delay(seconds) {
  return seconds == null ? duration(null) : `${seconds >= 0 ? "+" : ""}${duration(seconds)}`;
}

export function describeRoute(route) {
  const now = route.vehicles
    ? `${duration(route.median_s)}, from ${counted(route.vehicles, "vehicle")}`
    : "No vehicles";
  const usual = route.usual
    ? `Usually ${duration(route.usual.median_s)}, in ${route.usual.basis}`
    : "No usual time yet";
  return [routeName(route), now, usual, route.verified ? "Verified" : "Unverified"].join("\n");
}

export function routeUrl({ source, target }, at) {
  return pageUrl("route", { source, target, at });
}
