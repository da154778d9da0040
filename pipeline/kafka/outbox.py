"""A worker's way to Kafka. It never holds the cameras up: what can't be sent waits on disk, and then in memory."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import msgspec
import structlog
from kafka.errors import KafkaError

from pipeline import metrics
from pipeline.kafka.broker import Broker
from pipeline.kafka.messages import Message, Owner, message_of
from pipeline.kafka.sender import Sender
from pipeline.kafka.spool import Spool
from pipeline.service import RETRY_AFTER_S, Service
from topology.sighting import Heartbeat, Record, event_time
from workers.camera.status import Status

SEND_EVERY_S, LOOK_AT_SPOOL_EVERY_S = 0.1, 60.0
MAX_HELD_BYTES = 64_000_000
BATCH = 5000
"""About so many messages are sent, or spooled, at a time."""

log = structlog.get_logger()


class Outbox:
    def __init__(self, broker: Broker, spool: Spool, keep_s: float, service: Service) -> None:
        self.keep_s = keep_s
        self._topic, self._sender, self._spool, self._service = broker.topics.sightings, Sender(broker), spool, service
        self._held: list[Message] = []
        self._held_bytes, self._lost_until_s = 0, dict[str, float]()
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._thread = ThreadPoolExecutor(1, "outbox").submit(self._run)
        self._thread.add_done_callback(lambda _: service.stopping.set())

    def put(self, record: Record | Status, district: int, owner: Owner) -> None:
        if isinstance(record, Status) and "kafka" in self._service.problems:
            # It would be stale by the time that Kafka is back.
            return
        with self._lock:
            if not isinstance(record, Status) and self._held_bytes > MAX_HELD_BYTES:
                self._lost_until_s[record.camera] = event_time(record)
                metrics.records_lost.labels("spool_full").inc()
                return
            lost_s = self._lost_until_s.get(record.camera, 0)
            if isinstance(record, Heartbeat) and record.watched_from < lost_s:
                # Time from which sightings were lost is not coverage.
                record = msgspec.structs.replace(record, watched_from=min(lost_s, record.watched_until))
            self._held.append(message := message_of(self._topic, district, record, owner))
            self._held_bytes += len(message.value)

    def close(self) -> None:
        """What it holds is sent, or else spooled."""
        self._closing.set()
        self._thread.result()
        self._sender.close()
        if self._held:
            log.error("Neither Kafka nor the spool took the last records, and they are lost.", records=len(self._held))

    def _run(self) -> None:
        """While there is a backlog in the spool, new messages join it there, so that all keep their order."""
        look_at, has_backlog = 0.0, False
        while True:
            is_last = self._closing.is_set()
            if time.monotonic() >= look_at:
                # Another worker may have left something.
                look_at, has_backlog = time.monotonic() + LOOK_AT_SPOOL_EVERY_S, True
                self._expire_spooled()
            # One that is told to stop in an outage spools at once, before it is killed for being slow.
            if (is_last and "kafka" in self._service.problems) or not self._send(has_backlog=has_backlog):
                has_backlog = True
                self._spool_held()
            else:
                has_backlog = False
            metrics.queue_depth.labels("outbox").set(len(self._held))
            if is_last:
                return
            self._closing.wait(RETRY_AFTER_S if "kafka" in self._service.problems else SEND_EVERY_S)

    def _send(self, *, has_backlog: bool) -> bool:
        """Returns whether nothing is left to send."""
        try:
            if has_backlog and self._send_spooled():
                return False
            while messages := self._held[:BATCH]:
                self._deliver(messages)
                self._release(messages)
        except KafkaError as error:
            self._service.fail("kafka", error)
            return False
        return True

    def _expire_spooled(self) -> None:
        try:
            self._spool.expire()
        except OSError as error:
            self._service.fail("spool", error)

    def _send_spooled(self) -> bool:
        """One batch. Returns whether there is more. A spool that can't be read holds nothing else up."""
        try:
            files, sent, messages = self._spool.files(), [], list[Message]()
            while files and len(messages) < BATCH:
                sent.append(files.pop(0))
                messages += self._spool.read(sent[-1])
            self._deliver(messages)
            for path in sent:
                path.unlink(missing_ok=True)
        except OSError as error:
            self._service.fail("spool", error)
            return False
        metrics.spool_bytes.set(self._spool.size())
        return bool(files)

    def _spool_held(self) -> None:
        try:
            while messages := self._held[:BATCH]:
                self._spool.add(messages, self.keep_s)
                self._release(messages)
                self._service.recover("spool")
        except OSError as error:
            self._service.fail("spool", error)
        metrics.spool_bytes.set(self._spool.size())

    def _deliver(self, messages: list[Message]) -> None:
        if messages:
            with metrics.stage_seconds.labels("send").time():
                self._sender.deliver(messages)
            metrics.batch_size.labels("send").observe(len(messages))
            self._service.recover("kafka", "spool")

    def _release(self, messages: list[Message]) -> None:
        with self._lock:
            del self._held[: len(messages)]
            self._held_bytes -= sum(len(each.value) for each in messages)
