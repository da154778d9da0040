"""The site as a whole: what there is to ask about, its map, and what needs attention."""

import time
from collections.abc import Iterable
from typing import Literal

from fastapi import APIRouter

from pipeline.answers.reader import extent
from pipeline.answers.routes import RouteState, route_states
from pipeline.store.cameras import StoredCamera
from pipeline.store.journeys import last_link
from pipeline.store.log import last_position
from pipeline.store.settings import is_unfinished, time_zone
from pipeline.totals.catalogue import load_catalogue
from pipeline.web.api.paging import Cursor, Limit, Model, Moment, Page, page_of
from pipeline.web.served import Shared, all_cameras, is_live
from workers.camera.status import State

router = APIRouter(tags=["Site"])
CLOCK_STEP_S = 5


class Facts(Model):
    name: str
    timezone: str
    state: Literal["live", "provisional", "final"]
    """A run on recordings is provisional until it has finished."""
    first_s: float | None
    last_s: float | None
    """The time that has totals. On a live site it ends now."""
    minutes_from_s: float
    """Before this, intervals must be whole quarters of an hour."""
    cameras: list[str]
    classes: list[str]
    alerts: int
    recounting: bool
    """Whether changed markings are still being applied."""
    revision: int
    """It changes whenever the answers may have."""


class MappedCamera(Model):
    name: str
    x: float
    y: float
    """Rightwards and downwards, with neighbours about one apart."""
    state: State | None
    picture_s: float | None


class Road(Model):
    source: str
    target: str
    traffic: float
    """As a share of the site's sightings."""


class Map(Model):
    by_position: bool
    """True if every camera has a location, and then north is up. Otherwise they are laid out by travel time."""
    cameras: list[MappedCamera]
    roads: list[Road]
    """The pairs of cameras that the matcher has found a route between."""


class Alert(Model):
    kind: Literal["slow"] | State
    camera: StoredCamera | None = None
    route: RouteState | None = None


@router.get("/site")
def facts(site: Shared) -> Facts:
    """What the run holds."""
    with site.store.reading() as store:
        held, cameras, catalogue = extent(store), all_cameras(store), load_catalogue(store)
        progress = (last_position(store), last_link(store), catalogue.position, catalogue.link, len(catalogue.recounts))
        zone, unfinished = time_zone(store), is_unfinished(store)
    site.layout.renew()
    layout, routes_now = site.layout.last, tuple(site.routes_now.fresh())
    mapped = layout and (len(layout.places), *layout.traffic.values())
    shown = (routes_now, mapped, *(camera.picture_s for camera in cameras))
    live, now_s = is_live(cameras), time.time() // CLOCK_STEP_S * CLOCK_STEP_S
    return Facts(
        name=site.store.folder.resolve().name if site.store.folder else site.store.name,
        timezone=zone.key,
        state="live" if live else "provisional" if unfinished else "final",
        first_s=min(held.from_s or now_s, now_s) if live else held.from_s,
        last_s=now_s if live else held.until_s,
        minutes_from_s=held.minutes_from_s,
        cameras=[camera.name for camera in cameras],
        classes=held.classes,
        alerts=len(alerts_of(cameras, routes_now)),
        recounting=site.recounter.busy or bool(catalogue.recounts),
        revision=hash((progress, shown)) % 2**32,
    )


@router.get("/map")
def site_map(site: Shared) -> Map:
    """Where to draw each camera, and which lead to which."""
    layout = site.layout.latest()
    with site.store.reading() as store:
        placed = [(each, layout.places[each.name]) for each in all_cameras(store) if each.name in layout.places]
    return Map(
        by_position=layout.by_position,
        cameras=[
            MappedCamera(
                name=each.name, x=round(at.real, 3), y=round(at.imag, 3), state=each.state, picture_s=each.picture_s
            )
            for each, at in placed
        ],
        roads=[Road(source=source, target=target, traffic=share) for (source, target), share in layout.traffic.items()],
    )


@router.get("/routes")
def routes(site: Shared, at_s: Moment | None = None, cursor: Cursor = None, limit: Limit = 1000) -> Page[RouteState]:
    """Each route's travel time in the ten minutes up to a time, or else the latest, against its usual time."""
    if at_s is None:
        return page_of(site.routes_now.fresh(), cursor, limit)
    with site.store.reading() as store:
        return page_of(route_states(store, at_s), cursor, limit)


@router.get("/alerts")
def alerts(site: Shared, cursor: Cursor = None, limit: Limit = 1000) -> Page[Alert]:
    """The cameras that are down, frozen, moved or overloaded now, and the routes that are far slower than usual."""
    with site.store.reading() as store:
        cameras = all_cameras(store)
    return page_of(alerts_of(cameras, site.routes_now.fresh()), cursor, limit)


def alerts_of(cameras: list[StoredCamera], routes: Iterable[RouteState]) -> list[Alert]:
    ailing = [
        Alert(kind=each.state, camera=each) for each in cameras if each.state and each.state is not State.WATCHING
    ]
    slow = sorted((route for route in routes if route.slow), key=lambda route: -(route.delay_s or 0))
    return ailing + [Alert(kind="slow", route=route) for route in slow]
