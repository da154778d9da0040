"""The stored links."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Result, func, select

from pipeline.store.rows import insert_rows
from pipeline.store.schema import links, sightings
from pipeline.store.settings import get_setting, set_setting
from pipeline.store.states import save_state
from topology.journey import REASONS, Link


def add_links(store: Connection, batch: Sequence[Link]) -> None:
    """A link that is already there is dropped, and keeps its number."""
    if batch:
        first = last_link(store) + 1
        insert_rows(store, links, links.c.keys(), [(*link, number) for number, link in enumerate(batch, first)])
        set_setting(store, "last_link", first + len(batch) - 1)


def last_link(store: Connection) -> int:
    return get_setting(store, "last_link") or 0


def forget_links(store: Connection) -> None:
    store.execute(links.delete())
    save_state(store, "snapshot", None)
    set_setting(store, "matched", None)
    set_setting(store, "late", None)


def journey_rows(store: Connection) -> Result[*tuple[Any, ...]]:
    """Every sighting, journey by journey, in the order in which the journeys began."""
    first = sightings.alias("first")
    journey = func.coalesce(links.c.journey, sightings.c.id)
    columns = (sightings.c.camera, sightings.c.start, sightings.c.end, links.c.confidence, sightings.c.vehicle_class)
    query = (
        select(journey.label("journey"), sightings.c.id.label("sighting"), *columns, *links.c[REASONS])
        .select_from(sightings.outerjoin(links, links.c.sighting == sightings.c.id).join(first, first.c.id == journey))
        .order_by(first.c.end, first.c.id, func.coalesce(links.c.step, 0))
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
