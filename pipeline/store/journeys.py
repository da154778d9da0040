"""The stored links."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Result, func, select

from pipeline.store.log import PAGE
from pipeline.store.rows import insert_rows
from pipeline.store.schema import links, sightings
from pipeline.store.selections import EVERY, Selection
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


def journey_rows(store: Connection, wanted: Selection = EVERY, *, records: bool = False) -> Result[*tuple[Any, ...]]:
    """Journey by journey, in the order in which they began. Those whose first sighting has been deleted come first."""
    first = sightings.alias("first")
    journey = func.coalesce(links.c.journey, sightings.c.id)
    seen = (sightings.c.id.label("sighting"), *sightings.c["camera", "start", "end"])
    columns = (*seen, links.c.confidence, sightings.c.vehicle_class, *links.c[REASONS])
    query = (
        select(journey.label("journey"), *columns)
        .select_from(
            sightings.outerjoin(links, links.c.sighting == sightings.c.id).outerjoin(first, first.c.id == journey)
        )
        .where(*wanted.conditions())
        .order_by(func.coalesce(first.c.end, 0), journey, func.coalesce(links.c.step, 0))
    )
    if records:
        query = query.add_columns(sightings.c.record)
    return store.execute(query.execution_options(yield_per=PAGE))


def count_journeys(store: Connection) -> int:
    """Those of two or more sightings."""
    return store.scalar(select(func.count(links.c.journey.distinct()))) or 0
