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
from pipeline.runs.matching import new_matcher
from pipeline.store import log, stretches
from pipeline.store.journeys import add_links, forget_links
from topology.hints import Hint
from topology.sighting import Record, Sighting
from workers.camera.worker import Bookmark, CameraWorker, Effort, Finished, Message
from workers.engines.engine import Engine
from workers.errors import InputError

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
    matcher, total_s = new_matcher(store, hints), sum(each.stretch.duration_s for each in stored)
    earlier_s = total_s - sum(each.stretch.duration_s - each.done_s for each in left)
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
                watched_s = sum(effort.footage_s for effort in worker.efforts.values())
                news = f"Watching: {sightings:,} sightings, {links:,} provisional links"
                bars.update(bar, completed=earlier_s + watched_s, description=news)
        finally:
            worker.stop()
            bus.close()
        running.result()
    if worker.unreachable:
        raise InputError(
            f"{worker.unreachable[0].filename} can't be read any more: {worker.unreachable[0].strerror}. "
            "All other footage is done. Bring it back, and run the same command again."
        )
    return Effort(*map(sum, zip(*map(astuple, worker.efforts.values()), strict=True)))


def _store(store: Connection, entries: list[tuple[int, Message]]) -> list[Record]:
    """In order, so that a bookmark is never stored without all that came before it."""
    for number, message in entries:
        if isinstance(message, Bookmark | Finished):
            stretches.mark(store, number, message)
        else:
            log.append(store, [message], number)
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
