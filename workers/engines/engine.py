"""What a camera worker asks of an engine, on any device."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from topology.arrays import Embeddings, Floats
from workers.boxes import Boxes, Detections, Image
from workers.engines.weights import Weights

DETECTOR_BATCH, FEW_CUTOUTS, MANY_CUTOUTS = 8, 12, 128
"""The sizes of a GPU's batches."""
WHOLE_FRAME = np.array([[0.0, 0, 1, 1]])

Frame = object
"""A decoded picture, wherever its engine keeps it."""


@runtime_checkable
class Cutout(Protocol):
    """A box's content, stretched to the descriptor's input, wherever its engine keeps it. An Image is one."""

    def __array__(self) -> Image: ...


@dataclass(frozen=True, slots=True)
class Descriptions:
    """One row for each cutout."""

    embeddings: Embeddings
    """Of unit length."""
    poses: Floats
    """Shares of front, rear, left and right."""
    keypoints: Floats
    """Cutouts x 20 x (x, y, score), as fractions of the cutout."""

    def __getitem__(self, rows: slice) -> "Descriptions":
        return Descriptions(self.embeddings[rows], self.poses[rows], self.keypoints[rows])


class Engine(Protocol):
    """Any thread may ask. An answer depends on its own call alone, never on what else is asked meanwhile."""

    @property
    def name(self) -> str:
        """Such as "CUDA on NVIDIA H100"."""

    @property
    def weights(self) -> Weights: ...

    @property
    def classes(self) -> Sequence[str]: ...

    def load(self, picture: object) -> Frame:
        """From an Image, or from what a decoder on the same device gave."""

    def detect(self, frame: Frame, min_score: float) -> Detections: ...

    def crop(self, frame: Frame, boxes: Boxes) -> Sequence[Cutout]: ...

    def shrink(self, frame: Frame, width: int, height: int) -> Image:
        """The whole frame, in the CPU's memory."""

    def describe(self, cutouts: Sequence[Cutout]) -> Descriptions:
        """Of at least one."""
