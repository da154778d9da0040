"""The stored log of sightings and heartbeats."""

from collections.abc import Iterator, Sequence

import msgspec
from sqlalchemy import Connection, func, select
from sqlalchemy.dialects.sqlite import insert

from pipeline.store.schema import heartbeats, sightings
from topology.sighting import Heartbeat, Sighting

PAGE = 2000
decode_sighting = msgspec.msgpack.Decoder(Sighting).decode


def sighting_row(sighting: Sighting) -> dict[str, object]:
    columns = {name: getattr(sighting, name) for name in ("id", "camera", "start", "end", "vehicle_class")}
    return columns | {"record": msgspec.msgpack.encode(sighting)}


def append_sightings(store: Connection, batch: Sequence[Sighting], stretch: int | None = None) -> None:
    """The same id twice is one sighting."""
    if batch:
        store.execute(
            insert(sightings).values(stretch=stretch).on_conflict_do_nothing(), list(map(sighting_row, batch))
        )


def append_heartbeat(store: Connection, heartbeat: Heartbeat, stretch: int) -> None:
    store.execute(heartbeats.insert(), msgspec.structs.asdict(heartbeat) | {"stretch": stretch})


def count_sightings(store: Connection, until_position: int | None = None) -> int:
    query = select(func.count()).select_from(sightings)
    return store.scalar(query if until_position is None else query.where(sightings.c.position <= until_position)) or 0


def in_time_order(store: Connection, camera: str | None = None) -> Iterator[list[Sighting]]:
    """Pages in the order (end, id). Don't commit while reading them."""
    query = select(sightings.c.record).order_by(sightings.c.end, sightings.c.id)
    for page in store.scalars(query.where(sightings.c.camera == camera) if camera else query).partitions(PAGE):
        yield list(map(decode_sighting, page))


def in_log_order(store: Connection, after_position: int) -> Iterator[tuple[int, Sighting]]:
    query = select(sightings.c.position, sightings.c.record).order_by(sightings.c.position).limit(PAGE)
    while page := store.execute(query.where(sightings.c.position > after_position)).all():
        yield from ((position, decode_sighting(record)) for position, record in page)
        after_position = page[-1].position
