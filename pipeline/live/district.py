"""Stores and matches one district's live log, exactly once. The order of commits is all here.

1. Records commit together with the offset that they were read up to. None is lost, and a repeat is dropped.
2. The matcher reads what was stored. Its links commit, and are then announced.
3. Now and then its snapshot commits, with its position in the stored log.

After any failure the district is opened afresh. The matcher goes from its snapshot through the stored log, and so
makes the same links again. The store drops those that it has, but they are announced again.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from itertools import islice

from pipeline import metrics
from pipeline.kafka.messages import Entry
from pipeline.live.district_metrics import publish_travel_times
from pipeline.live.events import JourneyEvent, events_of
from pipeline.live.matcher_state import MatcherState, load_matcher_state, save_matcher_state
from pipeline.live.ownership import Ownership
from pipeline.site.file import Site
from pipeline.store import log
from pipeline.store.cameras import save_status
from pipeline.store.database import Store
from pipeline.store.districts import take_over
from pipeline.store.erasure import note_arrivals
from pipeline.store.journeys import add_links
from pipeline.totals.markings import ignored_areas
from pipeline.totals.passes import is_ignored
from topology.sighting import Record, Sighting
from workers.camera.status import Status
from workers.matcher import Graph, Matcher
from workers.snapshots import restore, snapshot

FIRST_SNAPSHOT_S, SNAPSHOT_EVERY_S = 5.0, 60.0
FOLLOW_EVERY_S = 5.0
SNAPSHOT_SHARE = 0.05
"""A large district's snapshots come less often, so that they take no more than this share of the time."""

Starts = Mapping[int, Graph]
"""Another run's graphs, by district."""
Announce = Callable[[list[JourneyEvent]], None]


class District:
    """If a method raises, the object is spent."""

    def __init__(
        self, store: Store, number: int, site: Site, announce: Announce, starts: Starts, topic: str | None = None
    ) -> None:
        """`starts` count only for a district that is new. `topic` tells the one that offsets are of from any other."""
        self._store, self.number, self._site, self._announce = store, number, site, announce
        with store.editing() as connection:
            self._term, self.next_offset, ownership = take_over(connection, number, topic)
            if not (state := load_matcher_state(connection, number)):
                matcher = Matcher(site.hints()).start_from(starts.get(number, {}))
                state = MatcherState(matcher, log.last_position(connection), time.time())
                save_matcher_state(connection, number, state, time.time())
        self._ownership, self._state = restore(ownership, Ownership) if ownership else Ownership(), state
        with store.reading() as connection:
            stored = log.in_log_order(connection, self._state.position, number)
            while page := list(islice(stored, log.PAGE)):
                self._match([record for _, record in page], page[-1][0])
        self._save_at, self._save_every_s = time.monotonic() + FIRST_SNAPSHOT_S, FIRST_SNAPSHOT_S
        self._follow_at = 0.0

    def take(self, site: Site, entries: Sequence[Entry], next_offset: int | None = None) -> None:
        """Call it at least every few seconds, with no entries if need be."""
        if site is not self._site or time.monotonic() > self._follow_at:
            self._follow(site)
        if entries or next_offset:
            with metrics.stage_seconds.labels("store").time():
                records, position = self._store_entries(entries, next_offset)
            late = self._state.matcher.late
            events = self._match(records, position)
            self._count(records, events, self._state.matcher.late - late)
        if time.monotonic() > self._save_at:
            self.save()

    def save(self) -> None:
        began, state = time.monotonic(), self._state
        state.forget_looks(time.time(), self._site.retention.looks_s)
        with self._store.editing() as connection:
            self._term.confirm(connection)
            save_matcher_state(connection, self.number, state, time.time())
        publish_travel_times(self.number, state.matcher.graph())
        metrics.stage_seconds.labels("snapshot").observe(took_s := time.monotonic() - began)
        self._save_every_s = min(2 * self._save_every_s, SNAPSHOT_EVERY_S)
        self._save_at = began + max(self._save_every_s, took_s / SNAPSHOT_SHARE)

    def _follow(self, site: Site) -> None:
        """What changes the matching commits with a snapshot, so a restart meets it at the same place in the log."""
        self._site, self._follow_at, state = site, time.monotonic() + FOLLOW_EVERY_S, self._state
        with self._store.reading() as connection:
            rules = site.hints(), ignored_areas(connection)
        if rules != (state.matcher.hints, state.ignored):
            state.matcher.hints, state.ignored = rules
            self.save()

    def _store_entries(self, entries: Sequence[Entry], next_offset: int | None) -> tuple[list[Record], int]:
        """Returns the records that were new, and the log's end."""
        admitted, statuses = [], {}
        for record, owner in entries:
            if isinstance(record, Status):
                statuses[record.camera, bool(record.picture)] = record
            elif parts := self._ownership.admit(record, owner) if owner else [record]:
                admitted += parts
            else:
                metrics.records_refused.labels("superseded").inc()
        with self._store.editing() as connection:
            self._term.confirm(
                connection, next_offset=next_offset or self.next_offset, ownership=snapshot(self._ownership)
            )
            log.append(connection, records := log.new_among(connection, admitted), district=self.number)
            note_arrivals(connection, now_s := time.time())
            for status in sorted(statuses.values(), key=lambda status: status.at):
                if status.camera in self._site.cameras:
                    save_status(connection, status, now_s)
            position = log.last_position(connection)
        self.next_offset = next_offset or self.next_offset
        metrics.records_refused.labels("repeated").inc(len(admitted) - len(records))
        metrics.batch_size.labels("store").observe(len(entries))
        for record in records:
            if isinstance(record, Sighting):
                metrics.sighting_delay.observe(now_s - record.end)
        return records, position

    def _match(self, records: list[Record], position: int) -> list[JourneyEvent]:
        state, before_s = self._state, self._state.matcher.now_s
        with metrics.stage_seconds.labels("match").time():
            heeded = (each for each in records if not (isinstance(each, Sighting) and is_ignored(each, state.ignored)))
            links, state.position = state.matcher.consume(heeded), position
        if state.matcher.now_s != before_s:
            state.ticked_at_s = time.time()
        if not links:
            return []
        with self._store.editing() as connection:
            self._term.confirm(connection)
            add_links(connection, links)
            events = events_of(connection, links)
        self._announce(events)
        return events

    def _count(self, records: list[Record], events: list[JourneyEvent], late: int) -> None:
        metrics.sightings_stored.labels(self.number).inc(sum(isinstance(each, Sighting) for each in records))
        metrics.sightings_late.labels(self.number).inc(late)
        metrics.links.labels(self.number).inc(len(events))
        now_s = time.time()
        for event in events:
            metrics.journey_delay.observe(now_s - event.target.end)
