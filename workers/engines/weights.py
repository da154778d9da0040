"""The files that every engine loads, and the names that they give to a run."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from workers.boxes import CLASSES
from workers.errors import InputError

SHIPPED_WEIGHTS = Path(__file__).parent.parent / "weights"
DETECTOR_FILE, DESCRIPTOR_FILE = "detector.onnx", "descriptor.onnx"
INPUT, DETECTOR_OUTPUTS, DESCRIPTOR_OUTPUTS = "pictures", ("cells",), ("embeddings", "pose_logits", "heat_logits")
HALF_SUFFIX = ".fp16"
"""Each weight is stored in fp16, under its torch name and this, and the graph casts it to fp32."""


@dataclass(frozen=True, slots=True)
class Weights:
    folder: Path = SHIPPED_WEIGHTS
    classes: tuple[str, ...] = CLASSES

    @property
    def detector(self) -> Path:
        return self.folder / DETECTOR_FILE

    @property
    def descriptor(self) -> Path:
        return self.folder / DESCRIPTOR_FILE

    @property
    def model(self) -> str:
        """Names the embedding space, which is the same on every device."""
        return f"kpev-compact-{digest(self.descriptor)}"

    def validate(self) -> None:
        for path in (self.detector, self.descriptor):
            digest(path)

    def __str__(self) -> str:
        return f"detector-{digest(self.detector)} and {self.model}"


@cache
def digest(path: Path) -> str:
    """Only weights that parse get a name, so that no run is ever tied to a broken file."""
    import onnx

    content = path.read_bytes()
    try:
        onnx.checker.check_model(content)
    except (ValueError, onnx.checker.ValidationError):
        raise InputError(f"{path} is not a network that `crosscam train` wrote. Give --weights its folder.") from None
    return hashlib.sha256(content).hexdigest()[:10]
