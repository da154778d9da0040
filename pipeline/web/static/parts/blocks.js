// The pieces that every page is made of.

import { apiUrl, download } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { reporting } from "../lib/page.js";
import { icon } from "./icons.js";

export function heading(title, subtitle, ...controls) {
  return el("header.heading", el("div", el("h1", title), el("p.muted", subtitle)), el("div.controls", controls));
}

export function card(title, ...content) {
  return el("section.card", title && el("h2", title), content);
}

export function empty(title, advice, ...more) {
  return el("div.empty", el("h2", title), el("p", advice), more);
}

export function note(...words) {
  return el("p.note", words);
}

/** A row of headline figures, each [label, value, detail]. */
export function figures(...items) {
  const figure = ([label, value, detail]) =>
    el("div.figure", el("dt", label), el("dd", value), el("dd.detail", detail));
  return el("dl.figures", items.map(figure));
}

/** The tone is good, warn, bad or plain. */
export function badge(words, tone = "plain", title = null) {
  return el("span.badge", { class: tone, title }, words);
}

export function iconButton(name, label, onclick, disabled = false) {
  return el("button.square", { type: "button", title: label, "aria-label": label, onclick, disabled }, icon(name));
}

/** `parameters()` is asked at the click. */
export function downloadLink(words, path, parameters, style = null) {
  const onclick = reporting(async (event) => {
    event.preventDefault();
    link.ariaBusy = true;
    await download(path, parameters()).finally(() => (link.ariaBusy = false));
  });
  const link = el("a", { href: apiUrl(path, parameters()), class: style, onclick }, words);
  return link;
}

export function routeName({ source, target }) {
  return `${source} → ${target}`;
}
