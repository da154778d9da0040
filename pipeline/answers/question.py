"""What is asked: of which time, in which intervals, and of which cameras and classes."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np

from pipeline.totals.levels import DAY, HOUR
from pipeline.units import DAY_S
from topology.arrays import Indices
from topology.sighting import LATEST_S
from workers.errors import InputError

QUARTER_S = 900
LONGEST_INTERVAL_S = 366 * DAY_S


@dataclass(frozen=True, slots=True)
class Question:
    from_s: float | None = None
    until_s: float | None = None
    """Unix seconds, taken outwards to whole minutes. By default, all that is stored."""
    interval_s: int | None = QUARTER_S
    """Whole minutes, counted from local midnight. None makes the whole time one interval."""
    cameras: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    """None given means all."""

    def __post_init__(self) -> None:
        if not all(at_s is None or 0 <= at_s <= LATEST_S for at_s in (self.from_s, self.until_s)):
            raise InputError("A time is before 1970 or far in the future. Give one in between.")
        if self.from_s is not None and self.until_s is not None and self.from_s >= self.until_s:
            raise InputError("The time asked for ends before it begins. Give an `until` that is after `from`.")
        if self.interval_s is not None and (
            not 0 < self.interval_s <= LONGEST_INTERVAL_S
            or self.interval_s % (DAY_S if self.interval_s > DAY_S else 60)
        ):
            raise InputError("An interval must be whole minutes up to a day, or whole days up to 366, like 5m or 7d.")


def local_day(minute: int, zone: ZoneInfo) -> date:
    return datetime.fromtimestamp(minute * 60, zone).date()


def minute_of(day: date, zone: ZoneInfo, after_midnight: int = 0) -> int:
    """By the clock on the wall."""
    return int((datetime.combine(day, time(), zone) + timedelta(minutes=after_midnight)).timestamp() // 60)


def grids(first: int, until: int, interval: int, zone: ZoneInfo, days: int) -> Iterator[Indices]:
    """The edges of the intervals that touch those minutes, in runs of about so many days. All are in minutes."""
    day, stride = local_day(first, zone), max(interval // DAY, 1)
    while minute_of(day, zone) < until:
        starts = [day + timedelta(stride * number) for number in range(max(days // stride, 1))]
        day = starts[-1] + timedelta(stride)
        wanted = [each for each in starts if each <= local_day(until, zone)]
        last = minute_of(wanted[-1] + timedelta(stride), zone)
        edges = np.unique(np.concatenate([*(_starts_in(each, interval, zone) for each in wanted), [last]]))
        yield edges[max(np.searchsorted(edges, first, "right") - 1, 0) : np.searchsorted(edges, until) + 1]


def _starts_in(day: date, interval: int, zone: ZoneInfo) -> Indices:
    """Short intervals go by elapsed time, so the hour that comes twice in autumn has its own. Others go by the wall."""
    if interval <= HOUR:
        return np.arange(minute_of(day, zone), minute_of(day + timedelta(1), zone), interval)
    return np.array([minute_of(day, zone, after) for after in range(0, DAY, interval)])
