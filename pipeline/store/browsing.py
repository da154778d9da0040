"""Single sightings and journeys, and short runs of them. Each query follows an index, whatever the store's size."""

from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import Column, Connection, Select, func, select

from pipeline.store.log import decode_sighting
from pipeline.store.schema import cameras, links, sightings
from topology.journey import Link
from topology.sighting import Sighting

MOST_HOPS = 40
"""A bus that circles all day is one journey. Only this much is read, on either side of the sighting in question."""
_IDS_AT_ONCE = 5000
_SIGHTINGS_PER_JOURNEY = 50
_LINKS = select(*links.c[Link._fields])

Place = tuple[float, str]
"""In the order (end, id)."""


class Stop(NamedTuple):
    sighting: Sighting
    link: Link | None
    """From the stop before."""


def camera_names(store: Connection) -> set[str]:
    """Those that have a place, a state or a picture."""
    return set(store.scalars(select(cameras.c.name)))


def find_sightings(store: Connection, ids: Collection[str]) -> dict[str, Sighting]:
    found = map(decode_sighting, store.scalars(select(sightings.c.record).where(sightings.c.id.in_(ids))))
    return {each.id: each for each in found}


def links_into(store: Connection, ids: list[str]) -> dict[str, Link]:
    batches = (ids[first : first + _IDS_AT_ONCE] for first in range(0, len(ids), _IDS_AT_ONCE))
    return {
        row.sighting: Link(*row)
        for batch in batches
        for row in store.execute(_LINKS.where(links.c.sighting.in_(batch)))
    }


def journey_through(store: Connection, sighting_id: str, most_hops: int = MOST_HOPS) -> list[Stop]:
    """In order. It is empty if there is no such sighting, and lacks any that have been deleted for their age."""
    own = links_into(store, [sighting_id]).get(sighting_id)
    journey, step = (own.journey, own.step) if own else (sighting_id, 0)
    near = links.c.step.between(step - most_hops + 1, step + most_hops)
    chain = [Link(*row) for row in store.execute(_LINKS.where(links.c.journey == journey, near).order_by("step"))]
    stops = {chain[0].previous if chain else sighting_id: None} | {link.sighting: link for link in chain}
    found = find_sightings(store, stops.keys())
    return [Stop(found[name], link) for name, link in stops.items() if name in found]


def sightings_between(store: Connection, camera: str, from_s: float, until_s: float) -> list[Sighting]:
    query = select(sightings.c.record).where(sightings.c.camera == camera, sightings.c.end.between(from_s, until_s))
    return list(map(decode_sighting, store.scalars(query)))


def latest_sightings(store: Connection, camera: str | None, before: Place, limit: int) -> list[Sighting]:
    return list(map(decode_sighting, store.scalars(_latest(camera, before, sightings.c.record).limit(limit))))


def latest_journeys(
    store: Connection, camera: str | None, before: Place, least_stops: int, limit: int
) -> tuple[list[str], Place | None]:
    """A sighting of each, and the place to go on from. Only so many sightings are read, so there may be fewer."""
    latest = _latest(camera, before, sightings.c.end, sightings.c.id).limit(_SIGHTINGS_PER_JOURNEY * limit).subquery()
    own, other = links.alias("own"), links.alias("other")
    last_step = select(func.max(other.c.step)).where(other.c.journey == func.coalesce(own.c.journey, latest.c.id))
    query = select(latest.c.end, latest.c.id, own.c.step, last_step.scalar_subquery())
    query = query.outerjoin(own, own.c.sighting == latest.c.id).order_by(latest.c.end.desc(), latest.c.id.desc())
    rows, found = store.execute(query).all(), []
    for end_s, name, step, steps in rows:
        # Without a camera, a journey is listed where it ends.
        if (steps or 0) + 1 >= least_stops and (camera is not None or step == steps):
            found.append(name)
            if len(found) == limit:
                return found, (end_s, name)
    return found, (rows[-1].end, rows[-1].id) if len(rows) == _SIGHTINGS_PER_JOURNEY * limit else None


def _latest(camera: str | None, before: Place, *columns: Column[Any]) -> Select[*tuple[Any, ...]]:
    end, name = sightings.c.end, sightings.c.id
    query = select(*columns).where(end <= before[0], (end < before[0]) | (name < before[1]))
    return (query if camera is None else query.where(sightings.c.camera == camera)).order_by(end.desc(), name.desc())
