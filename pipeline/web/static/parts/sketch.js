// A camera's picture, on which markings are drawn and moved with the pointer.

import { el, fill, svg } from "../lib/dom.js";
import { picture } from "./health.js";
import { drawMarking } from "./markings.js";

const NEAR_PX = 10;

/** By its heading, so that a road's two ways part. */
function colourOf(points) {
  const [[fromX, fromY], [toX, toY]] = [points[0], points.at(-1)];
  return `hsl(${Math.atan2(toY - fromY, toX - fromX)}rad 95% 70%)`;
}

export class Sketch {
  #backdrop = el("div");
  #sheet = svg("svg.sheet");
  #paths = [];
  #pointer = null;
  #grabbed = null;
  /** The marking that is being drawn. */
  draft = null;
  element = el("div.stage", this.#backdrop, this.#sheet);

  /** It changes `markings` in place, and then calls `onChange`, with true if one was added. */
  constructor(markings, onChange) {
    Object.assign(this, { markings, onChange });
    new ResizeObserver(() => this.draw()).observe(this.element);
    this.element.addEventListener("pointerdown", (event) => this.#press(event));
    this.element.addEventListener("pointermove", (event) => this.#move(event));
    this.element.addEventListener("pointerup", (event) => this.#release(event));
  }

  show(camera, paths) {
    fill(this.#backdrop, picture(camera));
    this.#paths = paths;
    this.draw();
  }

  /** With null, the draft is given up. */
  begin(draft) {
    this.draft = draft;
    this.#pointer = null;
    this.element.classList.toggle("drawing", Boolean(draft));
    this.draw();
  }

  /** Keeps the draft, if it has enough points. */
  finish() {
    if (!this.draft || this.draft.points.length < (this.draft.kind === "ignore" ? 3 : 2)) return;
    this.markings.push(this.draft);
    this.begin(null);
    this.onChange(true);
  }

  draw() {
    const size = this.element.getBoundingClientRect();
    const path = (points) => `M${points.map(([x, y]) => `${x * size.width} ${y * size.height}`).join("L")}`;
    const grab = (marking) => (place) => (this.#grabbed = { marking, place });
    const growing = this.draft && this.#pointer && { ...this.draft, points: [...this.draft.points, this.#pointer] };
    fill(
      this.#sheet,
      svg(
        "g.paths",
        this.#paths.map((points) => svg("path", { d: path(points), stroke: colourOf(points) })),
      ),
      this.markings.map((marking) => drawMarking(marking, size, grab(marking))),
      growing && drawMarking(growing, size, () => {}),
    );
  }

  #press(event) {
    if (event.button !== 0 || !(this.draft || this.#grabbed)) return;
    this.element.setPointerCapture(event.pointerId);
    if (!this.draft) return;
    const { points } = this.draft;
    this.#pointer = this.#pointOf(event);
    // A click on the first point closes an area, and so does a double click.
    if (points.length && [points[0], points.at(-1)].some((point) => this.#isNear(point))) return this.finish();
    this.#add();
  }

  #move(event) {
    this.#pointer = this.#pointOf(event);
    if (this.#grabbed) this.#grabbed.marking.points[this.#grabbed.place] = this.#pointer;
    if (this.#grabbed || this.draft) this.draw();
  }

  #release(event) {
    this.#pointer = this.#pointOf(event);
    if (this.#grabbed) {
      this.#grabbed = null;
      this.onChange();
    } else if (this.draft?.points.length === 1 && !this.#isNear(this.draft.points[0])) {
      // A drag makes a line, as two clicks do.
      this.#add();
      this.finish();
    }
  }

  #add() {
    this.draft.points.push(this.#pointer);
    if (this.draft.kind === "lines") this.finish();
    this.draw();
  }

  #pointOf({ clientX, clientY }) {
    const { left, top, width, height } = this.element.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / height].map((share) =>
      Number(Math.min(Math.max(share, 0), 1).toFixed(4)),
    );
  }

  #isNear([x, y]) {
    const { width, height } = this.element.getBoundingClientRect();
    return Math.hypot((x - this.#pointer[0]) * width, (y - this.#pointer[1]) * height) < NEAR_PX;
  }
}
