"""Turns what the camera processes report into metrics and log lines, and passes on what belongs in the site's log."""

import threading
from collections.abc import Callable, Collection

import structlog

from pipeline import metrics
from topology.sighting import Record, Sighting
from workers.camera.live.figures import Figures
from workers.camera.live.messages import Report
from workers.camera.messages import Notice
from workers.camera.status import State, Status

log = structlog.get_logger()


class CameraMetrics:
    def __init__(self, forward: Callable[[Record | Status], None]) -> None:
        self._forward, self._lock = forward, threading.Lock()
        self._states: dict[str, tuple[State, str | None] | None] = {}

    def expect(self, cameras: Collection[str]) -> None:
        """The others' metrics go, as another worker's take their place."""
        with self._lock:
            for camera in self._states.keys() - set(cameras):
                for metric in (*metrics.by_camera.values(), metrics.camera_state):
                    metric.remove_by_labels({"camera": camera})
            for camera in cameras:
                for metric in metrics.by_camera.values():
                    metric.labels(camera)
            self._states = {camera: self._states.get(camera) for camera in cameras}

    def hear(self, report: Report) -> None:
        with self._lock:
            match report:
                case Notice():
                    log.info(report.text)
                case Figures():
                    self._add(report)
                case Status() if report.camera in self._states:
                    self._note(report)
                case Sighting() if report.camera in self._states:
                    metrics.by_camera["sightings"].labels(report.camera).inc()
        if isinstance(report, Record | Status):
            self._forward(report)

    def _add(self, figures: Figures) -> None:
        for (camera, name), amount in figures.counts.items():
            if camera in self._states:
                metrics.by_camera[name].labels(camera).inc(amount)
        for stage, took_s in figures.timings_s:
            metrics.stage_seconds.labels(stage).observe(took_s)
        for size in figures.batch_sizes:
            metrics.batch_size.labels("describe").observe(size)
        metrics.queue_depth.labels("examiners").set(max(figures.queue_depths, default=0))

    def _note(self, status: Status) -> None:
        if self._states[status.camera] == (status.state, status.detail):
            return
        self._states[status.camera] = status.state, status.detail
        for state in State:
            metrics.camera_state.labels(status.camera, state).set(state is status.state)
        tell = log.info if status.state is State.WATCHING else log.warning
        tell(status.detail or "It is being watched.", camera=status.camera, state=status.state.value)
