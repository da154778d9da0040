"""Origin-destination tables."""

from collections import defaultdict
from dataclasses import replace
from heapq import nlargest
from typing import Annotated

from fastapi import APIRouter, Query

from pipeline.answers import od
from pipeline.totals.catalogue import load_catalogue
from pipeline.web.api.paging import Cursor, Limit, Model, Name, Page, page_of
from pipeline.web.api.totals import Asked
from pipeline.web.served import Shared

router = APIRouter(tags=["Totals"])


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
    arrivals: list[int]
    """At each of the destinations, from all origins, listed or not."""
    vehicles: int
    """In the whole table, listed or not."""
    broken_share: float
    """The share of links that are taken to have been missed."""
    least_coverage: float | None


@router.get("/od")
def flows(site: Shared, asked: Asked, zones: bool = True, cursor: Cursor = None, limit: Limit = 1000) -> Page[od.Flow]:
    """Journeys by where they were first and last seen. Only the cells that have vehicles are listed."""
    with site.store.reading() as store:
        return page_of(od.flows(store, asked, zones=zones), cursor, limit)


@router.get("/od/matrix")
def matrix(
    site: Shared,
    asked: Asked,
    zones: bool = True,
    corrected: Annotated[bool, Query(description="For broken journeys. Otherwise they are as found.")] = True,
    origin: Name | None = None,
    size: Annotated[int, Query(ge=1, le=200, description="So many of the busiest origins, and destinations.")] = 30,
) -> Matrix:
    """The same as one table, for the whole time, in whole vehicles."""
    with site.store.reading() as store:
        every = od.flows(store, replace(asked, interval_s=None), zones=zones)
        found = [flow for flow in every if origin in (None, flow.origin)]
        broken_share = od.broken_share(load_catalogue(store))
    cells = {(flow.origin, flow.destination): flow.corrected if corrected else flow.vehicles for flow in found}
    leaving, arriving = defaultdict[str, float](float), defaultdict[str, float](float)
    rates = {flow.origin: flow.match_rate for flow in found}
    for (first, last), vehicles in cells.items():
        leaving[first] += vehicles
        arriving[last] += vehicles
    origins, destinations = (sorted(nlargest(size, each, key=each.__getitem__)) for each in (leaving, arriving))
    rows = {first: [round(cells.get((first, last), 0)) for last in destinations] for first in origins}
    return Matrix(
        origins=[
            Origin(name=name, vehicles=row, total=round(leaving[name]), match_rate=rates[name])
            for name, row in rows.items()
        ],
        destinations=destinations,
        arrivals=[round(arriving[name]) for name in destinations],
        vehicles=round(sum(leaving.values())),
        broken_share=round(broken_share, 4),
        least_coverage=min((flow.coverage for flow in found if flow.coverage is not None), default=None),
    )
