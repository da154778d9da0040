"""Watches live cameras in child processes, and starts again any that dies, as a decoder or a driver can make one."""

import multiprocessing
import os
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue

import structlog

from pipeline import metrics
from pipeline.processes.child import settle_in
from pipeline.processes.shares import Share, empty_shares
from workers.camera.live.messages import Orders, Report
from workers.camera.messages import Notice
from workers.errors import InputError
from workers.rig import Setup, start

FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.5, 30.0
PROVEN_S = 60.0
"""A child that has lived this long was sound, so the pause before the next begins afresh."""
SILENT_S = 600.0
"""A child reports every second, once its engine is built. One that is silent for so long has hung."""
STOP_WITHIN_S = 10.0

log = structlog.get_logger()


class CameraProcesses:
    """`publish` is called from several threads. It may block, and the cameras then skip frames."""

    def __init__(self, setup: Setup, cameras: int, publish: Callable[[Report], None], *, with_samples: bool) -> None:
        """`cameras` is about how many it will have."""
        shares = empty_shares(cameras, setup, setup.likely_gpus())
        self._children = [_Child(share, publish, with_samples) for share in shares]
        try:
            for child in self._children:
                child.await_start()
        except BaseException:
            self.close()
            raise

    def watch(self, wanted: Orders) -> None:
        """A camera stays with its process, and a new one goes to that with the fewest."""
        shares = [{name: wanted[name] for name in child.orders if name in wanted} for child in self._children]
        for name in sorted(wanted.keys() - {name for share in shares for name in share}):
            min(shares, key=len)[name] = wanted[name]
        for child, share in zip(self._children, shares, strict=True):
            child.order(share)

    def close(self) -> None:
        for child in self._children:
            child.dismiss()
        for child in self._children:
            child.await_end()


class _Child:
    def __init__(self, share: Share, publish: Callable[[Report], None], with_samples: bool) -> None:
        self.orders: Orders = {}
        self._share, self._publish, self._with_samples = share, publish, with_samples
        self._ordering, self._dismissed = threading.Lock(), threading.Event()
        self._spawn()
        self._relay = threading.Thread(target=self._supervise, name="relay", daemon=True)

    def await_start(self) -> None:
        """What is wrong at the first start would be wrong at every one, so it is raised."""
        first = self._receive()
        if not isinstance(first, Notice):
            raise first if isinstance(first, Exception) else InputError("A camera process died as it started.")
        self._publish(first)
        self._relay.start()

    def order(self, orders: Orders) -> None:
        # A child that has died is given them when it starts again.
        with self._ordering, suppress(OSError):
            self.orders = orders
            self._pipe.send(orders)

    def dismiss(self) -> None:
        with self._ordering, suppress(OSError):
            self._dismissed.set()
            self._pipe.send(None)

    def await_end(self) -> None:
        if self._relay.is_alive():
            self._relay.join(STOP_WITHIN_S)
        self._process.kill()

    def _spawn(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(self._share, self._with_samples, theirs))
        with theirs:
            self._process.start()

    def _supervise(self) -> None:
        pause_s = FIRST_PAUSE_S
        while True:
            began = time.monotonic()
            while (message := self._receive()) is not None and not isinstance(message, Exception):
                self._publish(message)
            self._process.kill()
            self._process.join()
            if self._dismissed.is_set():
                return
            metrics.failures.labels("camera_process").inc()
            reason = str(message or f"It ended with status {self._process.exitcode}.")
            log.error("A camera process has died, and is started again.", reason=reason)
            pause_s = FIRST_PAUSE_S if time.monotonic() - began > PROVEN_S else min(2 * pause_s, LONGEST_PAUSE_S)
            self._dismissed.wait(pause_s)
            with self._ordering, suppress(OSError):
                if self._dismissed.is_set():
                    return
                self._pipe.close()
                self._spawn()
                self._pipe.send(self.orders)

    def _receive(self) -> Report | Exception | None:
        try:
            return self._pipe.recv() if self._pipe.poll(SILENT_S) else None
        except (EOFError, OSError):
            return None


def _serve(share: Share, with_samples: bool, pipe: Connection) -> None:
    # The parent starts sooner without the tracker and its libraries.
    from workers.camera.live.worker import watch_live

    send, orders = settle_in(share.gpu, pipe), SimpleQueue[Orders | None]()

    def listen() -> None:
        with suppress(EOFError, OSError):
            while True:
                orders.put(pipe.recv())

    threading.Thread(target=listen, daemon=True).start()
    with suppress(OSError):
        try:
            send(Notice(str(rig := start(share.setup))))
            watch_live(orders, rig, send, with_samples=with_samples)
        except InputError as error:
            send(error)
        except Exception:
            send(RuntimeError(traceback.format_exc()))
    # Python would wait for threads that are inside FFmpeg.
    os._exit(0)
