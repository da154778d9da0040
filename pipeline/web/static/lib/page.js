// One visit to one page: its parameters, and the parts of it that follow the store.

import { ApiError } from "./api.js";
import { el, fill, pageUrl } from "./dom.js";
import { site } from "./site.js";

/** A page is redrawn for at most this share of the time, so that open tabs can't slow the matcher. */
const BUSY_SHARE = 0.1;
const LEAST_PAUSE_MS = 1000;

export class Page {
  #parts = [];
  #refreshing = false;
  #stale = false;
  closed = false;
  failed = false;
  hasShownFinal = false;

  constructor(address) {
    const [, name, query] = address.match(/^#?\/?([^?]*)\??(.*)$/);
    this.name = name;
    this.parameters = Object.fromEntries(new URLSearchParams(query));
  }

  /** A parameter as a number, or undefined. */
  number(name) {
    const value = Number.parseFloat(this.parameters[name]);
    return Number.isFinite(value) ? value : undefined;
  }

  /** Opens this page again with other parameters. */
  change(parameters) {
    location.hash = pageUrl(this.name, { ...this.parameters, ...parameters });
  }

  /** Puts them in the address, so that it can be shared, and leaves the page as it is. */
  note(parameters) {
    Object.assign(this.parameters, parameters);
    history.replaceState(null, "", pageUrl(this.name, this.parameters));
  }

  /** Runs `update` now, and again whenever the store has changed, unless what it shows `isSettled()`. */
  async follow(update, isSettled = () => false) {
    this.#parts.push(() => isSettled() || update());
    await update();
  }

  /** An element that holds what `draw` gives, drawn again whenever the store has changed. */
  async live(draw) {
    const holder = el("div.contents");
    await this.follow(async () => {
      // A live site changes all the time, and a chart that is being read can wait for the next change.
      if (site.state === "live" && holder.querySelector(".chart:hover")) return;
      const content = await draw();
      const scrolled = [...holder.querySelectorAll(".scroll")].map((each) => [each.scrollLeft, each.scrollTop]);
      fill(holder, content);
      holder.querySelectorAll(".scroll").forEach((each, place) => each.scrollTo(...(scrolled[place] ?? [0, 0])));
    });
    return holder;
  }

  async refresh() {
    this.#stale = true;
    if (this.#refreshing) return;
    this.#refreshing = true;
    while (this.#stale && !this.closed && !this.failed) {
      this.#stale = false;
      const began = performance.now();
      await Promise.all(this.#parts.map((update) => reporting(update)()));
      await new Promise((resume) =>
        setTimeout(resume, Math.max((performance.now() - began) / BUSY_SHARE, LEAST_PAUSE_MS)),
      );
    }
    this.#refreshing = false;
  }
}

/** Wraps an action, so that the server's refusal of it is shown to the user. */
export function reporting(action) {
  return async (...parameters) => {
    try {
      await action(...parameters);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      toast(error.message, "bad");
    }
  };
}

export function toast(message, tone = "good") {
  document.querySelector(".toast")?.remove();
  const shown = el("div.toast", { role: "status", class: tone }, message);
  document.body.append(shown);
  setTimeout(() => shown.remove(), tone === "bad" ? 9000 : 3500);
}
