// What the user's judgements say of this site, and the way to add more.

import { get } from "../lib/api.js";
import { el, pageUrl } from "../lib/dom.js";
import { count, percent, signed } from "../lib/format.js";
import { card, heading, note } from "../parts/blocks.js";

const PARTS = [
  {
    task: "link",
    estimate: "link_precision",
    title: "Link precision",
    meaning: "The share of links that join two sightings of one vehicle. Wrong links blur travel times.",
    action: "Judge links",
    enough: 50,
    format: (share) => percent(share, 1),
  },
  {
    task: "unlinked",
    estimate: "missed_links",
    title: "Missed links",
    meaning:
      "The share of true links that weren't made. Each cuts a journey in two, which biases origins and destinations. It is a lower bound, as the right vehicle may not be among the candidates.",
    action: "Judge unlinked sightings",
    enough: 50,
    format: (share) => percent(share, 1),
  },
  {
    task: "count",
    estimate: "count_error",
    title: "Count error",
    meaning: "How far the counts are above yours. It is negative where vehicles are missed.",
    action: "Count a minute",
    enough: 10,
    format: (share) => `${signed(100 * share)}%`,
  },
];

export default async function auditPage() {
  const audit = await get("audit");
  return [
    heading(
      "Audit",
      "Judge random samples, and learn how far to trust this site's figures. The report prints what you find.",
    ),
    el(
      "div.columns",
      PARTS.map((part) => partCard(part, audit)),
    ),
    note(
      "The samples are drawn at random, and you aren't shown what crosscam thought. One that you can't tell is in no estimate, so many of those make it less sure than its interval says.",
    ),
  ];
}

function partCard({ task, estimate, title, meaning, action, enough, format }, audit) {
  const [found, judged, unsure] = [audit[estimate], audit.judged[task], audit.unsure[task]];
  const interval = found
    ? `95% interval: ${format(found.low)} to ${format(found.high)}, from ${count(found.judged)}`
    : "No estimate yet";
  return card(
    title,
    el(
      "div",
      el("p.estimate", { class: !found && "muted" }, found ? format(found.value) : "Not audited"),
      el("p.muted", interval),
    ),
    el("p", meaning),
    el(
      "div.last",
      el("progress", { value: judged, max: enough }),
      note(
        `${count(judged)} judged${unsure ? `, of which you couldn't tell ${count(unsure)}` : ""}. About ${enough} give a useful interval.`,
      ),
    ),
    el("a.button.primary", { href: pageUrl("judge", { task }) }, action),
  );
}
