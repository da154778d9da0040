// A picture from the user's disk. It is shrunk here, so the server never gets more than it needs.

import { el } from "../lib/dom.js";
import { toast } from "../lib/page.js";
import { icon } from "./icons.js";

const LONGER_SIDE_PX = 512;
let chosen = null;

/** It lasts until the tab is closed or reloaded. */
export function chosenPicture() {
  return chosen;
}

export function pictureDrop(picture, onChosen) {
  async function take(file) {
    if (!file) return;
    try {
      chosen = await shrunk(file);
    } catch {
      return toast(`${file.name} is not a picture that can be read. Give a JPEG, PNG or WebP file.`, "bad");
    }
    onChosen();
  }

  const ondrop = (event) => {
    event.preventDefault();
    take(event.dataTransfer.files[0]);
  };
  const onload = (event) => URL.revokeObjectURL(event.target.src);
  return el(
    "label.drop",
    { ondrop, ondragover: (event) => event.preventDefault() },
    picture ? el("img", { src: URL.createObjectURL(picture), alt: "Your picture", onload }) : icon("vehicle"),
    el("strong", picture ? "Choose another picture" : "Drop a picture here, or choose a file"),
    el("span.muted", "Crop it to the one vehicle. It is not kept."),
    el("input", { type: "file", accept: "image/*", onchange: (event) => take(event.target.files[0]) }),
  );
}

async function shrunk(file) {
  const whole = await createImageBitmap(file);
  const scale = Math.min(1, LONGER_SIDE_PX / Math.max(whole.width, whole.height));
  const canvas = new OffscreenCanvas(Math.ceil(whole.width * scale), Math.ceil(whole.height * scale));
  const pen = Object.assign(canvas.getContext("2d"), { imageSmoothingQuality: "high" });
  pen.drawImage(whole, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type: "image/png" });
}
