"""`crosscam matcher`: stores and matches the districts that the matchers' group deals it. With none, it stands by."""

import time
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import structlog
from kafka import OffsetAndMetadata, TopicPartition
from kafka.errors import KafkaError

from pipeline import metrics
from pipeline.kafka.broker import Broker
from pipeline.kafka.group import Assignment, Member
from pipeline.kafka.messages import MAX_REASON, Entry, dead_letter, entry_of
from pipeline.kafka.sender import Sender
from pipeline.kafka.topics import Layout, check_districts, prepare_topics
from pipeline.live.district import District, StartingGraphs
from pipeline.live.events import JourneyEvent, event_message
from pipeline.live.housekeeping import StoredSite, housekeeping
from pipeline.live.limits import Limits, OverLimitError
from pipeline.service import RETRY_AFTER_S, Service, running_service
from pipeline.site.live import LiveSite
from pipeline.store.database import Store, StoreError, open_store
from pipeline.store.districts import SupersededError
from pipeline.web.listen import Listen
from pipeline.web.probes import serving_probes
from workers.camera.status import Status

POLL_MS, BATCH = 250, 5000
CAUGHT_UP_RECORDS, GATHER_S = 100, 0.1
"""After a read of fewer records, it waits so long before the next, to store a few at a time."""
COMMIT_EVERY_S = 5.0
ASK_WITHIN_MS = 10_000

log = structlog.get_logger()


def run_matcher(live: LiveSite, place: Path | str, listen: Listen, graphs: StartingGraphs) -> None:
    """After a failure it leaves the group, so that another matcher can do better, and begins again from the store."""
    broker = Broker.of(live.kafka, live.folder)
    layout = prepare_topics(broker, live.site)
    store = open_store(place, create=True)
    stored_site = StoredSite(store, live.site)
    with (
        closing(store),
        running_service() as service,
        serving_probes(service, listen) as url,
        housekeeping(store, service),
    ):
        log.info("The matcher has started.", kafka=broker.name, store=store.name, metrics=f"{url}/metrics")
        log.info(str(live.site.retention))
        pause_s = 0.0
        while service.goes_on(pause_s):
            pause_s = RETRY_AFTER_S
            try:
                # One that can't reach the store must not join, and take districts from one that can.
                store.ping()
                with closing(_Matching(live, store, broker, layout, graphs)) as matching:
                    matching.run(service, stored_site)
            except (StoreError, SupersededError) as error:
                service.fail("store", error)
            except KafkaError as error:
                service.fail("kafka", error)


class _Matching:
    """One stay in the matchers' group."""

    def __init__(self, live: LiveSite, store: Store, broker: Broker, layout: Layout, graphs: StartingGraphs) -> None:
        self._live, self._store, self._graphs = live, store, graphs
        self._topics, self._layout = broker.topics, layout
        self._vet = partial(check_districts, broker, partitions=layout.districts)
        self._member = Member(broker, broker.matchers_group, broker.topics.sightings, lambda: [1] * layout.districts)
        self._consumer, self._sender = self._member.consumer, Sender(broker)
        self._districts: dict[TopicPartition, District] = {}
        self._limits: dict[TopicPartition, Limits] = {}

    def run(self, service: Service, stored_site: StoredSite) -> None:
        applied, commit_at, read = None, 0.0, 0
        while service.goes_on(GATHER_S if 0 < read < CAUGHT_UP_RECORDS else 0):
            with metrics.stage_seconds.labels("read").time():
                batches = self._consumer.poll(POLL_MS, BATCH)
            if (assignment := self._member.assignment) and assignment is not applied:
                # What was read came from Kafka's idea of our place, and the store's is the true one.
                self._apply(applied := assignment)
                continue
            for partition in self._districts:
                self._take(partition, batches.get(partition, []))
            read = sum(map(len, batches.values()))
            self._live.refresh(self._vet)
            stored_site.follow(self._live.site)
            if time.monotonic() > commit_at:
                commit_at = time.monotonic() + COMMIT_EVERY_S
                self._commit()
            if applied:
                service.recover("start", "store", "kafka")
        for district in self._districts.values():
            district.save()

    def close(self) -> None:
        for partition in list(self._districts):
            self._drop(partition)
        self._sender.close()
        self._member.close()

    def _apply(self, assignment: Assignment) -> None:
        partitions = {TopicPartition(self._topics.sightings, number) for number in assignment.partitions}
        for partition in self._districts.keys() - partitions:
            self._drop(partition)
        for partition in partitions - self._districts.keys():
            self._open(partition)
        # If Kafka no longer has that offset, the consumer goes to the first that it has.
        for partition, district in self._districts.items():
            self._consumer.seek(partition, district.next_offset or 0)
        numbers = sorted(assignment.partitions)
        log.info("This matcher has its districts.", districts=numbers, generation=assignment.generation)

    def _open(self, partition: TopicPartition) -> None:
        site, topic_id = self._live.site, self._layout.sightings_id
        district = District(self._store, partition.partition, site, self._announce, self._graphs, topic_id)
        self._districts[partition], self._limits[partition] = district, Limits(district.matcher)

    def _drop(self, partition: TopicPartition) -> None:
        self._districts.pop(partition).metrics.withdraw()
        del self._limits[partition]

    def _take(self, partition: TopicPartition, messages: list[Any]) -> None:
        district = self._districts[partition]
        if messages and district.next_offset is not None and messages[0].offset > district.next_offset:
            self._count_expired(partition, district.next_offset)
        entries = self._entries_of(messages, self._limits[partition])
        district.take(self._live.site, entries, messages[-1].offset + 1 if messages else None)
        if (end := self._consumer.highwater(partition)) is not None:
            district.metrics.show_lag(max(0, end - (district.next_offset or end)))

    def _count_expired(self, partition: TopicPartition, wanted: int) -> None:
        """A sender's transactions leave gaps between offsets too, and those are no loss."""
        first = self._consumer.beginning_offsets([partition], ASK_WITHIN_MS)[partition]
        if wanted < first:
            metrics.records_lost.labels("kafka_expired").inc(first - wanted)
            log.error("Kafka erased records before a matcher read them.", records=first - wanted)

    def _entries_of(self, messages: list[Any], limits: Limits) -> list[Entry]:
        """Those that are refused go to the dead-letter topic, before the offset moves past them."""
        entries, refused = [], []
        for message in messages:
            try:
                record, _ = entry = entry_of(message.value, message.headers)
                if not isinstance(record, Status):
                    limits.admit(record, self._live.site.cameras)
                entries.append(entry)
            except ValueError as error:
                refused.append((message, error))
        if refused:
            self._sender.deliver([dead_letter(self._topics.dead_letters, each, str(why)) for each, why in refused])
            for _, why in refused:
                metrics.records_refused.labels("over_limit" if isinstance(why, OverLimitError) else "malformed").inc()
            first_reason = str(refused[0][1])[:MAX_REASON]
            log.warning("Records went to the dead-letter topic.", records=len(refused), first_reason=first_reason)
        return entries

    def _announce(self, events: list[JourneyEvent]) -> None:
        with metrics.stage_seconds.labels("send").time():
            topic, partitions = self._topics.journeys, self._layout.journey_partitions
            self._sender.deliver([event_message(topic, partitions, event) for event in events])

    def _commit(self) -> None:
        """Only so that Kafka's own tools can show the lag."""
        offsets = {
            at: OffsetAndMetadata(each.next_offset, "", -1) for at, each in self._districts.items() if each.next_offset
        }
        if offsets:
            self._consumer.commit_async(offsets)
