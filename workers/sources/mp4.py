"""What an MP4 or QuickTime header says that OpenCV doesn't pass on (ISO/IEC 14496-12, sections 4.2 and 8.2.2)."""

import struct
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

_EPOCH_S = datetime(1904, 1, 1, tzinfo=UTC).timestamp()
_PLAUSIBLE_S = (datetime(2001, 1, 1, tzinfo=UTC).timestamp(), datetime(2100, 1, 1, tzinfo=UTC).timestamp())
_MAX_BOXES = 64


@dataclass(frozen=True, slots=True)
class MovieHeader:
    created_s: float | None = None
    """Unix time."""
    duration_s: float | None = None


def read_header(path: Path) -> MovieHeader:
    with path.open("rb") as file:
        if not (_enter(file, b"moov") and _enter(file, b"mvhd")):
            return MovieHeader()
        box = file.read(32).ljust(32, b"\0")
    created, _, ticks_per_s, ticks = struct.unpack_from(">QQIQ" if box[0] == 1 else ">IIII", box, 4)
    plausible = _PLAUSIBLE_S[0] < _EPOCH_S + created < _PLAUSIBLE_S[1]
    return MovieHeader(_EPOCH_S + created if plausible else None, ticks / ticks_per_s if ticks_per_s else None)


def _enter(file: BinaryIO, wanted: bytes) -> bool:
    """Move to the content of the next box of that kind."""
    for _ in range(_MAX_BOXES):
        start = file.tell()
        size, kind = struct.unpack(">I4s", file.read(8).ljust(8, b"\0"))
        size = int.from_bytes(file.read(8)) if size == 1 else size
        if kind == wanted:
            return True
        if not 8 <= size < 2**42:
            return False
        file.seek(start + size)
    return False
