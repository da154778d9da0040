// Values through time, as bars, lines and bands. An interval with no value is left blank.

import { el, fill, svg } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { HOUR_S, minute } from "../lib/time.js";

const MARGIN = { left: 48, right: 18, top: 10, bottom: 24 };
const TIME_STEPS_S = [60, 120, 300, 600, 900, 1800, HOUR_S, 2 * HOUR_S, 3 * HOUR_S, 6 * HOUR_S];
const TIME_LABEL_PX = 64;

/**
 * Points have `from_s` and `until_s`, and are in order. Each mark is {kind, style, label, high(point), low(point)}, and its
 * kind is "bars", "line" or "band". `details(point)` gives the [label, words] that show under the pointer.
 */
export function chart({
  points,
  marks,
  details,
  period: { from_s: fromS, until_s: untilS },
  height = 240,
  format = count,
}) {
  const canvas = svg("svg", { height, role: "img", "aria-label": marks.map((mark) => mark.label).join(", ") });
  const tip = el("div.tip", { hidden: true });
  const values = marks.flatMap((mark) => points.flatMap((point) => [mark.high(point) ?? 0, mark.low?.(point) ?? 0]));
  const levels = roundLevels(Math.min(0, ...values), Math.max(1, ...values), height / 55);

  function draw(width) {
    const x = scale(fromS, untilS, MARGIN.left, width - MARGIN.right);
    const y = scale(levels[0], levels.at(-1), height - MARGIN.bottom, MARGIN.top);
    const level = (value) => [
      svg("line.grid", { x1: x(fromS), x2: x(untilS), y1: y(value), y2: y(value) }),
      svg("text.level", { x: MARGIN.left - 8, y: y(value) }, format(value)),
    ];
    const time = (timeS) => svg("text", { x: x(timeS), y: height - 8 }, minute(timeS));
    const target = (point) => {
      const box = { x: x(point.from_s), width: x(point.until_s) - x(point.from_s), y: 0, height: y(levels[0]) };
      return svg("rect.target", { ...box, onpointerenter: () => showTip(point, box, width) });
    };
    const drawn = marks.map((mark) =>
      svg("g", { class: `${mark.kind} ${mark.style}` }, KINDS[mark.kind](mark, points, x, y)),
    );
    fill(canvas, levels.map(level), roundTimes(fromS, untilS, width).map(time), drawn, points.map(target));
  }

  function showTip(point, box, width) {
    const rows = details(point).map(([label, words]) => el("div", el("span.muted", label), el("span", words)));
    fill(tip, el("strong", `${minute(point.from_s)} to ${minute(point.until_s)}`), rows).hidden = false;
    tip.style.left = `${box.x < width / 2 ? box.x + box.width + 8 : box.x - tip.offsetWidth - 8}px`;
  }

  new ResizeObserver(([{ contentRect }]) => contentRect.width && draw(contentRect.width)).observe(canvas);
  const key = (mark) => el("span", el("i", { class: `${mark.kind} ${mark.style}` }), mark.label);
  return el("div.chart", { onpointerleave: () => (tip.hidden = true) }, el("div.legend", marks.map(key)), canvas, tip);
}

const middle = (point) => (point.from_s + point.until_s) / 2;

const KINDS = {
  bars: (mark, points, x, y) =>
    points
      .filter((point) => mark.high(point) != null)
      .map((point) => {
        const [width, top] = [x(point.until_s) - x(point.from_s), y(mark.high(point))];
        const height = y(mark.low?.(point) ?? 0) - top;
        return svg("rect", { x: x(point.from_s) + 0.1 * width, width: 0.8 * width, y: top, height });
      }),
  line: (mark, points, x, y) =>
    runs(points, mark).map((run) => svg("polyline", { points: outline(run, mark.high, x, y).join(" ") })),
  band: (mark, points, x, y) =>
    runs(points, mark).map((run) => {
      const edges = [...outline(run, mark.high, x, y), ...outline(run, mark.low, x, y).reverse()];
      return svg("polygon", { points: edges.join(" ") });
    }),
};

/** Unbroken rows of points that have a value. */
function runs(points, mark) {
  const found = [];
  for (const point of points.filter((each) => mark.high(each) != null)) {
    if (found.at(-1)?.at(-1).until_s !== point.from_s) found.push([]);
    found.at(-1).push(point);
  }
  return found;
}

/** Through the middle of each interval, and level to both ends, so that a lone point shows too. */
function outline(run, value, x, y) {
  const places = [
    [run[0].from_s, run[0]],
    ...run.map((point) => [middle(point), point]),
    [run.at(-1).until_s, run.at(-1)],
  ];
  return places.map(([timeS, point]) => [x(timeS), y(value(point))]);
}

function scale(least, most, firstPx, lastPx) {
  return (value) => firstPx + ((Math.min(Math.max(value, least), most) - least) / (most - least)) * (lastPx - firstPx);
}

function roundLevels(least, most, wanted) {
  const rough = Math.max((most - least) / wanted, 1);
  const step = [1, 2, 5, 10].map((each) => each * 10 ** Math.floor(Math.log10(rough))).find((each) => each >= rough);
  const [first, last] = [Math.floor(least / step), Math.ceil(most / step)];
  return Array.from({ length: last - first + 1 }, (_, place) => (first + place) * step);
}

/** Round by the site's clock, which may be half an hour off UTC's. */
function roundTimes(fromS, untilS, width) {
  const fits = (stepS) => ((untilS - fromS) / stepS) * TIME_LABEL_PX < width - MARGIN.left;
  const stepS = TIME_STEPS_S.find(fits) ?? 12 * HOUR_S;
  const [fineS, times] = [Math.min(stepS, 900), []];
  for (let timeS = Math.ceil(fromS / fineS) * fineS; timeS <= untilS; timeS += fineS) {
    const [hours, minutes] = minute(timeS).split(":");
    if ((hours * HOUR_S + minutes * 60) % stepS === 0) times.push(timeS);
  }
  return times;
}
