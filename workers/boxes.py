"""Boxes are rows of left, top, right, bottom. Engines and the tracker give them as fractions of the frame."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

CLASSES = ("car", "truck", "bus", "motorcycle")
IMAGENET_MEAN, IMAGENET_SPREAD = np.array([123.7, 116.3, 103.5]), np.array([58.4, 57.1, 57.4])
"""Of red, green and blue."""
BORDER = 0.006
"""A box this near the frame's edge is taken to be cut by it."""
MIN_SIDE = 1e-4
"""A thinner box is taken to be empty."""

Image = NDArray[np.uint8]
"""Height x width x (blue, green, red)."""
Boxes = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Detections:
    """The vehicles in one frame, best first."""

    boxes: Boxes
    scores: NDArray[np.float64]
    class_shares: NDArray[np.float64]
    """One row per box and one column per class; rows sum to one."""

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, chosen: NDArray[np.bool_] | NDArray[np.intp]) -> "Detections":
        return Detections(self.boxes[chosen], self.scores[chosen], self.class_shares[chosen])


def sizes(boxes: Boxes) -> NDArray[np.float64]:
    return boxes[..., 2:] - boxes[..., :2]


def centres(boxes: Boxes) -> NDArray[np.float64]:
    return (boxes[..., 2:] + boxes[..., :2]) / 2


def areas(boxes: Boxes) -> NDArray[np.float64]:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def at_border(boxes: Boxes) -> NDArray[np.bool_]:
    return np.abs(boxes - 0.5).max(1) > 0.5 - BORDER


def intersections(first: Boxes, second: Boxes) -> NDArray[np.float64]:
    """The area that each of the first boxes shares with each of the second."""
    sides = np.minimum(first[:, None, 2:], second[:, 2:]) - np.maximum(first[:, None, :2], second[:, :2])
    sides = np.maximum(sides, 0)
    return sides[..., 0] * sides[..., 1]


def overlaps(first: Boxes, second: Boxes) -> NDArray[np.float64]:
    """Intersection over union of each of the first boxes with each of the second."""
    shared = intersections(first, second)
    return shared / (areas(first)[:, None] + areas(second) - shared + 1e-12)
