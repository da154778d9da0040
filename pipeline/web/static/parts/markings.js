// Markings as the editor holds them, {kind, name, points, directions}, and how they are drawn on a picture.

import { svg } from "../lib/dom.js";

const ARROW_PX = 22;

export function fromApi({ lines, arms, ignore }) {
  return [
    ...Object.entries(lines).map(([name, line]) => ({ kind: "lines", name, ...line })),
    ...Object.entries(arms).map(([name, points]) => ({ kind: "arms", name, points })),
    ...ignore.map((points) => ({ kind: "ignore", name: "Ignored", points })),
  ];
}

export function toApi(markings) {
  const ofKind = (kind) => markings.filter((each) => each.kind === kind);
  return {
    lines: Object.fromEntries(ofKind("lines").map(({ name, points, directions }) => [name, { points, directions }])),
    arms: Object.fromEntries(ofKind("arms").map(({ name, points }) => [name, points])),
    ignore: ofKind("ignore").map(({ points }) => points),
  };
}

/** For crossing to the right of the line and to its left, as Line.direction_names gives them on the server. */
export function directionsOf({ points: [[fromX, fromY], [toX, toY]], directions }) {
  if (directions) return directions;
  if (Math.abs(toX - fromX) >= Math.abs(toY - fromY)) return toX > fromX ? ["down", "up"] : ["up", "down"];
  return toY > fromY ? ["left", "right"] : ["right", "left"];
}

/** On a picture of that size. With `onGrab(place, event)`, each point has a handle. */
export function drawMarking(marking, { width, height }, onGrab = null) {
  const points = marking.points.map(([x, y]) => [x * width, y * height]);
  const [x, y] = [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);
  const handle = ([cx, cy], place) => svg("circle", { cx, cy, r: 6, onpointerdown: (event) => onGrab(place, event) });
  const isLine = marking.kind === "lines" && points.length === 2;
  const [[leftX, leftY]] = points.toSorted((one, other) => one[1] - other[1]);
  return svg(
    "g.marking",
    { class: marking.kind },
    svg(points.length > 2 ? "polygon" : "polyline", { points: points.join(" ") }),
    isLine && arrows(points, directionsOf(marking), x, y),
    onGrab && points.map(handle),
    svg(
      "text",
      isLine ? { x: Math.min(Math.max(leftX, 30), width - 30), y: Math.max(leftY - 16, 10) } : { x, y },
      marking.name,
    ),
  );
}

function arrows([[fromX, fromY], [toX, toY]], directions, x, y) {
  const toRight = Math.atan2(toY - fromY, toX - fromX) + Math.PI / 2;
  return directions.map((words, side) => {
    const angle = toRight + side * Math.PI;
    const reach = [ARROW_PX + 6 + 3.6 * words.length, ARROW_PX + 11];
    return [
      svg("path", {
        d: `M0 0H${ARROW_PX}m-6 -5l6 5l-6 5`,
        transform: `translate(${x} ${y}) rotate(${(angle * 180) / Math.PI})`,
      }),
      svg("text.direction", { x: x + reach[0] * Math.cos(angle), y: y + reach[1] * Math.sin(angle) }, words),
    ];
  });
}
