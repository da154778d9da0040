// The stretch of time that a page's charts and tables cover: one day, or as much of it as was recorded.

import { site } from "./site.js";
import { HOUR_S, dayAround } from "./time.js";

const QUARTER_S = 900;

/** The page's `at`, or else the latest. */
export function shownTime(page) {
  return page.number("at") ?? (site.last_s ?? Date.now() / 1000) - 1;
}

/** As the API takes it, with an interval that gives a chart some dozens of points. */
export function periodAround(timeS) {
  let [fromS, untilS] = dayAround(timeS);
  if (site.first_s < untilS && site.last_s > fromS)
    [fromS, untilS] = [Math.max(fromS, site.first_s), Math.min(untilS, site.last_s)];
  const fitting = untilS - fromS <= 1.5 * HOUR_S ? 60 : untilS - fromS <= 6 * HOUR_S ? 300 : QUARTER_S;
  const intervalS = fromS < site.minutes_from_s ? QUARTER_S : fitting;
  const first = Math.floor(fromS / intervalS);
  const last = Math.max(Math.ceil(untilS / intervalS), first + 1);
  return { from_s: first * intervalS, until_s: last * intervalS, interval_s: intervalS };
}
