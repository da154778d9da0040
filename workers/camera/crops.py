"""Keeps each track's few best crops, so that a vehicle is described three times and not in every frame."""

from dataclasses import dataclass

import numpy as np

from topology.arrays import Floats
from workers.boxes import Detections, areas, at_border, intersections
from workers.camera.association import SURE_SCORE
from workers.engines.engine import Cutout

CROPS_PER_TRACK = 3
APART_S = 0.7
"""Crops closer in time than this show the same thing, so only the better is kept."""
WORTH_REPLACING = 1.15
AMPLE_AREA = 0.03
"""A box of this share of the frame has all the detail that the descriptor can use."""
HIDDEN_CLEARNESS, CUT_WORTH = 0.1, 0.3
"""The least share of a box that is taken to be unhidden, and the worth of one that the border cuts."""


@dataclass(frozen=True, slots=True)
class Crop:
    picture: Cutout
    time_s: float
    quality: float
    aspect: float


def qualities(found: Detections) -> Floats:
    """Large, whole, unhidden and surely a vehicle. Of two boxes that overlap, the lower is usually in front."""
    boxes, area = found.boxes, areas(found.boxes) + 1e-12
    in_front = (boxes[:, 3] > boxes[:, None, 3]) & (found.scores >= SURE_SCORE)
    clear = (1 - (intersections(boxes, boxes) * in_front).sum(1) / area).clip(HIDDEN_CLEARNESS, 1)
    return np.sqrt(np.minimum(area, AMPLE_AREA)) * found.scores * clear**2 * np.where(at_border(boxes), CUT_WORTH, 1)


def place_for(kept: list[Crop], time_s: float, quality: float) -> int | None:
    """The index that a new crop should take, which may be one past the end, or None if it isn't worth cutting."""
    rivals = [index for index, crop in enumerate(kept) if time_s - crop.time_s < APART_S]
    if not rivals and len(kept) < CROPS_PER_TRACK:
        return len(kept)
    weakest = min(rivals or range(len(kept)), key=lambda index: kept[index].quality)
    return weakest if quality > WORTH_REPLACING * kept[weakest].quality else None
