"""Counts and travel times, as pipeline/answers gives them."""

# Pydantic looks for docstrings in the source line that makes a Page[...], and fails on one that begins with ")".
from __future__ import annotations

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request

from pipeline.answers import counts, routes, travel_times, turns, volumes
from pipeline.answers.question import QUARTER_S, Question
from pipeline.totals.markings import refuse_while_recounting
from pipeline.units import DAY_S
from pipeline.web.api.paging import Cursor, Limit, Moment, Name, Page, Text, page_of
from pipeline.web.served import Shared
from workers.errors import InputError

router = APIRouter(tags=["Totals"])
MOST_INTERVALS, MOST_DAYS, MOST_USUAL_DAYS = 110_000, 7500, 31


async def _question(
    request: Request,
    from_s: Moment | None = None,
    until_s: Moment | None = None,
    interval_s: Annotated[
        int | None,
        Query(ge=0, description="Whole minutes. 0 makes the whole time one. The default is 900, and for `od` 0."),
    ] = None,
    camera: Annotated[list[Text] | None, Query(description="Only this one. It may be repeated.")] = None,
    vehicle_class: Annotated[list[Text] | None, Query(alias="class", description="Likewise.")] = None,
) -> Question:
    if interval_s is None:
        interval_s = 0 if request.url.path.endswith("/od") else QUARTER_S
    span_s = 0 if from_s is None or until_s is None else until_s - from_s
    if span_s > MOST_DAYS * DAY_S or (interval_s and span_s > MOST_INTERVALS * interval_s):
        raise InputError(
            f"That is over {MOST_INTERVALS:,} intervals or {MOST_DAYS:,} days. "
            "Give longer intervals, or leave out `from_s`."
        )
    return Question(from_s, until_s, interval_s or None, tuple(camera or ()), tuple(vehicle_class or ()))


Asked = Annotated[Question, Depends(_question)]
Place = Annotated[str | None, Query(max_length=1000, description="A camera, or CAMERA/LINE.")]
Direct = Annotated[bool, Query(description="Only the vehicles that passed no camera between.")]


@router.get("/volumes")
def list_volumes(site: Shared, asked: Asked, cursor: Cursor = None, limit: Limit = 1000) -> Page[volumes.Volume]:
    """All the vehicles that each camera saw, in each interval."""
    with site.store.reading() as store:
        return page_of(volumes.volumes(store, asked), cursor, limit)


@router.get("/peak-hours")
def list_peak_hours(site: Shared, asked: Asked, cursor: Cursor = None, limit: Limit = 1000) -> Page[volumes.PeakHour]:
    """Each camera's busiest hour of each day."""
    with site.store.reading() as store:
        return page_of(volumes.peak_hours(store, asked), cursor, limit)


@router.get("/counts")
def list_counts(
    site: Shared, asked: Asked, by_class: bool = True, cursor: Cursor = None, limit: Limit = 1000
) -> Page[counts.Count]:
    """Counts by camera, line, direction and class."""
    with site.store.reading() as store:
        refuse_while_recounting(store)
        return page_of(counts.counts(store, asked, by_class=by_class), cursor, limit)


@router.get("/turns")
def list_turns(
    site: Shared, asked: Asked, by_class: bool = True, cursor: Cursor = None, limit: Limit = 1000
) -> Page[turns.Turn]:
    """Turning counts, from arm to arm."""
    with site.store.reading() as store:
        refuse_while_recounting(store)
        return page_of(turns.turns(store, asked, by_class=by_class), cursor, limit)


@router.get("/travel-times")
def list_travel_times(
    site: Shared,
    asked: Asked,
    source: Place = None,
    target: Place = None,
    direct: Direct = False,
    cursor: Cursor = None,
    limit: Limit = 1000,
) -> Page[travel_times.TravelTime]:
    """Travel times between any two cameras or lines. A vehicle counts when it arrives."""
    with site.store.reading() as store:
        return page_of(travel_times.travel_times(store, asked, source, target, direct=direct), cursor, limit)


@router.get("/usual-times")
def list_usual_times(
    site: Shared,
    source: Name,
    target: Name,
    from_s: Moment,
    until_s: Moment,
    cursor: Cursor = None,
    limit: Limit = 1000,
) -> Page[routes.Usual]:
    """A route's usual travel time, hour by hour, for up to a month."""
    if until_s - from_s > MOST_USUAL_DAYS * DAY_S:
        raise InputError(f"That is more than {MOST_USUAL_DAYS} days. Ask for fewer at a time.")
    with site.store.reading() as store:
        return page_of(routes.usual_times(store, source, target, from_s, until_s), cursor, limit)
