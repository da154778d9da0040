"""The CPU engine, with either network or both replaced."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol, cast

import numpy as np

from topology.arrays import Floats, unit_rows
from workers.boxes import MIN_SIDE, Boxes, Detections, Image, sizes
from workers.engines import cells
from workers.engines.cpu import CpuEngine
from workers.engines.engine import Cutout, Descriptions, Frame
from workers.engines.resizing import cut_outs, resized
from workers.engines.weights import Weights
from workers.errors import InputError
from workers.guests.reid import Reid
from workers.guests.yolo import Yolo


class Detector(Protocol):
    vehicles: dict[int, str]

    def __call__(self, picture: Image) -> tuple[Floats, Floats]:
        """Boxes as fractions of the picture, and for each a score for each of `vehicles`."""


class GuestEngine(CpuEngine):
    def __init__(self, weights: Weights) -> None:
        super().__init__(weights)
        self._other_detector = _detector(weights.guest_detector) if weights.guest_detector else None
        self._reid = Reid(weights.guest_descriptor) if weights.guest_descriptor else None
        self.name = f"{' and '.join(map(str, weights.guests))} on the CPU"
        if self._other_detector:
            self.classes = list(self._other_detector.vehicles.values())
        if not self.classes:
            raise InputError(f"{weights.guest_detector} detects no kind of vehicle. Choose another detector.")

    def detect(self, frame: Frame, min_score: float) -> Detections:
        if not self._other_detector:
            return super().detect(frame, min_score)
        boxes, scores = self._other_detector(cast("Image", frame))
        # A box of no area overlaps nothing, not even itself, so it could not be merged.
        sound = np.isfinite(np.c_[boxes, scores]).all(1)
        sound[sound] = (sizes(boxes[sound].clip(0, 1)) > MIN_SIDE).all(1)
        boxes, scores = boxes[sound], scores[sound].clip(1e-9, 1)
        return cells.merge(np.c_[scores.max(1), boxes, np.log(scores)], min_score)

    def crop(self, frame: Frame, boxes: Boxes) -> list[Image]:
        return cut_outs(cast("Image", frame), boxes, *self._reid.size) if self._reid else super().crop(frame, boxes)

    def describe(self, cutouts: Sequence[Cutout]) -> Descriptions:
        """The pose and the keypoints are ours in any case."""
        pictures = list(map(np.asarray, cutouts))
        ours = super().describe([resized(picture, self._crop_px, self._crop_px) for picture in pictures])
        if not self._reid:
            return ours
        return replace(ours, embeddings=unit_rows(np.array([self._reid(picture) for picture in pictures])))


def _detector(source: Path | str) -> Detector:
    if isinstance(source, Path) and not source.is_dir():
        return Yolo(source)
    if not find_spec("transformers"):
        raise InputError(f"The detector {source} needs transformers. Install crosscam's `train` extra.")
    from workers.guests.hub import HubDetector

    return HubDetector(str(source))
