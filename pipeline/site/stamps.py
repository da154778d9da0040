"""When a recording began, by its name or by its header."""

import re
import struct
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

_CALENDAR = re.compile(
    r"""(?<!\d) (?P<year>(?:19|20)\d\d) [-_.]? (?P<month>\d\d) [-_.]? (?P<day>\d\d)
        (?: (?P<iso>T) | \s at \s | [-_\s]{0,3} )
        (?P<hour>\d\d|\d(?=\.)) (?P<mark>[-_.:h]?) (?P<minute>\d\d)
        (?: [-_.:m]? (?P<second>\d\d) (?:\.?\d{3})? s? )? (?!\d)
        # After a minus, four digits are an offset only in a name that follows ISO 8601.
        (?: \s? (?P<half>[AP]M)\b | (?P<zone> Z(?![a-z]) | (?(iso)[-+]|\+) \d\d:?\d\d (?!\d) ) )?""",
    re.VERBOSE,
)
_UNIX = re.compile(r"(?<!\d)(?P<seconds>1\d{9})(?P<milliseconds>\d{3})?(?!\d)")
_MP4_EPOCH_S = datetime(1904, 1, 1, tzinfo=UTC).timestamp()
_PLAUSIBLE_S = (datetime(2001, 1, 1, tzinfo=UTC).timestamp(), datetime(2100, 1, 1, tzinfo=UTC).timestamp())
_MAX_BOXES = 64


@dataclass(frozen=True, slots=True)
class NameStamp:
    moment: datetime
    """Without a zone, it is the site's local time."""
    precision_s: float
    label: str
    """The rest of the name."""


def stamp_in_name(stem: str) -> NameStamp | None:
    found = _CALENDAR.search(stem)
    # In 20260302_0001 the last part is more likely a counter than a time.
    if found and (found["second"] or found["mark"]) and (moment := _calendar_moment(found)):
        return NameStamp(moment, 1 if found["second"] else 60, _label(_CALENDAR, stem))
    if found := _UNIX.search(stem):
        moment = datetime.fromtimestamp(int(found["seconds"]) + int(found["milliseconds"] or 0) / 1000, UTC)
        return NameStamp(moment, 1, _label(_UNIX, stem))
    return None


def _label(stamp: re.Pattern[str], stem: str) -> str:
    return "_".join(part for rest in stamp.sub("/", stem).split("/") if (part := rest.strip("-_. ")))


def _calendar_moment(found: re.Match[str]) -> datetime | None:
    hour = int(found["hour"]) % 12 + 12 * (found["half"] == "PM") if found["half"] else int(found["hour"])
    day, clock = "-".join(found.group("year", "month", "day")), f"{hour:02}:{found['minute']}:{found['second'] or '00'}"
    try:
        return datetime.fromisoformat(f"{day}T{clock}{found['zone'] or ''}")
    except ValueError:
        return None


def stamp_in_header(path: Path) -> float | None:
    """The creation time in an MP4 or QuickTime file, as Unix time. OpenCV doesn't pass it on."""
    with path.open("rb") as file:
        if not (_enter(file, b"moov") and _enter(file, b"mvhd")):
            return None
        header = file.read(12).ljust(12, b"\0")
    created_s = _MP4_EPOCH_S + int.from_bytes(header[4:12] if header[0] == 1 else header[4:8])
    return created_s if _PLAUSIBLE_S[0] < created_s < _PLAUSIBLE_S[1] else None


def _enter(file: BinaryIO, wanted: bytes) -> bool:
    """Move to the content of the next box of that kind (ISO/IEC 14496-12, section 4.2)."""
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
