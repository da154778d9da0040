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
LOT = 5000
"""Of messages, about."""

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
        with self._lock:
            if isinstance(record, Status):
                if "kafka" in self._service.problems:
                    return
            elif self._held_bytes > MAX_HELD_BYTES:
                self._lost_until_s[record.camera] = event_time(record)
                metrics.records_lost.labels("spool_full").inc()
                return
            elif (
                isinstance(record, Heartbeat)
                and (lost_s := self._lost_until_s.get(record.camera, 0)) > record.watched_from
            ):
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
        look_at, spooled = 0.0, False
        while True:
            is_last = self._closing.is_set()
            if time.monotonic() >= look_at:
                self._spool.expire()
                look_at, spooled = time.monotonic() + LOOK_AT_SPOOL_EVERY_S, True
            try:
                # One that is told to stop in an outage spools at once, before it is killed for being slow.
                if not (is_last and "kafka" in self._service.problems):
                    spooled = spooled and self._send_spooled()
                    self._send_held(after_spool=spooled)
            except KafkaError as error:
                self._service.fail("kafka", error)
                spooled = True
            if spooled:
                self._spool_held()
            metrics.queue_depth.labels("outbox").set(len(self._held))
            if is_last:
                return
            self._closing.wait(RETRY_AFTER_S if "kafka" in self._service.problems else SEND_EVERY_S)

    def _send_spooled(self) -> bool:
        """One lot. Returns whether there is more."""
        files, sent, messages = self._spool.files(), [], list[Message]()
        while files and len(messages) < LOT:
            sent.append(files.pop(0))
            messages += self._spool.read(sent[-1])
        self._deliver(messages)
        for path in sent:
            path.unlink(missing_ok=True)
        metrics.spool_bytes.set(self._spool.size())
        return bool(files)

    def _send_held(self, *, after_spool: bool) -> None:
        while not after_spool and (messages := self._held[:LOT]):
            self._deliver(messages)
            self._release(messages)

    def _spool_held(self) -> None:
        try:
            while messages := self._held[:LOT]:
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
            self._service.recover("kafka")
            self._service.recover("spool")

    def _release(self, messages: list[Message]) -> None:
        with self._lock:
            del self._held[: len(messages)]
            self._held_bytes -= sum(len(each.value) for each in messages)
