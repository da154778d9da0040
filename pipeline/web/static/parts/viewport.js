// Which part of a map is in view. It fits the map until the user drags or zooms.

import { el } from "../lib/dom.js";
import { iconButton } from "./blocks.js";

const DRAG_PX = 4;
const ZOOM_STEP = 1.6;

export class Viewport {
  scale = 1;
  #centre = { x: 0, y: 0 };
  #moved = false;
  #frame = 0;

  /** `redraw` is called whenever the view or its size changes. Unless `wheelZooms`, the wheel scrolls the page. */
  constructor(canvas, redraw, wheelZooms) {
    this.canvas = canvas;
    this.redraw = () => (this.#frame ||= requestAnimationFrame(() => ((this.#frame = 0), redraw())));
    this.buttons = el(
      "div.zoom",
      iconButton("plus", "Zoom in", () => this.#zoom(ZOOM_STEP)),
      iconButton("minus", "Zoom out", () => this.#zoom(1 / ZOOM_STEP)),
      iconButton("fit", "Show all", () => this.reset()),
    );
    new ResizeObserver(() => {
      const { width, height } = canvas.getBoundingClientRect();
      if (width !== this.width || height !== this.height) this.redraw();
    }).observe(canvas);
    canvas.addEventListener("pointerdown", (event) => this.#drag(event));
    canvas.addEventListener("wheel", (event) => (wheelZooms || event.ctrlKey) && this.#wheel(event), {
      passive: false,
    });
  }

  reset() {
    this.#moved = false;
    this.redraw();
  }

  /** Measures the canvas, and fits these places into it unless the user has chosen the view. */
  fit(places, marginPx, topPx, mostScale) {
    ({ width: this.width, height: this.height } = this.canvas.getBoundingClientRect());
    if (this.#moved || !places.length) return;
    const [xs, ys] = [places.map((each) => each.x), places.map((each) => each.y)];
    const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
    const room = [this.width - 2 * marginPx, this.height - Math.min(marginPx, 60) - topPx].map((px) =>
      Math.max(px, 20),
    );
    this.scale = Math.min(room[0] / (right - left), room[1] / (bottom - top), mostScale);
    this.#centre = { x: (left + right) / 2, y: (top + bottom - (topPx - Math.min(marginPx, 60)) / this.scale) / 2 };
  }

  onScreen({ x, y }) {
    return {
      x: (x - this.#centre.x) * this.scale + this.width / 2,
      y: (y - this.#centre.y) * this.scale + this.height / 2,
    };
  }

  shows({ x, y }, marginPx) {
    return x > -marginPx && y > -marginPx && x < this.width + marginPx && y < this.height + marginPx;
  }

  #shift(rightPx, downPx) {
    this.#centre = { x: this.#centre.x - rightPx / this.scale, y: this.#centre.y - downPx / this.scale };
    this.#moved = true;
    this.redraw();
  }

  /** About a point that is so far from the middle of the canvas. */
  #zoom(factor, rightPx = 0, downPx = 0) {
    this.#shift(-rightPx, -downPx);
    this.scale = Math.min(Math.max(this.scale * factor, 0.01), 100);
    this.#shift(rightPx, downPx);
  }

  #wheel(event) {
    event.preventDefault();
    const { left, top } = this.canvas.getBoundingClientRect();
    this.#zoom(
      2 ** (-event.deltaY / 300),
      event.clientX - left - this.width / 2,
      event.clientY - top - this.height / 2,
    );
  }

  #drag(first) {
    const ended = new AbortController();
    let last = first;
    const move = (event) => {
      const [right, down] = [event.clientX - last.clientX, event.clientY - last.clientY];
      if (last === first && Math.hypot(right, down) < DRAG_PX) return;
      // Once the canvas has the pointer, letting go is no click on a camera or a route.
      this.canvas.setPointerCapture(event.pointerId);
      this.#shift(right, down);
      last = event;
    };
    this.canvas.addEventListener("pointermove", move, { signal: ended.signal });
    for (const end of ["pointerup", "pointercancel"])
      addEventListener(end, () => ended.abort(), { signal: ended.signal });
  }
}
