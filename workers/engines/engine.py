"""What a camera worker asks of an engine, on any device."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from topology.arrays import Embeddings, Floats
from workers.boxes import Boxes, Detections, Image

CROP_PX = 128
SHIPPED_WEIGHTS = Path(__file__).parent.parent / "weights"
DETECTOR_FILE, DESCRIPTOR_FILE = "detector.onnx", "descriptor.onnx"

Frame = object
"""A decoded picture, in whatever form its source and the engine agree on."""


@dataclass(frozen=True, slots=True)
class Descriptions:
    """One row for each crop."""

    embeddings: Embeddings
    """Of unit length."""
    poses: Floats
    """Shares of front, rear, left and right."""
    keypoints: Floats
    """Crops x 20 x (x, y, score), as fractions of the crop."""

    def __getitem__(self, rows: slice) -> "Descriptions":
        return Descriptions(self.embeddings[rows], self.poses[rows], self.keypoints[rows])


class Engine(Protocol):
    """An answer depends on its own input alone, never on the rest of the batch. Any thread may ask."""

    @property
    def model(self) -> str:
        """Names the descriptor's weights, and so the embedding space."""

    @property
    def detector(self) -> str:
        """Names the detector's weights."""

    @property
    def classes(self) -> Sequence[str]: ...

    def detect(self, frames: Sequence[Frame], min_score: float) -> list[Detections]: ...

    def crop(self, frame: Frame, box: Boxes) -> Image:
        """The box's content, stretched to CROP_PX square."""

    def aspect(self, frame: Frame) -> float:
        """Its width over its height."""

    def describe(self, crops: Sequence[Image]) -> Descriptions: ...
