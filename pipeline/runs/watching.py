"""Runs the camera worker, and stores and provisionally matches what it publishes."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection

from pipeline.console import progress_bars
from pipeline.processes.recordings import working
from pipeline.runs.matching import new_matcher
from pipeline.signals import on_stop_signal
from pipeline.store import log, stretches
from pipeline.store.journeys import add_links, forget_links
from pipeline.totals.updating import forget_totals, update_totals
from topology.hints import Hint
from topology.sighting import Record, Sighting
from workers.camera.messages import Bookmark, Effort, Finished, Message
from workers.errors import InputError
from workers.rig import Setup

TALLY_EVERY_S = 5.0


def watch(store: Connection, setup: Setup, hints: list[Hint], *, quiet: bool = False) -> Effort:
    """Finish every stored stretch. After Ctrl-C, the workers' last bookmarks are stored before it is raised."""
    stored = stretches.stored_stretches(store)
    jobs = [stretches.rewind(store, each) for each in stored if not each.finished]
    if not jobs:
        return Effort()
    forget_links(store)
    forget_totals(store)
    tally_at = time.monotonic() + TALLY_EVERY_S
    total_s = sum(each.stretch.duration_s for each in stored)
    earlier_s, effort, unreachable = total_s - sum(job.left_s for job in jobs), Effort(), []
    matcher, sightings, links = new_matcher(store, hints), log.count_sightings(store), 0
    with _stopping_gently() as stopping, progress_bars(hidden=quiet) as bars:
        bar = bars.add_task("Watching", total=total_s, completed=int(earlier_s))
        with working(jobs, setup, stopping, quiet=quiet) as batches:
            for entries in batches:
                records = _store(store, entries)
                add_links(store, found := matcher.consume(records))
                if time.monotonic() > tally_at:
                    update_totals(store)
                    tally_at = time.monotonic() + TALLY_EVERY_S
                store.commit()
                effort = sum((message for _, message in entries if isinstance(message, Effort)), effort)
                unreachable += [message for _, message in entries if isinstance(message, OSError)]
                sightings, links = sightings + sum(isinstance(each, Sighting) for each in records), links + len(found)
                news = f"Watching: {sightings:,} sightings, {links:,} provisional links"
                bars.update(bar, completed=earlier_s + effort.footage_s, description=news)
    if unreachable:
        raise InputError(
            f"{unreachable[0].filename} can't be read any more: {unreachable[0].strerror}. "
            "All other footage is done. Bring it back, and run the same command again."
        )
    return effort


def _store(store: Connection, entries: list[tuple[int, Message]]) -> list[Record]:
    """In order, so that a bookmark is never stored without all that came before it."""
    for number, message in entries:
        if isinstance(message, Bookmark | Finished):
            stretches.mark(store, number, message)
        elif isinstance(message, Record):
            log.append(store, [message], number)
    return [message for _, message in entries if isinstance(message, Record)]


@contextmanager
def _stopping_gently() -> Iterator[threading.Event]:
    asked, stopping = threading.Event(), threading.Event()

    with on_stop_signal(asked.set, stopping.set):
        yield stopping
    if asked.is_set():
        raise KeyboardInterrupt
