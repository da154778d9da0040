"""Runs the camera workers, and brings their messages to one reader."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from pipeline.bus import Bus
from pipeline.console import say
from pipeline.processes.relay import work_here, work_in_child
from pipeline.processes.shares import deal
from workers.camera.messages import Job, Message, Notice
from workers.camera.worker import Publish
from workers.rig import Setup

BATCH_EVERY_S = 0.5

Entry = tuple[int, Message]


@contextmanager
def working(
    jobs: list[Job], setup: Setup, stopping: threading.Event, *, quiet: bool = False
) -> Iterator[Iterator[list[Entry]]]:
    """Gives what the workers publish, in batches, until every job is finished, or bookmarked once `stopping` is set.

    A job's messages keep their order. Each notice is shown once.
    """
    bus: Bus[Entry] = Bus()

    def batches() -> Iterator[list[Entry]]:
        shown = set()
        for entries in iter(partial(bus.take, BATCH_EVERY_S), None):
            for _, message in entries:
                if isinstance(message, Notice) and message not in shown and not quiet:
                    shown.add(message)
                    say(message.text)
            yield entries

    with ThreadPoolExecutor(1, "cameras") as pool:
        running = pool.submit(_work, jobs, setup, lambda *entry: bus.publish(entry), stopping)
        running.add_done_callback(lambda _: bus.close())
        try:
            yield batches()
        finally:
            stopping.set()
            bus.close()
        running.result()


def _work(jobs: list[Job], setup: Setup, publish: Publish, stopping: threading.Event) -> None:
    shares = deal(jobs, setup, setup.likely_gpus())
    if len(shares) == 1:
        work_here(shares[0], publish, stopping)
        return
    with ThreadPoolExecutor(len(shares), "relay") as pool:
        for relay in [pool.submit(work_in_child, share, publish, stopping) for share in shares]:
            relay.result()
