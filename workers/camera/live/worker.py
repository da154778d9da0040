"""The live cameras of one process: starts and stops them as they are ordered, and reports on them."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from queue import Empty, SimpleQueue

from workers.camera.live.camera import LiveCamera, Shared
from workers.camera.live.figures import Meter
from workers.camera.live.messages import Orders, Report
from workers.rig import Rig

MAX_CAMERAS = 10_000
FIGURES_EVERY_S, STATUS_EVERY_S = 1.0, 10.0
SATURATED_SHARE = 0.85
STUCK_AFTER_S = 120.0
"""Longer than any time-out and pause together."""
STOP_WITHIN_S = 6.0


def watch_live(
    orders: SimpleQueue[Orders | None], rig: Rig, publish: Callable[[Report], None], *, with_samples: bool = False
) -> None:
    """Until it is ordered None. It raises if a camera's thread fails or hangs, and the process must then end."""
    saturated, examiners = threading.Event(), ThreadPoolExecutor(rig.threads, "examiner")
    shared = Shared(rig, examiners, Meter(), publish, saturated.is_set, with_samples)
    cameras, status_at = _Cameras(shared), 0.0
    while True:
        began, began_working = time.monotonic(), time.process_time()
        try:
            if (wanted := orders.get(timeout=FIGURES_EVERY_S)) is None:
                break
            cameras.wanted = wanted
        except Empty:
            working_share = (time.process_time() - began_working) / (time.monotonic() - began) / rig.cores
            (saturated.set if working_share > SATURATED_SHARE else saturated.clear)()
        cameras.tend()
        publish(shared.meter.take())
        if began >= status_at:
            status_at = began + STATUS_EVERY_S
            cameras.report()
    cameras.dismiss()
    publish(shared.meter.take())


class _Cameras:
    def __init__(self, shared: Shared) -> None:
        self.wanted: Orders = {}
        self._shared, self._threads = shared, ThreadPoolExecutor(MAX_CAMERAS, "camera")
        self._running: dict[str, tuple[LiveCamera, Future[None]]] = {}

    def tend(self) -> None:
        """A camera with a new address starts only once its old thread has ended, so it is never watched twice."""
        for name, (camera, thread) in list(self._running.items()):
            if self.wanted.get(name) != camera.url:
                camera.stopping.set()
            if thread.done():
                thread.result()
                del self._running[name]
            elif time.monotonic() - camera.alive_at > STUCK_AFTER_S:
                raise TimeoutError(f"The thread of camera {name} is stuck.")
        for name in self.wanted.keys() - self._running.keys():
            camera = LiveCamera(name, self.wanted[name], self._shared)
            self._running[name] = camera, self._threads.submit(camera.run)

    def report(self) -> None:
        for camera, _ in self._running.values():
            if not camera.stopping.is_set():
                camera.report()

    def dismiss(self) -> None:
        """One that is still trying to connect has nothing to hand in, and isn't waited for."""
        for camera, _ in self._running.values():
            camera.stopping.set()
        wait([thread for _, thread in self._running.values()], STOP_WITHIN_S)
