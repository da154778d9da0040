// A table of vehicles, shaded by their number.

import { el } from "../lib/dom.js";
import { count } from "../lib/format.js";

const DENSE_COLUMNS = 10;

/**
 * Each row is {name, vehicles, margins}: a number for each of `columns`, and words for each of `margins`.
 * `totals` are the numbers under the columns, and under the first margin.
 */
export function matrix(corner, columns, margins, rows, totals) {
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
  const heads = el("thead", el("tr", [corner, ...columns, ...margins].map(head)));
  const foot = line({ name: "All", vehicles: [], margins: totals.map(count) });
  return el(
    "div.matrix.scroll",
    { class: columns.length > DENSE_COLUMNS && "dense" },
    el("table", heads, el("tbody", rows.map(line)), el("tfoot", foot)),
  );
}

/** Of items that have `vehicles`, with a total for each row and column. */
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
  const totals = columns.map((column) => sum(items.filter((each) => columnOf(each) === column)));
  return matrix(corner, columns, ["All"], rows, [...totals, sum(items)]);
}
