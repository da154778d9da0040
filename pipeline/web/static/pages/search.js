// Search for one vehicle, by a sighting or by a picture.

import { get, send } from "../lib/api.js";
import { el, pageUrl } from "../lib/dom.js";
import { count, signed } from "../lib/format.js";
import { clock, moment } from "../lib/time.js";
import { badge, card, empty, heading, note } from "../parts/blocks.js";
import { cameraChoice, timeField } from "../parts/fields.js";
import { pathView } from "../parts/path.js";
import { chosenPicture, pictureDrop } from "../parts/upload.js";
import { searchUrl, thumbnail, vehicle } from "../parts/vehicles.js";

const LIKELY_NATS = 2;
const SIGHTINGS_TO_PICK_FROM = 48;

export default function searchPage(page) {
  if (!page.parameters.sighting) return startPage(page);
  // Any other page can open this address, and must not get a search into the log under the user's name.
  return navigator.userActivation.hasBeenActive ? resultsPage(page.parameters.sighting) : confirmationPage(page);
}

function confirmationPage(page) {
  const search = el("button.primary", { onclick: () => page.change({ asked: Date.now() }) }, "Search");
  return [
    heading("Search", "Every search is logged."),
    card(`Search for the vehicle of the sighting ${page.parameters.sighting}?`, el("div", search)),
  ];
}

async function startPage(page) {
  const [camera, nearS] = [page.parameters.camera, page.number("near")];
  const picture = page.parameters.picture && chosenPicture();
  return [
    heading(
      "Search",
      "Find one vehicle's other sightings. Every search is logged.",
      cameraChoice(camera, (name) => page.change({ camera: name })),
      timeField("Around", nearS, (near) => page.change({ near })),
    ),
    card(
      "Give a picture",
      pictureDrop(picture, () => page.change({ picture: Date.now() })),
    ),
    await (picture ? lookalikes(picture, camera, nearS) : sightingsToPickFrom(camera, nearS)).catch((error) =>
      card(null, empty("Nothing to show", error.message)),
    ),
  ];
}

async function sightingsToPickFrom(camera, nearS) {
  const { items } = await get("sightings", { camera, until_s: nearS && nearS + 60, limit: SIGHTINGS_TO_PICK_FROM });
  const gallery = el(
    "div.gallery",
    items.map((sighting) => vehicle(sighting, searchUrl(sighting))),
  );
  return card(
    "Or pick a sighting",
    items.length ? gallery : empty("No sightings", "None has been stored up to that time."),
  );
}

async function lookalikes(picture, camera, nearS) {
  const found = await send("POST", "search/picture", { camera, near_s: nearS, limit: 24 }, picture);
  const lookalike = ({ sighting, looks }) =>
    vehicle(sighting, searchUrl(sighting), el("span.muted", `looks ${signed(looks)}`));
  return card(
    "These look most like it. Pick the right one to follow it.",
    el("div.gallery", found.lookalikes.map(lookalike)),
    note(
      `Compared with ${count(found.compared)} sightings, from ${moment(found.from_s)} to ${moment(found.until_s)}. `,
      "Choose a camera or a time to look elsewhere.",
    ),
  );
}

async function resultsPage(id) {
  const [{ query, matches, compared }, view] = await Promise.all([send("POST", "search/sighting", { id }), pathView()]);
  const buttons = matches.map((match) => matchButton(match, () => choose(match)));

  function choose(match) {
    buttons.forEach((button, place) => (button.ariaPressed = matches[place] === match));
    const stops = match?.stops.length ? match.stops : [{ sighting: match?.sighting ?? query }];
    view.show(stops, query.id);
  }

  // The longest path that is likely shows the most at once.
  const likely = matches.filter((match) => match.score > 0);
  choose(likely.toSorted((one, other) => other.stops.length - one.stops.length)[0]);
  return [
    heading(
      "Search",
      `The ${query.vehicle_class ?? "vehicle"} at ${query.camera} on ${moment(query.end_s)}, compared with ${count(compared)} sightings`,
      el("a.button", { href: pageUrl("search") }, "New search"),
    ),
    el(
      "div.with-side.fills",
      view.element,
      card(
        likely.length ? "Its other sightings, the likeliest first" : "No other sighting is likely",
        el("div.list.matches.scroll", buttons),
        note("The score is the log-odds of the looks plus that of the proposed path. Pick one to see its path."),
      ),
    ),
  ];
}

function matchButton(match, onclick) {
  const { sighting, score } = match;
  const [words, tone] =
    score > LIKELY_NATS ? ["likely", "good"] : score > -LIKELY_NATS ? ["possible", "warn"] : ["unlikely", "plain"];
  const standing = match.linked ? "in its journey" : match.stops.length ? "not linked" : "no path";
  return el(
    "button",
    { onclick, title: `Looks ${signed(match.looks)}, path ${signed(match.path)}` },
    thumbnail(sighting),
    el("span.grow", el("strong", sighting.camera), el("small", `${clock(sighting.end_s)} · ${standing}`)),
    el("span.number", badge(words, tone), el("small", signed(score))),
  );
}
