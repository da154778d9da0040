// The frame around every page, and the way from one page to the next.

import { ApiError } from "./lib/api.js";
import { el, fill, pageUrl } from "./lib/dom.js";
import { Page } from "./lib/page.js";
import { loadSite, site, watchSite } from "./lib/site.js";
import { empty } from "./parts/blocks.js";
import { icon } from "./parts/icons.js";

/** Each is a module in pages/. Those after the first of a section show one of its items. */
const SECTIONS = {
  Network: ["network"],
  Cameras: ["cameras", "camera"],
  Routes: ["routes", "route"],
  Origins: ["origins"],
  Journeys: ["journeys", "journey"],
  Search: ["search"],
  Audit: ["audit", "judge"],
  Export: ["export"],
  API: ["api"],
};

const [main, nav] = [document.querySelector("main"), document.querySelector("nav")];
const alerts = el("span.alerts", { title: "Alerts", hidden: true });
let page;
let connected = true;

async function show() {
  if (page) page.closed = true;
  const visit = (page = new Page(location.hash));
  visit.name ||= "network";
  drawFrame();
  main.ariaBusy = "true";
  const content = await contentOf(visit);
  if (visit.closed) return;
  visit.hasShownFinal = site.state === "final";
  fill(main, content).ariaBusy = "false";
  if (main.dataset.page !== visit.name) scrollTo(0, 0);
  main.dataset.page = visit.name;
  document.title = `${main.querySelector("h1, h2").textContent} · crosscam`;
}

async function contentOf(visit) {
  if (!Object.values(SECTIONS).flat().includes(visit.name)) return empty("No such page", "Pick one from the menu.");
  try {
    const [module] = await Promise.all([import(`./pages/${visit.name}.js`), site.name ?? loadSite()]);
    drawFrame();
    return await module.default(visit);
  } catch (error) {
    if (!(error instanceof ApiError)) console.error(error);
    visit.failed = true;
    return empty("This can't be shown", error.message, el("button.more", { onclick: show }, "Try again"));
  }
}

function drawFrame() {
  if (!site.name) return;
  for (const link of nav.children) {
    link.ariaCurrent = SECTIONS[link.dataset.section].includes(page.name) ? "page" : null;
  }
  fill(alerts, site.alerts).hidden = !site.alerts;
  const [tone, words] = status();
  fill(
    document.querySelector("aside footer"),
    el("p.state", el("span.dot", { class: tone }), words),
    el("p", { title: site.name }, site.name),
    el("p", `Times in ${site.timezone}`),
  );
}

function status() {
  if (!connected) return ["bad", "Not connected"];
  if (site.recounting) return ["warn", "Counting again"];
  return { live: ["good", "Live"], provisional: ["warn", "Provisional"], final: ["plain", "Up to date"] }[site.state];
}

for (const [title, [name]] of Object.entries(SECTIONS)) {
  nav.append(el("a", { href: pageUrl(name), "data-section": title }, icon(name), title, name === "network" && alerts));
}
addEventListener("hashchange", show);
await show();
watchSite(
  () => {
    drawFrame();
    // A run that is given more footage, as the demo is, starts its totals again. What it last finished stays in view.
    page.hasShownFinal ||= site.state === "final";
    if (site.state !== "provisional" || !page.hasShownFinal) page.refresh();
  },
  (isConnected) => {
    connected = isConnected;
    drawFrame();
  },
);
