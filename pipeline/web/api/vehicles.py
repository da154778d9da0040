"""Single sightings and journeys."""

import base64
from contextlib import suppress
from typing import Annotated, Self

from fastapi import APIRouter, HTTPException, Query

from pipeline.store import browsing
from pipeline.web.api.paging import Cursor, Model, Moment, Name, Page, bad_cursor
from pipeline.web.served import Shared
from topology.sighting import LATEST_S, Sighting

router = APIRouter(tags=["Vehicles"])


class Seen(Model):
    """One vehicle's pass through one camera."""

    id: str
    camera: str
    start_s: float
    end_s: float
    vehicle_class: str | None
    path: list[tuple[float, float]] | None
    """Where it met the ground, as fractions of the picture."""
    thumbnail: str | None
    """A JPEG, in base64. It is null once it has been erased."""
    searchable: bool
    """Whether it has an embedding."""

    @classmethod
    def of(cls, sighting: Sighting) -> Self:
        return cls(
            id=sighting.id,
            camera=sighting.camera,
            start_s=sighting.start,
            end_s=sighting.end,
            vehicle_class=sighting.vehicle_class,
            path=sighting.path,
            thumbnail=base64.b64encode(sighting.thumbnail).decode() if sighting.thumbnail else None,
            searchable=bool(sighting.embedding),
        )


class Why(Model):
    """How sure a link is, and its four reasons, as log-likelihood ratios in nats."""

    confidence: float
    looks: float
    timing: float
    direction: float
    path: float


class Stop(Model):
    sighting: Seen
    link: Why | None
    """From the stop before."""

    @classmethod
    def of(cls, sighting: Sighting, link: object) -> Self:
        return cls(sighting=Seen.of(sighting), link=None if link is None else Why.model_validate(link))


class Journey(Model):
    stops: list[Stop]


@router.get("/sightings")
def sightings(
    site: Shared,
    camera: Name | None = None,
    until_s: Moment = LATEST_S,
    cursor: Cursor = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> Page[Seen]:
    """The sightings that ended before a time, the latest first."""
    with site.store.reading() as store:
        found = browsing.latest_sightings(store, camera, _place(cursor, until_s), limit)
    last = (found[-1].end, found[-1].id) if len(found) == limit else None
    return Page(items=list(map(Seen.of, found)), next=_cursor(last))


@router.get("/journeys")
def journeys(
    site: Shared,
    camera: Name | None = None,
    until_s: Moment = LATEST_S,
    least_stops: Annotated[int, Query(ge=2, le=100)] = 2,
    cursor: Cursor = None,
    limit: Annotated[int, Query(ge=1, le=100)] = 20,
) -> Page[Journey]:
    """The journeys that ended, or passed a camera, before a time. The latest come first, and a page may be short."""
    with site.store.reading() as store:
        ids, last = browsing.latest_journeys(store, camera, _place(cursor, until_s), least_stops, limit)
        return Page(items=[_journey(browsing.journey_through(store, each)) for each in ids], next=_cursor(last))


@router.get("/journey")
def journey(site: Shared, sighting: Name) -> Journey:
    """The journey that a sighting belongs to."""
    with site.store.reading() as store:
        stops = browsing.journey_through(store, sighting)
    if not stops:
        raise HTTPException(404, f"There is no sighting {sighting!r}, or no longer.")
    return _journey(stops)


def _journey(stops: list[browsing.Stop]) -> Journey:
    return Journey(stops=[Stop.of(*stop) for stop in stops])


def _cursor(place: browsing.Place | None) -> str | None:
    return f"{place[0]!r}:{place[1]}" if place else None


def _place(cursor: str | None, until_s: float) -> browsing.Place:
    end_s, _, name = (cursor or str(until_s)).partition(":")
    with suppress(ValueError):
        if 0 <= float(end_s) <= LATEST_S:
            return float(end_s), name
    raise bad_cursor()
