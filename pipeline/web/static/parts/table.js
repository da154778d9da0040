// A table that sorts by any column, and shows more rows on request.

import { el, fill } from "../lib/dom.js";
import { byName, count } from "../lib/format.js";

const ROWS_AT_ONCE = 50;

/**
 * Each column is {title, cell(row), key(row), numeric}. Without a key it can't be sorted.
 * The result has `element`, and `show(rows)`, which keeps the order that the user chose.
 */
export function sortedTable(columns) {
  const element = el("div");
  let rows = [];
  let shown = ROWS_AT_ONCE;
  let order = null;

  function sortBy(column) {
    order = { column, sign: order?.column === column ? -order.sign : column.numeric ? -1 : 1 };
    draw();
  }

  function compare(one, other) {
    const [first, second] = [one, other].map(order.column.key);
    if (first == null || second == null) return (first == null) - (second == null);
    return order.sign * (order.column.numeric ? first - second : byName(first, second));
  }

  function head(column) {
    const sorted = order?.column === column && (order.sign > 0 ? "ascending" : "descending");
    const title = column.key ? el("button", { onclick: () => sortBy(column) }, column.title) : column.title;
    return el("th", { class: column.numeric && "number", "aria-sort": sorted }, title);
  }

  function draw() {
    const line = (row) =>
      el(
        "tr",
        columns.map((each) => el("td", { class: each.numeric && "number" }, each.cell(row))),
      );
    const lines = (order ? rows.toSorted(compare) : rows).slice(0, shown).map(line);
    const showMore = () => {
      shown *= 4;
      draw();
    };
    fill(
      element,
      el("div.scroll", el("table", el("thead", el("tr", columns.map(head))), el("tbody", lines))),
      rows.length > shown && el("button.more", { onclick: showMore }, `Show more of the ${count(rows.length)}`),
    );
  }

  return {
    element,
    show(fresh) {
      rows = fresh;
      draw();
      return element;
    },
  };
}

export function numberColumn(title, key, format = count) {
  return { title, key, numeric: true, cell: (row) => format(key(row)) };
}
