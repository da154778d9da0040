// A path of sightings, on the map and as a strip under it.

import { get } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { note } from "./blocks.js";
import { networkMap } from "./map.js";
import { journeyUrl, strip } from "./vehicles.js";

const REASONS_NOTE =
  "Each reason is a log-likelihood ratio: above zero it speaks for the link, and below zero against.";

/** The result has `element`, and `show(stops, id)`, where the id is that of a sighting to point out. */
export async function pathView() {
  const [map, under] = [networkMap(), el("div.map-bar")];
  const { cameras, roads } = await get("map");
  map.show({ cameras, routes: roads });
  return {
    element: el("section.card.flush.fills", map.element, under),
    show(stops, marked) {
      map.show({ stops });
      fill(
        under,
        strip(stops, { urlOf: journeyUrl, withReasons: true, marked }),
        stops.length > 1 && note(REASONS_NOTE),
      );
    },
  };
}
