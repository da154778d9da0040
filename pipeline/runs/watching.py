"""Runs the camera worker, and stores and provisionally matches what it publishes."""

import signal
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import astuple

from sqlalchemy import Connection

from pipeline.bus import Bus
from pipeline.console import progress_bars
from pipeline.store import log, stretches
from pipeline.store.journeys import add_links, forget_links
from topology.graph import Hint
from topology.sighting import Heartbeat, Record, Sighting
from workers.camera.worker import CameraWorker, Effort, Message
from workers.engines.engine import Engine
from workers.matcher import Matcher

COMMIT_EVERY_S = 0.5


def watch(store: Connection, engine: Engine, cores: int, hints: list[Hint], *, quiet: bool = False) -> Effort:
    """Finish every stored stretch. After Ctrl-C, the worker's last bookmarks are stored before it is raised."""
    stored = stretches.stored_stretches(store)
    left = [each for each in stored if not each.finished]
    if not left:
        return Effort()
    forget_links(store)
    bus: Bus[tuple[int, Message]] = Bus()
    jobs = [stretches.rewind(store, each) for each in left]
    worker = CameraWorker(jobs, engine, cores, lambda number, message: bus.publish((number, message)))
    matcher, total_s = Matcher(hints), sum(each.stretch.duration_s for each in stored)
    sightings, links = log.count_sightings(store), 0
    with ThreadPoolExecutor(1, "worker") as pool, progress_bars(hidden=quiet) as bars, _stopping_gently(worker):
        running = pool.submit(worker.run)
        running.add_done_callback(lambda _: bus.close())
        bar = bars.add_task("Watching", total=total_s)
        try:
            while (entries := bus.take(COMMIT_EVERY_S)) is not None:
                records = _store(store, entries)
                add_links(store, found := matcher.consume(records))
                store.commit()
                sightings, links = sightings + sum(isinstance(each, Sighting) for each in records), links + len(found)
                left_s = sum(
                    each.stretch.duration_s - max(each.done_s, worker.efforts[each.number].footage_s) for each in left
                )
                bars.update(
                    bar,
                    completed=total_s - left_s,
                    description=f"Watching: {sightings:,} sightings, {links:,} provisional links",
                )
        finally:
            worker.stop()
            bus.close()
        running.result()
    done = [astuple(worker.efforts[each.number]) for each in left]
    footage_s, frames_decoded, frames_examined = map(sum, zip(*done, strict=True))
    return Effort(footage_s - sum(each.done_s for each in left), frames_decoded, frames_examined)


def _store(store: Connection, entries: list[tuple[int, Message]]) -> list[Record]:
    """In order, so that a bookmark is never stored without all that came before it."""
    for number, message in entries:
        if isinstance(message, Sighting):
            log.append_sightings(store, [message], number)
        elif isinstance(message, Heartbeat):
            log.append_heartbeat(store, message, number)
        else:
            stretches.mark(store, number, message)
    return [message for _, message in entries if isinstance(message, Record)]


@contextmanager
def _stopping_gently(worker: CameraWorker) -> Iterator[None]:
    asked = threading.Event()

    def stop(*_: object) -> None:
        asked.set()
        worker.stop()

    handlers = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if asked.is_set():
        raise KeyboardInterrupt
