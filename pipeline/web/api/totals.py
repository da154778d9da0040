"""Counts, travel times and origin-destination tables, as pipeline/answers gives them."""

from collections import Counter
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Depends, Query

from pipeline.answers import counts, od, routes, travel_times, turns, volumes
from pipeline.answers.question import DAY_S, QUARTER_S, Question
from pipeline.web.api.paging import Cursor, Limit, Model, Moment, Name, Page, page_of
from pipeline.web.served import Site
from workers.errors import InputError

router = APIRouter(tags=["Totals"])
MOST_DAYS, MOST_USUAL_DAYS = 3660, 31


async def _question(
    from_s: Moment | None = None,
    until_s: Moment | None = None,
    interval_s: Annotated[int, Query(ge=0, description="Whole minutes. 0 makes the whole time one.")] = QUARTER_S,
    camera: Annotated[list[str] | None, Query(description="Only this one. It may be repeated.")] = None,
    vehicle_class: Annotated[list[str] | None, Query(alias="class", description="Likewise.")] = None,
) -> Question:
    if from_s is not None and until_s is not None and until_s - from_s > MOST_DAYS * DAY_S:
        raise InputError("That is more than ten years. Leave out `from_s` or `until_s` for all that is stored.")
    return Question(from_s, until_s, interval_s or None, tuple(camera or ()), tuple(vehicle_class or ()))


Asked = Annotated[Question, Depends(_question)]
Place = Annotated[str | None, Query(description="A camera, or CAMERA/LINE.")]


class Origin(Model):
    name: str
    vehicles: list[int]
    """To each of the destinations."""
    total: int
    """To all destinations, listed or not."""
    match_rate: float


class Matrix(Model):
    origins: list[Origin]
    destinations: list[str]
    places: list[str]
    """All that any journey began or ended at."""
    vehicles: int
    least_coverage: float | None


@router.get("/volumes")
def list_volumes(site: Site, asked: Asked, cursor: Cursor = None, limit: Limit = 1000) -> Page[volumes.Volume]:
    """All the vehicles that each camera saw, in each interval."""
    with site.store.reading() as store:
        return page_of(volumes.volumes(store, asked), cursor, limit)


@router.get("/peak-hours")
def list_peak_hours(site: Site, asked: Asked, cursor: Cursor = None, limit: Limit = 1000) -> Page[volumes.PeakHour]:
    """Each camera's busiest hour of each day."""
    with site.store.reading() as store:
        return page_of(volumes.peak_hours(store, asked), cursor, limit)


@router.get("/counts")
def list_counts(
    site: Site, asked: Asked, by_class: bool = True, cursor: Cursor = None, limit: Limit = 1000
) -> Page[counts.Count]:
    """Counts by camera, line, direction and class."""
    with site.store.reading() as store:
        return page_of(counts.counts(store, asked, by_class=by_class), cursor, limit)


@router.get("/turns")
def list_turns(
    site: Site, asked: Asked, by_class: bool = True, cursor: Cursor = None, limit: Limit = 1000
) -> Page[turns.Turn]:
    """Turning counts, from arm to arm."""
    with site.store.reading() as store:
        return page_of(turns.turns(store, asked, by_class=by_class), cursor, limit)


@router.get("/travel-times")
def list_travel_times(
    site: Site,
    asked: Asked,
    source: Place = None,
    target: Place = None,
    direct: Annotated[bool, Query(description="Only the vehicles that passed no camera between.")] = False,
    cursor: Cursor = None,
    limit: Limit = 1000,
) -> Page[travel_times.TravelTime]:
    """Travel times between any two cameras or lines. A vehicle counts when it arrives."""
    with site.store.reading() as store:
        return page_of(travel_times.travel_times(store, asked, source, target, direct=direct), cursor, limit)


@router.get("/usual-times")
def list_usual_times(
    site: Site, source: Name, target: Name, from_s: Moment, until_s: Moment, cursor: Cursor = None, limit: Limit = 1000
) -> Page[routes.Usual]:
    """A route's usual travel time, hour by hour, for up to a month."""
    if until_s - from_s > MOST_USUAL_DAYS * DAY_S:
        raise InputError(f"That is more than {MOST_USUAL_DAYS} days. Ask for fewer at a time.")
    with site.store.reading() as store:
        return page_of(routes.usual_times(store, source, target, from_s, until_s), cursor, limit)


@router.get("/od")
def list_flows(
    site: Site, asked: Asked, zones: bool = True, cursor: Cursor = None, limit: Limit = 1000
) -> Page[od.Flow]:
    """Journeys by where they were first and last seen. Only the cells that have vehicles are listed."""
    with site.store.reading() as store:
        return page_of(od.flows(store, asked, zones=zones), cursor, limit)


@router.get("/od/matrix")
def matrix(
    site: Site,
    asked: Asked,
    zones: bool = True,
    origin: Name | None = None,
    size: Annotated[int, Query(ge=1, le=200, description="So many of the busiest origins, and destinations.")] = 30,
) -> Matrix:
    """The same as one table, for the whole time."""
    with site.store.reading() as store:
        flows = list(od.flows(store, replace(asked, interval_s=None), zones=zones))
    places = sorted({flow.origin for flow in flows} | {flow.destination for flow in flows})
    flows, leaving, arriving = [flow for flow in flows if origin in (None, flow.origin)], Counter[str](), Counter[str]()
    for flow in flows:
        leaving[flow.origin] += flow.vehicles
        arriving[flow.destination] += flow.vehicles
    origins, destinations = (sorted(name for name, _ in each.most_common(size)) for each in (leaving, arriving))
    cells, rates = (
        {(each.origin, each.destination): each.vehicles for each in flows},
        {each.origin: each.match_rate for each in flows},
    )
    rows = [
        Origin(
            name=name,
            vehicles=[cells.get((name, to), 0) for to in destinations],
            total=leaving[name],
            match_rate=rates[name],
        )
        for name in origins
    ]
    least = min((flow.coverage for flow in flows if flow.coverage is not None), default=None)
    return Matrix(
        origins=rows, destinations=destinations, places=places, vehicles=leaving.total(), least_coverage=least
    )
