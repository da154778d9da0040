"""An uploaded picture. Its size is read from its header first, as a small file can unpack to gigabytes."""

import struct

import cv2
import numpy as np

from workers.boxes import Image
from workers.errors import InputError

MAX_UPLOAD_BYTES, MAX_PIXELS = 4_000_000, 25_000_000
_JPEG_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_JPEG_SEGMENTS = set(range(0xC0, 0xFF)) - set(range(0xD0, 0xDB))
"""The markers that may come before the pixels, each with a length (ITU T.81, table B.1)."""


def uploaded_picture(content: bytes) -> Image:
    width, height = _stated_size(content)
    if width * height > MAX_PIXELS:
        raise InputError(f"The picture has more than {MAX_PIXELS:,} pixels. Crop it to the vehicle.")
    picture = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR) if width * height else None
    if picture is None:
        raise InputError("That is not a picture that can be read. Send a JPEG or a PNG as the request's body.")
    return picture.view(np.uint8)


def _stated_size(content: bytes) -> tuple[int, ...]:
    """Zeros, if it states none."""
    if content.startswith(b"\x89PNG") and content[12:16] == b"IHDR" and len(content) > 24:
        return struct.unpack_from(">II", content, 16)
    at = 2 if content.startswith(b"\xff\xd8") else len(content)
    while at + 9 < len(content) and content[at] == 0xFF and content[at + 1] in _JPEG_SEGMENTS:
        if content[at + 1] in _JPEG_FRAMES:
            return struct.unpack_from(">HH", content, at + 5)
        at += 2 + int.from_bytes(content[at + 2 : at + 4])
    return 0, 0
