"""Finds other people's models, which a site file or an option names in the place of ours."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from pipeline.site.paths import typed_path
from workers.errors import InputError

if TYPE_CHECKING:
    from pipeline.site.file import Site

MODEL_SUFFIXES = {".engine", ".onnx", ".pt", ".pth"}

Guests = tuple[Path | str | None, Path | None]
"""The detector and the descriptor, as `Weights` takes them."""


def guests_of(site: "Site", path: Path) -> Guests:
    return find_guests(site.detector, site.descriptor, path.parent)


def find_guests(detector: str | None, descriptor: str | None, base: Path = Path()) -> Guests:
    if detector and _is_hub_name(detector, base):
        return detector, _model_path(descriptor, base)
    return _model_path(detector, base), _model_path(descriptor, base)


def _is_hub_name(text: str, base: Path) -> bool:
    owner, _, name = text.partition("/")
    is_plain = re.fullmatch(r"\w[\w.-]*/[\w.-]+", text) and Path(name).suffix.lower() not in MODEL_SUFFIXES
    return bool(is_plain) and not (base / owner).exists()


def _model_path(text: str | None, base: Path) -> Path | None:
    if not text:
        return None
    if not (path := typed_path(text, base)).exists():
        raise InputError(f"The model {path} does not exist. Check the path.")
    return path
