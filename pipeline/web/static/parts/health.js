// How a camera is doing, and what it sees.

import { apiUrl } from "../lib/api.js";
import { el, svg } from "../lib/dom.js";
import { capitalised } from "../lib/format.js";
import { moment } from "../lib/time.js";
import { badge } from "./blocks.js";

const TONES = { watching: "good", overloaded: "warn", moved: "warn", frozen: "bad", down: "bad" };

export function toneOfCamera(camera) {
  return TONES[camera.state] ?? "plain";
}

/** Recordings have no state, and get none. */
export function stateBadge(camera) {
  const detail = camera.state && `Since ${moment(camera.since_s)}. ${camera.detail ?? ""}`;
  return camera.state && badge(capitalised(camera.state), toneOfCamera(camera), detail);
}

/** The time is in the address so that a new picture is fetched, and an old one isn't. */
export function pictureUrl(camera) {
  return apiUrl("camera/picture", { name: camera.name, taken_s: camera.picture_s });
}

/** Once they are in the browser's cache, new pictures replace the old without a flicker. */
export function preloadPictures(cameras) {
  const pictured = cameras.filter((camera) => camera.picture_s != null);
  return Promise.allSettled(pictured.map((camera) => el("img", { src: pictureUrl(camera) }).decode()));
}

/** The camera's picture with a box on each vehicle. */
export function picture(camera) {
  if (camera.picture_s == null) return el("div.picture.none", el("span", "No picture"));
  const box = ([left, top, right, bottom]) =>
    svg("rect", { x: left, y: top, width: right - left, height: bottom - top });
  return el(
    "div.picture",
    el("img", { src: pictureUrl(camera), alt: `${camera.name}, ${moment(camera.picture_s)}` }),
    svg("svg.boxes", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }, (camera.boxes ?? []).map(box)),
  );
}
