// Line icons on a grid of 24.

import { svg } from "../lib/dom.js";

const circle = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const PATHS = {
  network: `${circle(5.5, 17.5, 2.5)}${circle(11, 6, 2.5)}${circle(19, 15, 2.5)}M6.6 15.2l3.3-6.9M12.7 7.9l4.6 5.2M8 17l8.5-1.5`,
  cameras: "M3 7h12v10H3zM15 11l6-3v8l-6-3",
  routes: "M3 4v16h18M7 15l4-5 3 3 6-7",
  origins: "M4 4h16v16H4zM4 9.3h16M4 14.7h16M9.3 4v16M14.7 4v16",
  journeys: `${circle(5.5, 18, 2.5)}${circle(18.5, 6, 2.5)}M8 18h7a3 3 0 0 0 0-6H9a3 3 0 0 1 0-6h7`,
  search: `${circle(10.5, 10.5, 6.5)}M15.3 15.3L21 21`,
  audit: `${circle(12, 12, 9)}M8 12.3l2.8 2.8L16 9.5`,
  export: "M12 4v11M7.5 10.5L12 15l4.5-4.5M4 16v4h16v-4",
  api: "M8 7l-5 5 5 5M16 7l5 5-5 5M13.5 5l-3 14",
  vehicle: `M5 16H3v-4l3-1 2-4h7l3 4 3 1v4h-2M9 16h6M6 11h12${circle(7, 16, 2)}${circle(17, 16, 2)}`,
  close: "M6 6l12 12M18 6L6 18",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  earlier: "M14.5 6l-6 6 6 6",
  later: "M9.5 6l6 6-6 6",
  flip: "M4 8h15l-4-4M20 16H5l4 4",
};

export function icon(name) {
  return svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
}
