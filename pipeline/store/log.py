"""The stored log. Sightings and heartbeats have a table each, and one sequence of positions between them."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from sqlalchemy import Connection, Row, func, select

from pipeline.store.rows import insert_rows, is_among
from pipeline.store.schema import heartbeats, sightings
from pipeline.store.selections import EVERY, Selection
from pipeline.store.settings import get_setting, set_setting
from topology.sighting import Heartbeat, Record, Sighting
from topology.strays import Stray, strays

PAGE = 2000
SPANS_PER_QUERY = 50
"""The database tries each of their cameras with each of their times."""
decode_sighting = msgspec.msgpack.Decoder(Sighting).decode


def sighting_row(sighting: Sighting) -> dict[str, object]:
    columns = {name: getattr(sighting, name) for name in ("id", "camera", "start", "end", "vehicle_class")}
    return columns | {"record": msgspec.msgpack.encode(sighting)}


def last_position(store: Connection) -> int:
    """A position is never given twice, even if its record was taken back."""
    return get_setting(store, "last_position") or 0


def append(store: Connection, records: Sequence[Record], stretch: int | None = None, district: int = 0) -> None:
    """The same id twice is one sighting."""
    first = last_position(store) + 1
    encode, numbered = msgspec.msgpack.encode, list(enumerate(records, first))
    seen = [
        (at, each.id, each.camera, each.start, each.end, each.vehicle_class, stretch, district, encode(each))
        for at, each in numbered
        if isinstance(each, Sighting)
    ]
    beats = [
        (at, *msgspec.structs.astuple(each), stretch, district) for at, each in numbered if isinstance(each, Heartbeat)
    ]
    insert_rows(store, sightings, sightings.c.keys(), seen)
    insert_rows(store, heartbeats, heartbeats.c.keys(), beats)
    set_setting(store, "last_position", first + len(records) - 1)


def new_among(store: Connection, records: Sequence[Record]) -> list[Record]:
    """Without those that are stored, or come twice. A heartbeat is known by its camera and its span."""
    keys = [each.id if isinstance(each, Sighting) else msgspec.structs.astuple(each)[:3] for each in records]
    ids = [key for key in keys if isinstance(key, str)]
    known: set[object] = {row.id for row in rows_by_id(store, ids, "id")}
    spans = [key for key in keys if isinstance(key, tuple)]
    for first in range(0, len(spans), SPANS_PER_QUERY):
        cameras, froms_s, _ = zip(*spans[first : first + SPANS_PER_QUERY], strict=True)
        query = select(*heartbeats.c["camera", "watched_from", "watched_until"])
        query = query.where(heartbeats.c.camera.in_(set(cameras)), heartbeats.c.watched_from.in_(set(froms_s)))
        known.update(map(tuple, store.execute(query)))
    new = []
    for key, record in zip(keys, records, strict=True):
        if key not in known:
            known.add(key)
            new.append(record)
    return new


def rows_by_id(store: Connection, ids: Sequence[str], *columns: str) -> Sequence[Row[*tuple[Any, ...]]]:
    if not ids:
        return []
    return store.execute(select(*sightings.c[columns]).where(is_among(store, sightings.c.id, ids))).all()


def count_sightings(store: Connection) -> int:
    return store.scalar(select(func.count()).select_from(sightings)) or 0


def stray_cameras(store: Connection) -> list[Stray]:
    spans = select(sightings.c.camera, func.min(sightings.c.end), func.max(sightings.c.end)).group_by("camera")
    return strays({camera: (first_s, last_s) for camera, first_s, last_s in store.execute(spans)})


def in_time_order(store: Connection, wanted: Selection = EVERY) -> Iterator[list[Sighting]]:
    """Pages in the order (end, id). Don't commit while reading them."""
    query = select(sightings.c.record).where(*wanted.conditions()).order_by(sightings.c.end, sightings.c.id)
    for page in store.scalars(query.execution_options(yield_per=PAGE)).partitions():
        yield list(map(decode_sighting, page))


def in_log_order(store: Connection, after_position: int, district: int = 0) -> Iterator[tuple[int, Record]]:
    beat_columns = [heartbeats.c[name] for name in ("position", *Heartbeat.__struct_fields__)]
    for first in range(after_position + 1, last_position(store) + 1, PAGE):
        seen, beats = (
            select(*columns).where(table.c.position.between(first, first + PAGE - 1), table.c.district == district)
            for table, columns in ((sightings, sightings.c["position", "record"]), (heartbeats, beat_columns))
        )
        page: dict[int, Record] = {position: decode_sighting(record) for position, record in store.execute(seen)}
        page |= {position: Heartbeat(*fields) for position, *fields in store.execute(beats)}
        yield from sorted(page.items())
