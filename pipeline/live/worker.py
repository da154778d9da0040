"""`crosscam worker`: watches the cameras that the workers' group deals it, and sends what it sees to Kafka."""

import socket
import uuid
import zlib
from collections import Counter
from contextlib import closing
from pathlib import Path

import structlog
from kafka.errors import KafkaError
from platformdirs import user_state_path

from pipeline.kafka.broker import Broker
from pipeline.kafka.group import Assignment, Member
from pipeline.kafka.messages import Owner
from pipeline.kafka.outbox import Outbox
from pipeline.kafka.spool import Spool
from pipeline.kafka.topics import Layout, check_districts, prepare_topics
from pipeline.live.camera_metrics import CameraMetrics
from pipeline.processes.live import CameraProcesses
from pipeline.service import RETRY_AFTER_S, Service, running_service
from pipeline.site.file import Site
from pipeline.site.live import LiveSite, addresses_of
from pipeline.web.listen import Listen
from pipeline.web.probes import serving_probes
from topology.sighting import Record
from workers.camera.status import Status
from workers.rig import Setup

POLL_MS = 300

log = structlog.get_logger()


def slot_of(camera: str, slots: int) -> int:
    """It depends on the name alone, so adding a camera moves no other."""
    return zlib.crc32(camera.encode()) % slots


def run_worker(live: LiveSite, setup: Setup, listen: Listen, spool_folder: Path | None) -> None:
    # A faulty address is refused before anything starts.
    addresses_of(live.site)
    broker = Broker.of(live.kafka, live.folder)
    layout = prepare_topics(broker, live.site)
    # Records go to no other Kafka or topic than they were meant for.
    spool_folder = spool_folder or user_state_path("crosscam") / "spool"
    spool_folder /= f"{broker.topics.sightings[:200]}-{zlib.crc32(layout.cluster.encode()):08x}"
    spool = Spool(spool_folder, live.kafka.spool_mb * 1e6)
    with running_service() as service, serving_probes(service, listen) as url:
        log.info("The worker has started.", kafka=broker.name, spool=str(spool_folder), metrics=f"{url}/metrics")
        log.info(str(live.site.retention))
        with closing(Outbox(broker, spool, live.site.retention.looks_s, service)) as outbox:
            _Worker(live, broker, layout, outbox).run(setup, service)


class _Worker:
    def __init__(self, live: LiveSite, broker: Broker, layout: Layout, outbox: Outbox) -> None:
        self._live, self._broker, self._outbox = live, broker, outbox
        self._slots, self._districts = layout.slots, layout.districts
        self._name = f"{socket.gethostname()}-{uuid.uuid4().hex[:8]}"
        self._stamps: dict[str, tuple[int, Owner]] = {}
        """Each camera's district and owner. One that has gone to another worker keeps them, for its last records."""
        self._metrics = CameraMetrics(self._send)

    def run(self, setup: Setup, service: Service) -> None:
        site, broker = self._live.site, self._broker
        # It joins only once it is able to watch.
        with closing(
            CameraProcesses(setup, len(site.cameras), self._metrics.hear, with_samples=site.keep_samples)
        ) as processes:
            with broker.explaining():
                member = Member(broker, broker.workers_group, broker.topics.cameras, self._cameras_by_slot)
            with closing(member):
                self._follow(member, processes, service)
                # It stops watching before it leaves, and another worker begins.
                processes.close()

    def _follow(self, member: Member, processes: CameraProcesses, service: Service) -> None:
        applied = None
        while service.goes_on(RETRY_AFTER_S if "group" in service.problems else 0):
            try:
                member.consumer.poll(POLL_MS)
                service.recover("group")
            except KafkaError as error:
                service.fail("group", error)
            edited = self._live.refresh(self._vet)
            if (assignment := member.assignment) and (edited or assignment is not applied):
                self._apply(applied := assignment, processes)
                service.recover("start")

    def _apply(self, assignment: Assignment, processes: CameraProcesses) -> None:
        site, owner = self._live.site, Owner(self._name, assignment.generation)
        addresses, slots = addresses_of(site), assignment.partitions
        own = {name: url for name, url in addresses.items() if slot_of(name, self._slots) in slots}
        self._stamps |= {name: (site.cameras[name].district, owner) for name in own}
        self._outbox.keep_s = site.retention.looks_s
        self._metrics.expect(own)
        processes.watch(own)
        log.info(
            "This worker has its cameras.", cameras=sorted(own), worker=self._name, generation=assignment.generation
        )

    def _send(self, record: Record | Status) -> None:
        self._outbox.put(record, *self._stamps[record.camera])

    def _cameras_by_slot(self) -> list[int]:
        counts = Counter(slot_of(name, self._slots) for name in self._live.site.cameras)
        return [counts[slot] for slot in range(self._slots)]

    def _vet(self, site: Site) -> None:
        addresses_of(site)
        check_districts(self._broker, site, self._districts)
