"""The CPU engine."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from workers.boxes import CLASSES, Boxes, Detections, Image
from workers.engines import cells, described
from workers.engines.compiled import Compiled
from workers.engines.engine import Cutout, Descriptions, Frame
from workers.engines.resizing import cut_outs, resized
from workers.engines.weights import Weights


class CpuEngine:
    """A batch would be no faster, so it runs picture by picture."""

    name = "OpenVINO on the CPU"
    classes: Sequence[str] = CLASSES

    def __init__(self, weights: Weights | None = None) -> None:
        self.weights = weights or Weights()
        self._crop_px = self.weights.preset.crop_px
        self._detector, self._descriptor = Compiled(self.weights.detector), Compiled(self.weights.descriptor)

    def load(self, picture: object) -> Frame:
        return picture

    def detect(self, frame: Frame, min_score: float) -> Detections:
        picture = cast("Image", frame)
        outputs = self._detector(resized(picture, *cells.input_size(*picture.shape[1::-1]))[None])
        return cells.merge(cells.decode(np, *outputs)[0], min_score)

    def crop(self, frame: Frame, boxes: Boxes) -> list[Image]:
        return cut_outs(cast("Image", frame), boxes, self._crop_px, self._crop_px)

    def shrink(self, frame: Frame, width: int, height: int) -> Image:
        return resized(cast("Image", frame), width, height)

    def describe(self, cutouts: Sequence[Cutout]) -> Descriptions:
        rows = [described.condense(np, *self._descriptor(np.asarray(each)[None])) for each in cutouts]
        return described.descriptions(np.concatenate(rows), self._crop_px)
