"""When a recording began, by its name."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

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


@dataclass(frozen=True, slots=True)
class NameStamp:
    moment: datetime
    """Without a zone, it is the site's local time."""
    precision_s: float
    before: str
    after: str
    """The rest of the name, on each side of the time."""


def stamp_in_name(stem: str) -> NameStamp | None:
    found = _CALENDAR.search(stem)
    # In 20260302_0001 the last part is more likely a counter than a time.
    if found and (found["second"] or found["mark"]) and (moment := _calendar_moment(found)):
        return NameStamp(moment, 1 if found["second"] else 60, *_sides(_CALENDAR, stem))
    if found := _UNIX.search(stem):
        moment = datetime.fromtimestamp(int(found["seconds"]) + int(found["milliseconds"] or 0) / 1000, UTC)
        return NameStamp(moment, 1, *_sides(_UNIX, stem))
    return None


def _sides(stamp: re.Pattern[str], stem: str) -> tuple[str, str]:
    before, *_, after = stamp.sub("/", stem).split("/")
    return before.strip("-_. "), after.strip("-_. ")


def _calendar_moment(found: re.Match[str]) -> datetime | None:
    hour = int(found["hour"]) % 12 + 12 * (found["half"] == "PM") if found["half"] else int(found["hour"])
    day, clock = "-".join(found.group("year", "month", "day")), f"{hour:02}:{found['minute']}:{found['second'] or '00'}"
    try:
        return datetime.fromisoformat(f"{day}T{clock}{found['zone'] or ''}")
    except ValueError:
        return None
