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
from pipeline.live.district_metrics import DistrictMetrics
from pipeline.live.events import JourneyEvent, events_of
from pipeline.live.matcher_state import MatcherState
from pipeline.live.ownership import Ownership
from pipeline.site.file import Site
from pipeline.store import log
from pipeline.store.cameras import save_status
from pipeline.store.database import Store
from pipeline.store.districts import take_over
from pipeline.store.erasure import note_arrivals
from pipeline.store.journeys import add_links
from pipeline.store.states import load_state
from pipeline.totals.markings import ignored_areas
from pipeline.totals.passes import is_ignored
from topology.sighting import Record, Sighting
from workers.camera.status import Status
from workers.matcher import Graph, Matcher
from workers.snapshots import SnapshotSchedule, restore, snapshot

SNAPSHOT_EVERY_S = 60.0
READ_MARKINGS_EVERY_S = 5.0

StartingGraphs = Mapping[int, Graph]
"""Another run's graphs, by district."""
Announce = Callable[[list[JourneyEvent]], None]


class District:
    """If a method raises, the object is spent."""

    def __init__(
        self,
        store: Store,
        number: int,
        site: Site,
        announce: Announce,
        graphs: StartingGraphs,
        topic_id: str | None = None,
    ) -> None:
        """`graphs` count only for a district that is new. `topic_id` names the topic that offsets belong to."""
        self._store, self.number, self._site, self._announce = store, number, site, announce
        with store.editing() as connection:
            self._term, self.next_offset, ownership = take_over(connection, number, topic_id)
            if not (content := load_state(connection, "snapshot", number)):
                matcher = Matcher(site.hints()).start_from(graphs.get(number, {}))
                state = MatcherState(matcher, log.last_position(connection), time.time())
                state.save(connection, number, content := snapshot(state))
        self._ownership = restore(ownership, Ownership) if ownership else Ownership()
        self._state, self.metrics = restore(content, MatcherState), DistrictMetrics(number)
        del content
        with store.reading() as connection:
            stored = log.in_log_order(connection, self._state.position, number)
            while page := list(islice(stored, log.PAGE)):
                self._match([record for _, record in page], page[-1][0])
        self._snapshots, self._read_markings_at = SnapshotSchedule(SNAPSHOT_EVERY_S), 0.0

    @property
    def matcher(self) -> Matcher:
        return self._state.matcher

    def take(self, site: Site, entries: Sequence[Entry], next_offset: int | None = None) -> None:
        """Call it at least every few seconds, with no entries if need be."""
        if site is not self._site or time.monotonic() > self._read_markings_at:
            self._follow_rules(site)
        if entries or next_offset:
            with metrics.stage_seconds.labels("store").time():
                records, position = self._store_entries(entries, next_offset or self.next_offset)
            self.metrics.count_stored(records)
            late = self.matcher.late
            events = self._match(records, position)
            self.metrics.count_matched(events, self.matcher.late - late)
        if self._snapshots.is_due:
            self.save()

    def save(self) -> None:
        with self._snapshots.taking(), metrics.stage_seconds.labels("snapshot").time():
            self._state.forget_looks(time.time(), self._site.retention.looks_s)
            # Other writers need not wait while it is encoded.
            content = snapshot(self._state)
            with self._store.editing() as connection:
                self._term.confirm(connection)
                self._state.save(connection, self.number, content)
            self.metrics.show_travel_times(self.matcher.graph())
            self.metrics.show_wrong_clocks(self.matcher.watermark)

    def _follow_rules(self, site: Site) -> None:
        """What changes the matching commits with a snapshot, so a restart meets it at the same place in the log."""
        self._site, self._read_markings_at = site, time.monotonic() + READ_MARKINGS_EVERY_S
        with self._store.reading() as connection:
            rules = site.hints(), ignored_areas(connection)
        if rules != (self.matcher.hints, self._state.ignored):
            self.matcher.hints, self._state.ignored = rules
            self.save()

    def _store_entries(self, entries: Sequence[Entry], next_offset: int | None) -> tuple[list[Record], int]:
        """Returns the records that were new, and the log's end."""
        admitted, statuses = self._sort_out(entries)
        with self._store.editing() as connection:
            self._term.confirm(connection, next_offset=next_offset, ownership=snapshot(self._ownership))
            records = log.new_among(connection, admitted)
            log.append(connection, records, district=self.number)
            note_arrivals(connection, now_s := time.time())
            for status in statuses:
                save_status(connection, status, now_s)
            position = log.last_position(connection)
        self.next_offset = next_offset
        metrics.records_refused.labels("repeated").inc(len(admitted) - len(records))
        metrics.batch_size.labels("store").observe(len(entries))
        return records, position

    def _sort_out(self, entries: Sequence[Entry]) -> tuple[list[Record], list[Status]]:
        """The records that count, and each camera's last status with a picture and without, the oldest first."""
        admitted, statuses = [], {}
        for record, owner in entries:
            if isinstance(record, Status):
                if record.camera in self._site.cameras:
                    statuses[record.camera, bool(record.picture)] = record
            elif not owner:
                admitted.append(record)
            elif parts := self._ownership.admit(record, owner):
                admitted += parts
            else:
                metrics.records_refused.labels("superseded").inc()
        return admitted, sorted(statuses.values(), key=lambda status: status.at)

    def _match(self, records: list[Record], position: int) -> list[JourneyEvent]:
        state, before_s = self._state, self.matcher.now_s
        with metrics.stage_seconds.labels("match").time():
            if state.ignored:
                records = [
                    each for each in records if not (isinstance(each, Sighting) and is_ignored(each, state.ignored))
                ]
            links, state.position = self.matcher.consume(records), position
        if self.matcher.now_s != before_s:
            state.ticked_at_s = time.time()
        if not links:
            return []
        with self._store.editing() as connection:
            self._term.confirm(connection)
            add_links(connection, links)
            events = events_of(connection, links)
        self._announce(events)
        return events
