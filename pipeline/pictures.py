"""Still pictures on disk."""

from pathlib import Path

import cv2
import numpy as np

from workers.boxes import Image
from workers.errors import InputError

PICTURE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}


def read_picture(path: Path) -> Image:
    content = np.fromfile(path, np.uint8)
    picture = cv2.imdecode(content, cv2.IMREAD_COLOR) if len(content) else None
    if picture is None:
        raise InputError(f"{path} is not a picture that can be read. Give a JPEG, PNG, WebP, BMP or TIFF file.")
    return picture.view(np.uint8)


def write_picture(path: Path, picture: Image) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imencode(path.suffix, picture)[1].tofile(path)


def files_under(sources: list[Path], suffixes: set[str]) -> list[Path]:
    """The sources that have one of the suffixes, and all such files in those that are folders."""
    paths = (path for source in sources for path in (source.rglob("*") if source.is_dir() else [source]))
    return sorted(path.absolute() for path in paths if path.suffix.lower() in suffixes)
