"""The files that every engine loads, and the names that they give to a run."""

import hashlib
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import NamedTuple

from workers.errors import InputError

SHIPPED_WEIGHTS = Path(__file__).parent.parent / "weights"
DETECTOR_FILE, DESCRIPTOR_FILE = "detector.onnx", "descriptor.onnx"
INPUT, DETECTOR_OUTPUTS, DESCRIPTOR_OUTPUTS = "pictures", ("cells",), ("embeddings", "pose_logits", "heat_logits")
HALF_SUFFIX = ".fp16"
"""Each weight is stored in fp16, under its torch name and this, and the graph casts it to fp32."""


class Preset(StrEnum):
    """The descriptor's size: as it ships, or as Huang et al. publish it."""

    COMPACT = "compact"
    PAPER = "paper"

    @property
    def crop_px(self) -> int:
        return 128 if self is Preset.COMPACT else 256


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
        if self.guest_descriptor:
            return _guest_name(self.guest_descriptor)
        return f"kpev-{self.preset}-{digest(self.descriptor)}"

    @property
    def preset(self) -> Preset:
        self.validate()
        return Preset.PAPER if _outline(self.descriptor).input_px == Preset.PAPER.crop_px else Preset.COMPACT

    def validate(self) -> None:
        for path, outputs in ((self.detector, DETECTOR_OUTPUTS), (self.descriptor, DESCRIPTOR_OUTPUTS)):
            if _outline(path).outputs != outputs:
                raise InputError(
                    f"{path} is not a network that `crosscam train` wrote. Name it in a site file instead."
                )

    def __str__(self) -> str:
        detector = _guest_name(self.guest_detector) if self.guest_detector else f"detector-{digest(self.detector)}"
        return f"{detector} and {self.model}"


def digest(path: Path) -> str:
    """Only weights that parse get a name, so that no run is ever tied to a broken file."""
    return _outline(path).digest


class _Outline(NamedTuple):
    digest: str
    input_px: int
    outputs: tuple[str, ...]


@cache
def _outline(path: Path) -> _Outline:
    """OpenVINO reads it, as the onnx package takes half a second to import."""
    from workers.engines.runtime import openvino

    content = path.read_bytes()
    try:
        graph = openvino.Core().read_model(content)
        input_px = graph.inputs[0].partial_shape[1].min_length
    except (RuntimeError, IndexError):
        raise _not_onnx(path) from None
    return _Outline(_short_hash(content), input_px, tuple(each.any_name for each in graph.outputs))


@cache
def _guest_name(source: Path | str) -> str:
    if isinstance(source, str):
        return source
    if source.is_dir():
        return source.name
    import onnx
    from google.protobuf.message import DecodeError

    try:
        # Loading also brings in any weights that the file keeps beside it.
        model = onnx.load(source, "protobuf")
    except (DecodeError, onnx.checker.ValidationError):
        raise _not_onnx(source) from None
    if not model.graph.input:
        raise _not_onnx(source)
    return f"{source.stem}-{_short_hash(model.SerializeToString())}"


def _short_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:10]


def _not_onnx(path: Path) -> InputError:
    return InputError(f"{path} is not a network in ONNX, or a part of it is missing. Copy or export it again.")
