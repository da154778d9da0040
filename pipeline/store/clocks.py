"""What each day's graph knew of the clocks. They drift, so a travel time is judged by those of its own day."""

from collections import defaultdict

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, func, select

from pipeline.store.rows import put_row
from pipeline.store.schema import clocks, sightings
from pipeline.units import DAY_S


class Evidence(Struct, frozen=True):
    roads: list[tuple[str, str, float, float]]
    """Two cameras, how far the second one's clock is ahead of the first one's, and how far that may be out."""
    sure_shares: list[tuple[str, str, float]]
    """Two cameras, and the share of the links from one to the other that were sure."""


def note_clocks(store: Connection, evidence: Evidence, district: int) -> None:
    """Under the day of the sighting that was stored last."""
    last_s = store.scalar(select(sightings.c.end).order_by(sightings.c.position.desc()).limit(1)) or 0
    content = msgspec.msgpack.encode(evidence)
    put_row(store, clocks, district=district, day=int(last_s // DAY_S), content=content)


def clocks_by_day(store: Connection, first_day: int, last_day: int) -> dict[int, tuple[bytes, ...]]:
    """For each day that has any, every district's `Evidence` as MessagePack. The nearest earlier day is there too.

    Recordings note their clocks once, at the end, so where nothing is as early as that, the earliest stands in.
    """
    earlier = select(func.max(clocks.c.day)).where(clocks.c.day <= first_day).scalar_subquery()
    earliest = select(func.min(clocks.c.day)).scalar_subquery()
    wanted = clocks.c.day.between(func.coalesce(earlier, first_day), last_day) | (clocks.c.day == earliest)
    found: dict[int, tuple[bytes, ...]] = defaultdict(tuple)
    for day, _, content in store.execute(select(clocks).where(wanted).order_by(clocks.c.day, clocks.c.district)):
        found[day] += (content,)
    return dict(found)
