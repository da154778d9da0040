"""`crosscam run` on streams: cameras, matcher and dashboard on one machine, with no broker."""

from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import structlog

from pipeline import metrics
from pipeline.bus import Bus
from pipeline.kafka.messages import Entry
from pipeline.live.camera_metrics import CameraMetrics
from pipeline.live.dashboard import showing
from pipeline.live.district import District, StartingGraphs
from pipeline.live.housekeeping import StoredSite
from pipeline.processes.live import CameraProcesses
from pipeline.service import RETRY_AFTER_S, Service, running_service
from pipeline.site.file import Site
from pipeline.site.live import LiveSite, addresses_of
from pipeline.store.database import Store, StoreError, open_store
from pipeline.store.folder import holding
from pipeline.web.listen import Listen
from topology.sighting import Record
from workers.camera.status import Status
from workers.errors import InputError
from workers.rig import Setup

BATCH_EVERY_S = 0.25
HELD_RECORDS = 20_000
"""While the store is out, so many wait in memory. Then the cameras wait, and that time is missing coverage."""

log = structlog.get_logger()


def run_standalone(live: LiveSite, folder: Path, setup: Setup, listen: Listen, graphs: StartingGraphs) -> None:
    if live.site.kafka:
        raise InputError(f"{live.path} has a `kafka` section, so start `crosscam worker` and `crosscam matcher` on it.")
    # A faulty address is refused before anything starts.
    addresses_of(live.site)
    store, bus = open_store(live.site.store or folder, create=True), Bus[Record | Status](HELD_RECORDS)
    with ExitStack() as stack:
        stack.enter_context(closing(store))
        if store.folder:
            stack.enter_context(holding(store.folder))
        service = stack.enter_context(running_service())
        districts = _Districts(store, live.site, graphs)
        stack.enter_context(showing(store, service, listen, setup.weights.folder))
        camera_metrics = CameraMetrics(partial(_publish, bus, service))
        processes = CameraProcesses(
            setup, len(live.site.cameras), camera_metrics.hear, with_samples=live.site.keep_samples
        )
        stack.callback(processes.close)
        log.info("The site has started.", cameras=len(live.site.cameras), store=store.name)
        log.info(str(live.site.retention))
        _follow(live, districts, processes, camera_metrics, bus, service)


def _publish(bus: Bus[Record | Status], service: Service, record: Record | Status) -> None:
    """A status is dropped while the store is out, as it would be stale by the time that it is back."""
    if not (isinstance(record, Status) and "store" in service.problems):
        bus.publish(record)


def _follow(
    live: LiveSite,
    districts: "_Districts",
    processes: CameraProcesses,
    camera_metrics: CameraMetrics,
    bus: Bus[Record | Status],
    service: Service,
) -> None:
    changed, held = True, list[Record | Status]()
    service.recover("start")
    while service.goes_on(RETRY_AFTER_S if "store" in service.problems else 0):
        if changed:
            camera_metrics.expect(live.site.cameras)
            processes.watch(addresses_of(live.site))
        held = held or bus.take(BATCH_EVERY_S) or []
        metrics.queue_depth.labels("bus").set(len(held) + len(bus))
        try:
            districts.take(live.site, held)
            service.recover("store")
            held = []
        except StoreError as error:
            service.fail("store", error)
        changed = live.refresh(addresses_of)
    processes.close()
    held += bus.take(0) or []
    try:
        districts.take(live.site, held)
    except StoreError as error:
        raise StoreError(f"The last {len(held):,} records are lost. {error}") from None
    districts.save()


class _Districts:
    """All of a site's, opened as they are needed."""

    def __init__(self, store: Store, site: Site, graphs: StartingGraphs) -> None:
        self._store, self._stored_site, self._graphs = store, StoredSite(store, site), graphs
        self._open: dict[int, District] = {}
        self._numbers: dict[str, int] = {}

    def take(self, site: Site, records: list[Record | Status]) -> None:
        # A camera that has left the site file may still hand in its last records.
        self._numbers |= {name: camera.district for name, camera in site.cameras.items()}
        entries: dict[int, list[Entry]] = {number: [] for number in {*self._numbers.values(), *self._open}}
        for record in records:
            entries[self._numbers[record.camera]].append((record, None))
        try:
            self._stored_site.follow(site)
            for number, own in entries.items():
                if number not in self._open:
                    self._open[number] = District(self._store, number, site, lambda _: None, self._graphs)
                self._open[number].take(site, own)
        except StoreError:
            while self._open:
                self._open.popitem()[1].metrics.withdraw()
            raise

    def save(self) -> None:
        for district in self._open.values():
            district.save()
