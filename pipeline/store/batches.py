"""The batches of sightings, heartbeats and links from which totals are kept."""

from collections.abc import Collection, Sequence
from operator import itemgetter

from sqlalchemy import Connection, func, literal, select

from pipeline.store.rows import insert_rows
from pipeline.store.schema import heartbeats, links, sightings, stops


def records_between(
    store: Connection, after: int, last: int, cameras: Collection[str] | None = None
) -> Sequence[bytes]:
    """The sightings at those positions."""
    query = select(sightings.c.record).where(sightings.c.position.between(after + 1, last))
    if cameras is not None:
        # The concatenation keeps the database from searching each camera's whole index.
        query = query.where(sightings.c.camera.concat("").in_(list(cameras)))
    return store.scalars(query).all()


def beats_between(store: Connection, after: int, last: int) -> Sequence[tuple[str, float, float]]:
    query = select(*heartbeats.c["camera", "watched_from", "watched_until"])
    return store.execute(query.where(heartbeats.c.position.between(after + 1, last))).all()


def journeys_with_links(store: Connection, after: int, last: int) -> list[tuple[str, int, int, int, bytes]]:
    """The journeys of the links with those numbers, as far as they went by the last of them, in order.

    A row is a journey, a step, its link's number or 0, and its sighting's position and record.
    """
    touched = select(links.c.journey).where(links.c.number.between(after + 1, last))
    seen = (sightings.c.position, sightings.c.record)
    firsts = select(sightings.c.id, literal(0), literal(0), *seen).where(sightings.c.id.in_(touched))
    rest = (
        select(links.c.journey, links.c.step, links.c.number, *seen)
        .join_from(links, sightings, sightings.c.id == links.c.sighting)
        .where(links.c.journey.in_(touched), links.c.number + 0 <= last)
    )
    return sorted(store.execute(firsts.union_all(rest)).all(), key=itemgetter(0, 1))


def doubt_between(store: Connection, after: int, last: int) -> tuple[int, float]:
    """How many links have those numbers, and by how much their confidences fall short of 1 in all."""
    query = select(func.count(), func.sum(1 - links.c.confidence)).where(links.c.number.between(after + 1, last))
    count, doubt = store.execute(query).one()
    return count, doubt or 0.0


def add_stops(store: Connection, numbers: list[int], positions: list[int]) -> None:
    """The vehicles of these links stopped on the way to the sightings at these positions."""
    insert_rows(store, stops, stops.c.keys(), list(zip(numbers, positions, strict=True)))


def stopped_links(store: Connection, first: int, last: int) -> Sequence[int]:
    return store.scalars(select(stops.c.link).where(stops.c.link.between(first, last))).all()


def drop_stops(store: Connection, position: int) -> None:
    store.execute(stops.delete().where(stops.c.position <= position))


def first_position(store: Connection) -> int:
    return store.scalar(select(func.min(sightings.c.position))) or 0


def first_link(store: Connection) -> int:
    return store.scalar(select(func.min(links.c.number))) or 0


def ends_up_to(store: Connection, position: int, count: int) -> Sequence[float]:
    """Those of the last sightings up to that position."""
    query = select(sightings.c.end).where(sightings.c.position <= position).order_by(sightings.c.position.desc())
    return store.scalars(query.limit(count)).all()
