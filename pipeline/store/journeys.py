"""The stored links, and the matcher's snapshot that goes with them."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Result, func, select

from pipeline.store.schema import links, sightings, snapshots
from pipeline.store.settings import set_setting
from topology.journey import Link


def add_links(store: Connection, batch: Sequence[Link]) -> None:
    if batch:
        store.execute(links.insert(), [{name: getattr(link, name) for name in links.c.keys()} for link in batch])  # noqa: SIM118


def forget_links(store: Connection) -> None:
    store.execute(links.delete())
    store.execute(snapshots.delete())
    set_setting(store, "matched", None)


def save_snapshot(store: Connection, position: int, state: bytes) -> None:
    store.execute(snapshots.delete())
    store.execute(snapshots.insert().values(position=position, state=state))


def load_snapshot(store: Connection) -> tuple[int, bytes | None]:
    row = store.execute(select(snapshots)).first()
    return (row.position, row.state) if row else (0, None)


def journey_rows(store: Connection) -> Result[*tuple[Any, ...]]:
    """Every sighting, journey by journey, in the order in which the journeys began."""
    first = sightings.alias("first")
    journey = func.coalesce(links.c.journey, sightings.c.id)
    columns = (sightings.c.camera, sightings.c.start, sightings.c.end, links.c.confidence, sightings.c.vehicle_class)
    query = (
        select(journey.label("journey"), sightings.c.id.label("sighting"), *columns)
        .select_from(sightings.outerjoin(links, links.c.sighting == sightings.c.id).join(first, first.c.id == journey))
        .order_by(first.c.end, first.c.id, sightings.c.end)
    )
    return store.execute(query)


def hop_rows(store: Connection) -> Result[*tuple[Any, ...]]:
    """For every link, its two cameras and its travel time, in the order of those."""
    before, after = sightings.alias("before"), sightings.alias("after")
    columns = (
        before.c.camera.label("source"),
        after.c.camera.label("target"),
        (after.c.end - before.c.end).label("seconds"),
    )
    joined = links.join(before, before.c.id == links.c.previous).join(after, after.c.id == links.c.sighting)
    return store.execute(select(*columns).select_from(joined).order_by(*columns))


def count_journeys(store: Connection) -> int:
    """Those of two or more sightings."""
    return store.scalar(select(func.count(links.c.journey.distinct()))) or 0
