"""What an MP4 or QuickTime header says that OpenCV doesn't pass on (ISO/IEC 14496-12, sections 4.2 and 8.2.2)."""

import struct
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

_EPOCH_S = datetime(1904, 1, 1, tzinfo=UTC).timestamp()
_PLAUSIBLE_S = (datetime(2001, 1, 1, tzinfo=UTC).timestamp(), datetime(2100, 1, 1, tzinfo=UTC).timestamp())
_MAX_BOXES, _MAX_BOX_BYTES = 64, 2**42


@dataclass(frozen=True, slots=True)
class MovieHeader:
    created_s: float | None = None
    """Unix time."""
    duration_s: float | None = None
    is_fragmented: bool = False
    """Then the header counts only the frames that come before the first fragment."""


def read_header(path: Path) -> MovieHeader:
    with path.open("rb") as file:
        if not _enter(file, b"moov"):
            return MovieHeader()
        movie = file.tell()
        is_fragmented = _enter(file, b"mvex")
        file.seek(movie)
        if not _enter(file, b"mvhd"):
            return MovieHeader()
        box = file.read(32).ljust(32, b"\0")
    created, _, ticks_per_s, ticks = struct.unpack_from(">QQIQ" if box[0] == 1 else ">IIII", box, 4)
    created_s = _EPOCH_S + created if _PLAUSIBLE_S[0] < _EPOCH_S + created < _PLAUSIBLE_S[1] else None
    return MovieHeader(created_s, ticks / ticks_per_s if ticks_per_s else None, is_fragmented)


def _enter(file: BinaryIO, wanted: bytes) -> bool:
    """Move to the content of the next box of that kind."""
    for _ in range(_MAX_BOXES):
        start = file.tell()
        size, kind = struct.unpack(">I4s", file.read(8).ljust(8, b"\0"))
        size = int.from_bytes(file.read(8)) if size == 1 else size
        if kind == wanted:
            return True
        if not 8 <= size < _MAX_BOX_BYTES:
            return False
        file.seek(start + size)
    return False
