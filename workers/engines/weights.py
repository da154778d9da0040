"""The files that every engine loads, and the names that they give to a run."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from workers.errors import InputError

SHIPPED_WEIGHTS = Path(__file__).parent.parent / "weights"
DETECTOR_FILE, DESCRIPTOR_FILE = "detector.onnx", "descriptor.onnx"
INPUT, DETECTOR_OUTPUTS, DESCRIPTOR_OUTPUTS = "pictures", ("cells",), ("embeddings", "pose_logits", "heat_logits")
HALF_SUFFIX = ".fp16"
"""Each weight is stored in fp16, under its torch name and this, and the graph casts it to fp32."""


@dataclass(frozen=True, slots=True)
class Weights:
    folder: Path = SHIPPED_WEIGHTS
    guest_detector: Path | str | None = None
    """In the place of ours: an ONNX file, or a Hugging Face model's folder or name."""
    guest_descriptor: Path | None = None

    @property
    def guests(self) -> list[Path | str]:
        return [each for each in (self.guest_detector, self.guest_descriptor) if each]

    @property
    def detector(self) -> Path:
        return self.folder / DETECTOR_FILE

    @property
    def descriptor(self) -> Path:
        return self.folder / DESCRIPTOR_FILE

    @property
    def model(self) -> str:
        """Names the embedding space, which is the same on every device."""
        return _name(self.guest_descriptor) if self.guest_descriptor else f"kpev-compact-{digest(self.descriptor)}"

    def validate(self) -> None:
        for path in (self.detector, self.descriptor):
            digest(path)

    def __str__(self) -> str:
        return f"{_name(self.guest_detector or self.detector)} and {self.model}"


def _name(source: Path | str) -> str:
    if isinstance(source, str):
        return source
    return source.name if source.is_dir() else f"{source.stem}-{digest(source)}"


@cache
def digest(path: Path) -> str:
    """Only weights that parse get a name, so that no run is ever tied to a broken file."""
    import onnx
    from google.protobuf.message import DecodeError

    try:
        # Loading also brings in any weights that the file keeps beside it.
        if (model := onnx.load(path, "protobuf")).graph.node:
            return hashlib.sha256(model.SerializeToString()).hexdigest()[:10]
    except (DecodeError, onnx.checker.ValidationError):
        pass
    raise InputError(f"{path} is not a network in ONNX, or a part of it is missing. Copy or export it again.")
