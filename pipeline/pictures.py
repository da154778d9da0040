"""Still pictures."""

import os
from pathlib import Path

import cv2
import numpy as np

from workers.boxes import Image
from workers.errors import InputError

PICTURE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
MAX_PICTURE_BYTES = 250_000_000


def read_picture(path: Path) -> Image:
    if path.stat().st_size > MAX_PICTURE_BYTES:
        raise InputError(f"{path} is larger than a picture may be ({MAX_PICTURE_BYTES:,} bytes).")
    with path.open("rb") as file:
        return decoded_picture(file.read(path.stat().st_size or MAX_PICTURE_BYTES), str(path))


def decoded_picture(content: bytes, name: str) -> Image:
    """It is turned as its EXIF data says, and grey or transparent ones become plain colour."""
    try:
        picture = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR) if content else None
    except cv2.error:
        most = int(os.environ["OPENCV_IO_MAX_IMAGE_PIXELS"])
        raise InputError(f"{name} has more than {most:,} pixels, or is damaged. Scale it down.") from None
    if picture is None:
        raise InputError(f"{name} is not a picture that can be read. Give a JPEG, PNG, WebP, BMP or TIFF file.")
    return picture.view(np.uint8)


def write_picture(path: Path, picture: Image) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imencode(path.suffix, picture)[1].tofile(path)


def files_under(sources: list[Path], suffixes: set[str]) -> list[Path]:
    """The sources that have one of the suffixes, and all such files in those that are folders, but hidden ones."""
    paths = (path for source in sources for path in (source.rglob("[!.]*") if source.is_dir() else [source]))
    return sorted(path.absolute() for path in paths if path.suffix.lower() in suffixes)
