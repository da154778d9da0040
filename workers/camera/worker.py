"""Shares the cores among stretches of footage, and publishes what they show.

Each thread takes a batch of the cameras that are furthest behind, and does all their work for one frame: decoding,
detection, tracking and description. Stages overlap across threads, and no frame ever waits in a queue.
"""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from topology.sighting import Heartbeat, Record
from workers.camera.feed import Feed
from workers.camera.passes import Pass, is_a_pass, sighting_of
from workers.camera.tracker import MIN_SCORE
from workers.camera.watch import Watch
from workers.engines.engine import Engine
from workers.snapshots import restore, snapshot
from workers.sources.stretch import Stretch, StretchReader

MAX_BATCH = 4
MIN_OPEN_FEEDS = 16
"""Each open feed holds a decoder's memory. This many, or two for each core, are open at once."""
BOOKMARK_EVERY_S = 10.0
"""Of wall time. It bounds the work that a kill loses, and has no effect on results."""


@dataclass(frozen=True, slots=True)
class Job:
    number: int
    stretch: Stretch
    state: bytes | None
    """From the last bookmark of an earlier attempt."""


@dataclass(frozen=True, slots=True)
class Bookmark:
    """A job can resume from this state, once everything that it published afterwards is taken back."""

    state: bytes
    done_s: float


@dataclass(frozen=True, slots=True)
class Finished:
    problems: tuple[str, ...]


Message = Record | Bookmark | Finished


@dataclass(slots=True)
class Effort:
    footage_s: float = 0.0
    frames_decoded: int = 0
    frames_examined: int = 0


@dataclass(slots=True, eq=False)
class _OpenJob:
    job: Job
    feed: Feed
    effort: Effort
    resumed_s: float
    bookmarked_at: float = field(default_factory=time.monotonic)

    def tally(self, until_s: float) -> None:
        self.effort.footage_s, self.effort.frames_decoded = until_s - self.resumed_s, self.feed.reader.frames_decoded


class CameraWorker:
    def __init__(self, jobs: list[Job], engine: Engine, cores: int, publish: Callable[[int, Message], None]) -> None:
        """`publish` takes a job's number and a message. It may block, and that holds the worker back."""
        self._engine, self._publish = engine, publish
        self._threads = max(1, min(cores, len(jobs)))
        self._threads_per_feed, self._vacancies = cores // self._threads, max(MIN_OPEN_FEEDS, 2 * cores)
        self._batch_size = max(1, min(MAX_BATCH, min(len(jobs), self._vacancies) // (2 * self._threads)))
        self._unopened = deque(sorted(jobs, key=lambda job: job.stretch.start_s))
        self._idle: list[_OpenJob] = []
        self._lock, self._stopping = threading.Lock(), threading.Event()
        self.efforts = {job.number: Effort() for job in jobs}
        self.unreachable: list[OSError] = []
        """Why jobs were left at a bookmark although nobody stopped the worker."""

    def run(self) -> None:
        """Until every job is finished, or bookmarked after `stop`."""
        with ThreadPoolExecutor(self._threads, "camera") as pool:
            for thread in [pool.submit(self._work) for _ in range(self._threads)]:
                thread.result()
        for opened in self._idle:
            self._bookmark(opened)

    def stop(self) -> None:
        self._stopping.set()

    def _work(self) -> None:
        try:
            batch = self._exchange([], [])
            while batch:
                batch = self._exchange(batch, self._step(batch))
        except BaseException:
            self.stop()
            raise

    def _exchange(self, batch: list[_OpenJob], unfinished: list[_OpenJob]) -> list[_OpenJob]:
        with self._lock:
            self._idle += unfinished
            self._vacancies += len(batch) - len(unfinished)
            if self._stopping.is_set():
                return []
            while self._unopened and self._vacancies:
                job = self._unopened.popleft()
                watch = restore(job.state, Watch) if job.state else Watch()
                feed = Feed(StretchReader(job.stretch, watch.place, self._threads_per_feed), watch)
                self._idle.append(_OpenJob(job, feed, self.efforts[job.number], watch.due_s))
                self._vacancies -= 1
            self._idle.sort(key=lambda opened: opened.job.stretch.start_s + opened.feed.watch.due_s)
            size = min(self._batch_size, -(-len(self._idle) // 2))
            batch, self._idle = self._idle[:size], self._idle[size:]
            return batch

    def _step(self, batch: list[_OpenJob]) -> list[_OpenJob]:
        """Examine one frame of each. Returns those that have more."""
        frames = {}
        for opened in batch:
            try:
                frames[opened] = opened.feed.next_frame()
            except OSError as error:
                self.unreachable.append(error)
                self._bookmark(opened)
        going = {opened: timed for opened, timed in frames.items() if timed}
        detections = self._engine.detect([timed.frame for timed in going.values()], MIN_SCORE)
        ended = {}
        for (opened, timed), found in zip(going.items(), detections, strict=True):
            ended[opened] = opened.feed.watch.see(timed, found, self._engine)
            opened.tally(timed.time_s)
            opened.effort.frames_examined += 1
        self._publish_sightings(ended)
        for opened in frames.keys() - going.keys():
            self._finish(opened)
        for opened, timed in going.items():
            for span_s in opened.feed.watch.spans_to_report(timed):
                self._publish_heartbeat(opened.job, *span_s)
            if time.monotonic() - opened.bookmarked_at > BOOKMARK_EVERY_S:
                self._bookmark(opened)
        return list(going)

    def _finish(self, opened: _OpenJob) -> None:
        """The bookmark comes before the last tracks are closed, so that they can carry on if more files turn up."""
        reader, watch = opened.feed.reader, opened.feed.watch
        self._bookmark(opened)
        self._publish_sightings({opened: watch.finish()})
        if reader.until_s > watch.reported_s:
            self._publish_heartbeat(opened.job, watch.reported_s, reader.until_s)
        self._publish(opened.job.number, Finished(reader.place.problems))
        opened.tally(opened.job.stretch.duration_s)

    def _publish_sightings(self, ended: dict[_OpenJob, list[Pass]]) -> None:
        passes = [(opened.job, each) for opened, tracks in ended.items() for each in tracks if is_a_pass(each.track)]
        if not passes:
            return
        described, first = self._engine.describe([crop.picture for _, each in passes for crop in each.crops]), 0
        for job, passed in passes:
            own, first = described[first : first + len(passed.crops)], first + len(passed.crops)
            self._publish(job.number, sighting_of(passed, own, job.stretch.camera, job.stretch.start_s, self._engine))

    def _publish_heartbeat(self, job: Job, from_s: float, until_s: float) -> None:
        camera, start_s = job.stretch.camera, job.stretch.start_s
        self._publish(job.number, Heartbeat(camera, round(start_s + from_s, 3), round(start_s + round(until_s, 3), 3)))

    def _bookmark(self, opened: _OpenJob) -> None:
        self._publish(opened.job.number, Bookmark(snapshot(opened.feed.watch), opened.feed.watch.due_s))
        opened.bookmarked_at = time.monotonic()
