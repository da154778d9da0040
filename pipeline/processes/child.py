"""What every child process that watches cameras does first."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection

from pipeline.cores import claim_cores
from workers.devices import Gpu


def settle_in(gpu: Gpu | None, outgoing: Connection) -> Callable[[object], None]:
    """The child leaves stopping to its parent, and ends at once if that is killed. Returns a send for any thread."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    if gpu:
        os.environ["CUDA_VISIBLE_DEVICES"] = gpu.uuid
    claim_cores()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    sending = threading.Lock()

    def send(message: object) -> None:
        with sending:
            outgoing.send(message)

    return send


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
