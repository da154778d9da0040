// Times are Unix seconds, and are shown in the site's time zone, wherever the browser is.

import { site } from "./site.js";

export const HOUR_S = 3600;
export const DAY_S = 24 * HOUR_S;

const formats = new Map();

function format(timeS, options, locale = "en-GB") {
  const key = JSON.stringify([site.timezone, locale, options]);
  if (!formats.has(key)) formats.set(key, new Intl.DateTimeFormat(locale, { timeZone: site.timezone, ...options }));
  return formats.get(key).format(1000 * timeS);
}

export const clock = (timeS) => format(timeS, { timeStyle: "medium" });
export const minute = (timeS) => format(timeS, { timeStyle: "short" });
export const day = (timeS) => format(timeS, { weekday: "short", day: "numeric", month: "short", year: "numeric" });
export const moment = (timeS) => `${day(timeS)}, ${clock(timeS)}`;

/** The end of a day is 24:00. */
export function endMinute(timeS) {
  return minute(timeS).replace("00:00", "24:00");
}

export function span(fromS, untilS) {
  const [first, last, from, until] = [day(fromS), day(untilS - 1), minute(fromS), endMinute(untilS)];
  if (first !== last) return `${first}, ${from} to ${last}, ${until}`;
  return from === "00:00" && until === "24:00" ? first : `${first}, ${from} to ${until}`;
}

/** 2026-03-02T07:15:00, as date and time fields hold it. Swedish writes dates that way. */
export function localText(timeS) {
  return format(timeS, { dateStyle: "short", timeStyle: "medium" }, "sv-SE").replace(" ", "T");
}

export function fromLocalText(text) {
  const asUtcS = (local) => Date.parse(`${local}Z`) / 1000;
  const wantedS = asUtcS(text);
  const corrected = (timeS) => timeS + wantedS - asUtcS(localText(timeS));
  // The second step is for a guess that fell on the other side of a change to or from summer time.
  return corrected(corrected(wantedS));
}

/** The local day that holds a time. It may have 23 or 25 hours. */
export function dayAround(timeS) {
  const midnight = (withinS) => fromLocalText(`${localText(withinS).slice(0, 10)}T00:00:00`);
  return [midnight(timeS), midnight(midnight(timeS) + DAY_S + 2 * HOUR_S)];
}
