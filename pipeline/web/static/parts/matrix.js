// A table of vehicles, shaded by their number.

import { el } from "../lib/dom.js";
import { count } from "../lib/format.js";

const DENSE_COLUMNS = 10;

/** Each row is {name, vehicles, margins}: a number for each of `columns`, and words for each of `margins`. */
export function matrix(corner, columns, margins, rows) {
  const most = Math.max(1, ...rows.flatMap((row) => row.vehicles));
  const head = (name) => el("th", { title: name }, el("span", name));
  const cell = (row) => (vehicles, place) =>
    el(
      "td",
      {
        class: !vehicles && "muted",
        title: `${row.name}, ${columns[place]}`,
        style: { "--heat": Math.sqrt(vehicles / most) },
      },
      count(vehicles),
    );
  const line = (row) =>
    el(
      "tr",
      head(row.name),
      row.vehicles.map(cell(row)),
      row.margins.map((words) => el("td.total", words)),
    );
  return el(
    "div.matrix.scroll",
    { class: columns.length > DENSE_COLUMNS && "dense" },
    el("table", el("thead", el("tr", [corner, ...columns, ...margins].map(head))), el("tbody", rows.map(line))),
  );
}

/** Of items that have `vehicles`, with a total for each row. */
export function crossTable(corner, items, rowOf, columnOf) {
  const columns = [...new Set(items.map(columnOf))];
  const sum = (members) =>
    members.length && members.every((each) => each.vehicles == null)
      ? null
      : members.reduce((total, each) => total + each.vehicles, 0);
  const rows = [...Map.groupBy(items, rowOf)].map(([name, members]) => ({
    name,
    vehicles: columns.map((column) => sum(members.filter((each) => columnOf(each) === column))),
    margins: [count(sum(members))],
  }));
  return matrix(corner, columns, ["All"], rows);
}
