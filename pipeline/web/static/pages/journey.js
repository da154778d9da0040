// One journey on the map, with the confidence and the reasons of each link.

import { get } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { capitalised, counted, duration } from "../lib/format.js";
import { moment } from "../lib/time.js";
import { heading } from "../parts/blocks.js";
import { icon } from "../parts/icons.js";
import { pathView } from "../parts/path.js";
import { searchUrl } from "../parts/vehicles.js";

export default async function journeyPage(page) {
  const id = page.parameters.sighting;
  const [{ stops }, view] = await Promise.all([get("journey", { sighting: id }), pathView()]);
  const sightings = stops.map((stop) => stop.sighting);
  const [first, last, own] = [sightings[0], sightings.at(-1), sightings.find((each) => each.id === id)];
  const kind = capitalised(own.vehicle_class ?? "vehicle");
  const linked = stops.length > 1;
  view.show(stops, id);
  return [
    heading(
      linked ? `${kind} from ${first.camera} to ${last.camera}` : `${kind} at ${own.camera}`,
      `${moment(first.end_s)} · ${linked ? `${counted(stops.length, "sighting")} in ${duration(last.end_s - first.end_s)}` : "not linked to any other sighting"}`,
      own.searchable && el("a.button.primary", { href: searchUrl(own) }, icon("search"), "Search for this vehicle"),
    ),
    view.element,
  ];
}
