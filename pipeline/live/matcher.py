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
from pipeline.kafka.messages import dead_letter, entry_of
from pipeline.kafka.sender import Sender
from pipeline.kafka.topics import Layout, check_districts, prepare_topics
from pipeline.live.district import District, Starts
from pipeline.live.events import JourneyEvent, event_message
from pipeline.live.housekeeping import housekeeping, store_site
from pipeline.service import RETRY_AFTER_S, Service, running_service
from pipeline.site.live import LiveSite
from pipeline.store.database import Store, StoreError, open_store
from pipeline.store.districts import SupersededError
from pipeline.web.listen import Listen
from pipeline.web.probes import serving_probes

POLL_MS, BATCH = 250, 5000
GATHER_S = 0.1
"""A matcher that has caught up waits so long between reads, to store a few records at a time."""
COMMIT_EVERY_S = 5.0
ASK_WITHIN_MS = 10_000

log = structlog.get_logger()


def run_matcher(live: LiveSite, place: Path | str, listen: Listen, starts: Starts) -> None:
    """After a failure it leaves the group, so that another matcher can do better, and begins again from the store."""
    broker = Broker.of(live.kafka, live.folder)
    layout = prepare_topics(broker, live.site)
    store_site(store := open_store(place, create=True), live.site)
    with running_service() as service, serving_probes(service, listen) as url, housekeeping(store, service):
        log.info(str(live.site.retention), kafka=broker.name, store=store.name, metrics=f"{url}/metrics")
        pause_s = 0.0
        while service.goes_on(pause_s):
            pause_s = RETRY_AFTER_S
            try:
                store_site(store, live.site)
                with closing(_Matching(live, store, broker, layout, starts)) as matching:
                    matching.run(service)
            except (StoreError, SupersededError) as error:
                service.fail("store", error)
            except KafkaError as error:
                service.fail("kafka", error)


class _Matching:
    def __init__(self, live: LiveSite, store: Store, broker: Broker, layout: Layout, starts: Starts) -> None:
        self._live, self._store, self._starts, self._topics = live, store, starts, broker.topics
        self._member = Member(broker, broker.matchers_group, broker.topics.sightings, lambda: [1] * layout.districts)
        self._sender, self._vet = Sender(broker), partial(check_districts, broker, partitions=layout.districts)
        self._layout = layout
        self._districts: dict[TopicPartition, District] = {}

    def run(self, service: Service) -> None:
        played, commit_at, read = None, 0.0, 0
        while service.goes_on(GATHER_S if 0 < read < BATCH / 50 else 0):
            with metrics.stage_seconds.labels("read").time():
                batches = self._member.consumer.poll(POLL_MS, BATCH)
            if (hand := self._member.hand) and hand is not played:
                # What was read came from Kafka's idea of our place, and the store's is the true one.
                self._play(played := hand)
                continue
            for partition, district in self._districts.items():
                self._take(partition, district, batches.get(partition, []))
            read = sum(map(len, batches.values()))
            if self._live.refresh(self._vet):
                store_site(self._store, self._live.site)
            if time.monotonic() > commit_at:
                commit_at = time.monotonic() + COMMIT_EVERY_S
                self._commit()
            for part in ("start", "store", "kafka") if played else ():
                service.recover(part)
        for district in self._districts.values():
            district.save()

    def close(self) -> None:
        for partition in list(self._districts):
            self._drop(partition)
        self._sender.close()
        self._member.close()

    def _play(self, hand: Assignment) -> None:
        consumer, partitions = (
            self._member.consumer,
            {TopicPartition(self._topics.sightings, at) for at in hand.partitions},
        )
        for partition in self._districts.keys() - partitions:
            self._drop(partition)
        for partition in partitions - self._districts.keys():
            self._districts[partition] = self._open(partition.partition)
        for partition, first in consumer.beginning_offsets(list(partitions), ASK_WITHIN_MS).items():
            wanted = self._districts[partition].next_offset
            if wanted is not None and wanted < first:
                metrics.records_lost.labels("kafka_expired").inc(first - wanted)
                log.error("Kafka erased records before a matcher read them.", records=first - wanted)
            consumer.seek(partition, max(first, wanted or 0))
        log.info("This matcher has its districts.", districts=sorted(hand.partitions), generation=hand.generation)

    def _open(self, number: int) -> District:
        return District(self._store, number, self._live.site, self._announce, self._starts, self._layout.sightings_id)

    def _take(self, partition: TopicPartition, district: District, messages: list[Any]) -> None:
        entries, dead = [], []
        for message in messages:
            try:
                entries.append(entry_of(message.value, message.headers))
            except ValueError as error:
                dead.append(dead_letter(self._topics.dead_letters, message, str(error)))
        if dead:
            # Before the offset moves past them.
            self._sender.deliver(dead)
            metrics.records_refused.labels("malformed").inc(len(dead))
            log.warning("Malformed records went to the dead-letter topic.", records=len(dead))
        district.take(self._live.site, entries, messages[-1].offset + 1 if messages else None)
        if (end := self._member.consumer.highwater(partition)) is not None:
            metrics.consumer_lag.labels(district.number).set(max(0, end - (district.next_offset or end)))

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
            self._member.consumer.commit_async(offsets)

    def _drop(self, partition: TopicPartition) -> None:
        del self._districts[partition]
        for metric in (metrics.consumer_lag, metrics.travel_time):
            metric.remove_by_labels({"district": str(partition.partition)})
