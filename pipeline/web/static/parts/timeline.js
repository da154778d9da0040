// Chooses the moment that a page shows: any in the past, or the latest, which then follows the store.

import { el, fill } from "../lib/dom.js";
import { periodAround, shownTime } from "../lib/period.js";
import { site } from "../lib/site.js";
import { HOUR_S, endMinute, fromLocalText, localText } from "../lib/time.js";
import { dayField } from "./fields.js";

/**
 * It keeps the moment in the page's `at`. The result has `element`, `update()` for when the site has changed,
 * and `isLongAgo()`, which says that no more is likely to be stored of that moment.
 */
export function timeline(page, onChange) {
  const slider = el("input", { type: "range", "aria-label": "Time", oninput: () => choose(slider.valueAsNumber) });
  const latest = el("button", { onclick: () => choose(null) });
  const [days, reading] = [el("div.contents"), el("strong.number")];
  let [drawnDays, waiting, busy] = [null, false, false];

  async function choose(atS) {
    page.note({ at: atS == null || atS >= site.last_s ? null : Math.max(atS, site.first_s) });
    update();
    // A drag asks for many moments. Only the last of those that come during a request is fetched.
    waiting = true;
    if (busy) return;
    busy = true;
    while (waiting) {
      waiting = false;
      await onChange();
    }
    busy = false;
  }

  function update() {
    const [atS, isLatest] = [shownTime(page), page.number("at") == null];
    const period = periodAround(atS - 1);
    const step = period.from_s < site.minutes_from_s ? period.interval_s : 60;
    Object.assign(slider, { min: period.from_s + step, max: period.until_s, step, disabled: site.last_s == null });
    slider.value = isLatest ? period.until_s : atS;
    fill(reading, endMinute(isLatest && site.state !== "live" ? Math.ceil(atS / 60) * 60 : atS));
    fill(latest, site.state === "live" ? "Live" : "Latest").ariaPressed = isLatest;
    const shownDays = [atS - 1, site.first_s ?? 0, site.last_s ?? 0].map((each) => localText(each).slice(0, 10)).join();
    if (shownDays !== drawnDays) fill(days, dayField(atS - 1, chooseDay));
    drawnDays = shownDays;
  }

  /** At the same time of day. A moment belongs to the day of the second before it, so that 24:00 ends a day. */
  function chooseDay(withinS) {
    const [date, time] = [localText(withinS).slice(0, 10), localText(shownTime(page) - 1).slice(10)];
    choose(fromLocalText(`${date}${time}`) + 1);
  }

  const isLongAgo = () => page.number("at") < site.last_s - 2 * HOUR_S;
  update();
  return { element: el("div.row", days, slider, reading, latest), update, isLongAgo };
}
