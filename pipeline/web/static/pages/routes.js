// Every route at one moment, and the way to the travel time between any two cameras.

import { el, fill } from "../lib/dom.js";
import { duration } from "../lib/format.js";
import { reporting } from "../lib/page.js";
import { site } from "../lib/site.js";
import { badge, card, empty, heading, note, routeName } from "../parts/blocks.js";
import { CLOCKS_NOTE, byUrgency, delay, loadNetwork, routeBadge, routeUrl } from "../parts/delay.js";
import { filterField } from "../parts/fields.js";
import { numberColumn, sortedTable } from "../parts/table.js";
import { timeline } from "../parts/timeline.js";

export default async function routesPage(page) {
  const table = sortedTable([
    {
      title: "Route",
      key: routeName,
      cell: (route) => el("a", { href: routeUrl(route, page.number("at")) }, routeName(route)),
    },
    { title: "State", cell: routeBadge },
    numberColumn("Median", (route) => route.median_s, duration),
    numberColumn("Usual", (route) => route.usual?.median_s, duration),
    numberColumn("Delay", (route) => route.delay_s, delay),
    numberColumn("Vehicles", (route) => route.vehicles),
    { title: "Clocks", cell: (route) => (route.verified ? badge("Verified", "good") : el("span.muted", "Unverified")) },
  ]);
  const [holder, time] = [el("div.contents"), timeline(page, reporting(update))];
  let [routes, filter] = [[], ""];

  function draw() {
    const matching = routes.filter((route) => routeName(route).toLowerCase().includes(filter));
    const none = empty("No routes yet", "A route is found once about fifteen vehicles have taken it.");
    fill(holder, routes.length ? [table.show(matching), note(CLOCKS_NOTE)] : none);
  }

  async function update() {
    ({ routes } = await loadNetwork(page.number("at")));
    routes.sort(byUrgency);
    time.update();
    draw();
  }

  await page.follow(update, time.isLongAgo);
  const anyTwo = routeUrl(routes[0] ?? { source: site.cameras[0], target: site.cameras[1] });
  return [
    heading(
      "Routes",
      "Travel times from each camera to the next, in the ten minutes up to a moment.",
      filterField((text) => ((filter = text), draw())),
      site.cameras.length > 0 && el("a.button", { href: anyTwo }, "Between any two cameras"),
    ),
    card(null, time.element, holder),
  ];
}
