"""Erases what a live site may no longer keep, a page at a time, by when it was stored."""

import msgspec
from sqlalchemy import Connection, bindparam, select

from pipeline.store.log import PAGE, decode_sighting, last_position
from pipeline.store.rows import put_row
from pipeline.store.schema import arrivals, cameras, heartbeats, links, sightings
from pipeline.store.settings import Setting, get_setting, set_setting


def note_arrivals(store: Connection, now_s: float) -> None:
    put_row(store, arrivals, minute=int(now_s // 60), position=last_position(store))


def next_page(store: Connection, done: Setting, before_s: float) -> tuple[int, int] | None:
    """The first and last positions of some rows that were stored before then, or within a minute after."""
    first = (get_setting(store, done) or 0) + 1
    query = select(arrivals.c.position).where(arrivals.c.minute <= int(before_s // 60))
    last = store.scalar(query.order_by(arrivals.c.minute.desc()).limit(1)) or 0
    return (first, min(last, first + PAGE - 1)) if first <= last else None


def erase_looks(store: Connection, first: int, last: int) -> int:
    """Returns of how many sightings."""
    query = select(sightings.c.position, sightings.c.record).where(sightings.c.position.between(first, last))
    rows = [{"at": position, "record": _without_looks(record)} for position, record in store.execute(query)]
    if rows:
        store.execute(sightings.update().where(sightings.c.position == bindparam("at")), rows)
    set_setting(store, "looks_erased", last)
    return len(rows)


def erase_rows(store: Connection, first: int, last: int) -> int:
    """Returns how many sightings those were."""
    old = sightings.c.position.between(first, last)
    store.execute(links.delete().where(links.c.sighting.in_(select(sightings.c.id).where(old))))
    store.execute(heartbeats.delete().where(heartbeats.c.position.between(first, last)))
    store.execute(arrivals.delete().where(arrivals.c.position < last))
    set_setting(store, "rows_erased", last)
    return store.execute(sightings.delete().where(old)).rowcount


def erase_pictures(store: Connection, before_s: float) -> int:
    return store.execute(
        cameras.update().where(cameras.c.picture_s < before_s).values(picture=None, picture_s=None, boxes=None)
    ).rowcount


def _without_looks(record: bytes) -> bytes:
    bare = msgspec.structs.replace(decode_sighting(record), embedding=None, thumbnail=None, samples=None)
    return msgspec.msgpack.encode(bare)
