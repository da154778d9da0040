"""Searches for one vehicle, and their log."""

from typing import Annotated

from fastapi import APIRouter, Body, Query, Request
from sqlalchemy import select

from pipeline.search import following
from pipeline.search.lookalikes import AMONG, Scope, lookalikes
from pipeline.search.pictures import described, picture_engine
from pipeline.store import schema
from pipeline.store.searches import log_search
from pipeline.web.api.paging import Cursor, Limit, Model, Moment, Name, Page, counted_cursor
from pipeline.web.api.vehicles import Seen, Stop
from pipeline.web.guard import credentials
from pipeline.web.served import Served, Shared
from pipeline.web.uploads import MAX_UPLOAD_BYTES, uploaded_picture

router = APIRouter(tags=["Search"])
Few = Annotated[int, Query(ge=1, le=100, description="The most results to give.")]


class Match(Model):
    sighting: Seen
    score: float
    """`looks` plus `path`, in nats. Above zero, it is likelier than not to be the same vehicle."""
    looks: float
    path: float
    """The log-odds of the proposed path, from its hops' looks, PGST and Path-LSTM."""
    linked: bool
    """Whether the matcher put it in the query's journey."""
    stops: list[Stop]
    """The proposed path between the query and it, in the order of time. It is empty if there is none."""


class Matches(Model):
    query: Seen
    compared: int
    matches: list[Match]


class Lookalike(Model):
    sighting: Seen
    looks: float


class Lookalikes(Model):
    compared: int
    from_s: float
    until_s: float
    """The span of the sightings that were compared."""
    lookalikes: list[Lookalike]


class Logged(Model):
    at: float
    who: str
    query: str


@router.post("/search/sighting")
def search_by_sighting(site: Shared, request: Request, id: Name, limit: Few = 12) -> Matches:
    """The vehicle's other sightings, the likeliest first, each with its proposed path. The search is logged."""
    _log(site, request, id)
    spaces = site.spaces.fresh()
    with site.store.reading() as store:
        found = following.follow(store, spaces, id, limit)
    matches = [
        Match(
            sighting=Seen.of(each.sighting),
            score=round(each.score, 1),
            looks=round(each.looks, 1),
            path=round(each.path, 1),
            linked=each.linked,
            stops=[Stop.of(*stop) for stop in each.stops],
        )
        for each in found.matches
    ]
    return Matches(query=Seen.of(found.query), compared=found.compared, matches=matches)


@router.post("/search/picture", max_body_size=MAX_UPLOAD_BYTES)
def search_by_picture(
    site: Shared,
    request: Request,
    picture: Annotated[
        bytes, Body(media_type="image/jpeg", description="One vehicle, as a JPEG or PNG of up to 4 MB.")
    ],
    near_s: Moment | None = None,
    camera: Name | None = None,
    among: Annotated[int, Query(ge=1, le=10 * AMONG, description="How many sightings to compare.")] = AMONG,
    limit: Few = 12,
) -> Lookalikes:
    """Of the sightings nearest to a time, or else the latest, those that look most like a picture.

    Search by one of them for its other sightings. The search is logged, and the picture is not kept.
    """
    query = described(picture_engine(site.weights), uploaded_picture(picture))
    _log(site, request, picture)
    spaces = site.spaces.fresh()
    with site.store.reading() as store:
        found = lookalikes(store, spaces, query, Scope(near_s, camera, among), limit)
    ranked = [Lookalike(sighting=Seen.of(sighting), looks=round(looks, 1)) for sighting, looks in found.ranked]
    return Lookalikes(compared=found.compared, from_s=found.from_s, until_s=found.until_s, lookalikes=ranked)


@router.get("/searches")
def searches(site: Shared, cursor: Cursor = None, limit: Limit = 100) -> Page[Logged]:
    """The log of searches, the latest first."""
    number, query = schema.searches.c.number, select(schema.searches).limit(limit)
    if cursor:
        query = query.where(number < counted_cursor(cursor))
    with site.store.reading() as store:
        rows = store.execute(query.order_by(number.desc())).all()
    return Page(items=list(map(Logged.model_validate, rows)), next=str(rows[-1].number) if len(rows) == limit else None)


def _log(site: Served, request: Request, query: str | bytes) -> None:
    name, address = credentials(request.headers)[0][:100], request.client.host if request.client else "unknown"
    with site.store.editing() as store:
        log_search(store, f"{name} at {address}" if name else address, query)
