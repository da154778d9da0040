"""The live event stream. It is read from the store, so the matcher may be another process, on another machine."""

import asyncio
from collections.abc import AsyncIterable, Iterator
from dataclasses import dataclass, field
from typing import Annotated, Literal, get_args

from fastapi import APIRouter, Header, Query
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse, ServerSentEvent
from sqlalchemy import Connection, select

from pipeline.store.database import StoreError
from pipeline.store.journeys import last_link
from pipeline.store.log import decode_sighting, last_position
from pipeline.store.schema import links, sightings
from pipeline.web.api.site import Alert, Facts, alerts_of, facts
from pipeline.web.api.vehicles import Seen
from pipeline.web.served import Served, Shared, all_cameras
from topology.journey import Link

router = APIRouter(tags=["Site"])
Kind = Literal["site", "alert", "cleared", "sighting", "link"]
LOOK_EVERY_S, PAGE = 1.0, 500


@router.get("/events", response_class=EventSourceResponse)
async def events(
    site: Shared,
    only: Annotated[list[Kind] | None, Query(description="Only this kind. It may be repeated.")] = None,
    last_event_id: Annotated[str | None, Header(pattern=r"^[0-9]{1,18}-[0-9]{1,18}$")] = None,
) -> AsyncIterable[ServerSentEvent]:
    """Server-sent events, within about a second of the store.

    `site` holds what `/api/site` gives, at first and whenever it changes. `alert` holds each alert that stands or
    begins, and `cleared` each that ends. `sighting` and `link` hold each one that is stored from now on, or else after
    the event that `Last-Event-ID` names. A run on recordings sends its links again whenever it matches them anew.
    """
    position, link = map(int, last_event_id.split("-")) if last_event_id else (None, None)
    follower = _Follower(site, set(only or get_args(Kind)), position, link)
    while True:
        try:
            news = await run_in_threadpool(follower.news)
        except StoreError:
            # The client sees the stream end, and tries again.
            return
        for event in news:
            yield event
        await asyncio.sleep(LOOK_EVERY_S if len(news) < PAGE else 0)


@dataclass(slots=True)
class _Follower:
    """What one client has been told."""

    site: Served
    kinds: set[Kind]
    position: int | None
    link: int | None
    facts: Facts | None = None
    alerts: dict[object, Alert] = field(default_factory=dict)

    def news(self) -> list[ServerSentEvent]:
        with self.site.store.reading() as store:
            if self.position is None or self.link is None:
                self.position, self.link = last_position(store), last_link(store)
            news = [*self._sightings(store), *self._links(store)]
        return [*self._facts(), *self._alerts(), *news]

    def _facts(self) -> Iterator[ServerSentEvent]:
        if "site" in self.kinds and (fresh := facts(self.site)) != self.facts:
            self.facts = fresh
            yield ServerSentEvent(event="site", data=fresh)

    def _alerts(self) -> Iterator[ServerSentEvent]:
        if not self.kinds & {"alert", "cleared"}:
            return
        with self.site.store.reading() as store:
            cameras = all_cameras(store)
        before, self.alerts = (
            self.alerts,
            {_subject(each): each for each in alerts_of(cameras, self.site.routes_now.fresh())},
        )
        for kind, these, others in (("cleared", before, self.alerts), ("alert", self.alerts, before)):
            if kind in self.kinds:
                yield from (
                    ServerSentEvent(event=kind, data=these[subject]) for subject in these if subject not in others
                )

    def _sightings(self, store: Connection) -> Iterator[ServerSentEvent]:
        if "sighting" in self.kinds:
            query = select(sightings.c.position, sightings.c.record).where(sightings.c.position > self.position)
            for self.position, record in store.execute(query.order_by(sightings.c.position).limit(PAGE)):
                yield self._resumable("sighting", Seen.of(decode_sighting(record)))

    def _links(self, store: Connection) -> Iterator[ServerSentEvent]:
        if "link" in self.kinds:
            query = select(links.c.number, *links.c[Link._fields]).where(links.c.number > self.link)
            for self.link, *fields in store.execute(query.order_by(links.c.number).limit(PAGE)):
                yield self._resumable("link", Link(*fields)._asdict())

    def _resumable(self, kind: Kind, content: object) -> ServerSentEvent:
        return ServerSentEvent(event=kind, data=content, id=f"{self.position}-{self.link}")


def _subject(alert: Alert) -> object:
    return alert.kind, alert.camera and alert.camera.name, alert.route and (alert.route.source, alert.route.target)
