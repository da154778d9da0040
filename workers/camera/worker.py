"""Shares threads among stretches of footage, and publishes what they show.

A thread takes the camera that is furthest behind, and does all its work for one frame: decoding, detection, tracking
and description. Stages overlap across threads, no frame waits in a queue, and a GPU engine batches across threads.

From a frame to the bus: `Feed.step` reads the frame that is due, `Watch.see` detects, tracks and keeps crops,
`sightings_of` describes the tracks that have ended, and the worker publishes each sighting.
"""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

from topology.sighting import Heartbeat
from workers.camera.describing import sightings_of
from workers.camera.feed import Feed
from workers.camera.messages import Bookmark, Effort, Finished, Job, Message, Notice
from workers.camera.passes import Pass
from workers.camera.watch import Watch
from workers.rig import Rig
from workers.snapshots import restore, snapshot
from workers.sources.stretch import StretchReader

BOOKMARK_EVERY_S, BOOKMARKS_PER_S = 10.0, 1.6
"""Of wall time, unless so many feeds are open that this rate binds. A kill loses the work since a bookmark."""
EFFORT_EVERY_S = 2.0
"""Of footage."""

Publish = Callable[[int, Message], None]
"""Takes a job's number and a message. It may block, and that holds the worker back."""


@dataclass(slots=True, eq=False)
class _OpenJob:
    job: Job
    feed: Feed
    publish: Callable[[Message], None]
    tallied_s: float
    tallied_frames: int = 0
    frames_examined: int = 0
    bookmarked_at: float = field(default_factory=time.monotonic)

    def tally(self, until_s: float) -> None:
        frames = self.feed.reader.frames_decoded
        self.publish(Effort(until_s - self.tallied_s, frames - self.tallied_frames, self.frames_examined))
        self.tallied_s, self.tallied_frames, self.frames_examined = until_s, frames, 0

    def bookmark(self) -> None:
        self.publish(Bookmark(snapshot(self.feed.watch), self.feed.watch.due_s))
        self.bookmarked_at = time.monotonic()

    def heartbeat(self, from_s: float, until_s: float) -> None:
        camera, start_s = self.job.stretch.camera, self.job.stretch.start_s
        self.publish(Heartbeat(camera, round(start_s + from_s, 3), round(start_s + round(until_s, 3), 3)))


class CameraWorker:
    def __init__(self, jobs: list[Job], rig: Rig, publish: Publish, stopping: threading.Event) -> None:
        self._rig, self._publish, self._stopping = rig, publish, stopping
        self._threads, self._vacancies = max(1, min(rig.threads, len(jobs))), rig.open_feeds
        self._bookmark_every_s = max(BOOKMARK_EVERY_S, min(len(jobs), rig.open_feeds) / BOOKMARKS_PER_S)
        self._unopened = deque(sorted(jobs, key=lambda job: job.stretch.start_s))
        self._idle: list[_OpenJob] = []
        self._lock, self._decoding = threading.Lock(), threading.Semaphore(rig.decoders)

    def run(self) -> None:
        """Until every job is finished, or bookmarked once `stopping` is set."""
        with ThreadPoolExecutor(self._threads, "camera") as pool:
            for thread in [pool.submit(self._work) for _ in range(self._threads)]:
                thread.result()
        for opened in self._idle:
            opened.bookmark()

    def _work(self) -> None:
        try:
            while opened := self._take():
                has_more = self._step(opened)
                with self._lock:
                    self._idle += [opened] * has_more
                    self._vacancies += not has_more
        except BaseException:
            self._stopping.set()
            raise

    def _take(self) -> _OpenJob | None:
        with self._lock:
            while self._unopened and self._vacancies and not self._stopping.is_set():
                self._idle.append(self._open(self._unopened.popleft()))
                self._vacancies -= 1
            self._idle.sort(key=lambda opened: opened.job.stretch.start_s + opened.feed.watch.due_s)
            return self._idle.pop(0) if self._idle and not self._stopping.is_set() else None

    def _open(self, job: Job) -> _OpenJob:
        watch, publish = restore(job.state, Watch) if job.state else Watch(), partial(self._publish, job.number)
        reader = StretchReader(
            job.stretch,
            place=watch.place,
            threads=max(1, self._rig.cores // self._threads),
            hardware=self._rig.hardware,
            on_notice=lambda text: publish(Notice(text)),
        )
        return _OpenJob(job, Feed(reader, watch, self._rig.engine, self._decoding), publish, watch.due_s)

    def _step(self, opened: _OpenJob) -> bool:
        """Examines one frame. Returns whether there are more."""
        try:
            step = opened.feed.step()
        except OSError as error:
            opened.publish(error)
            opened.bookmark()
            return False
        if step is None:
            self._finish(opened)
            return False
        timed, ended = step
        opened.frames_examined += 1
        self._publish_sightings(opened, ended)
        for span_s in opened.feed.watch.spans_to_report(timed):
            opened.heartbeat(*span_s)
        if timed.time_s - opened.tallied_s > EFFORT_EVERY_S:
            opened.tally(timed.time_s)
        if time.monotonic() - opened.bookmarked_at > self._bookmark_every_s:
            opened.bookmark()
        return True

    def _finish(self, opened: _OpenJob) -> None:
        """The bookmark comes before the last tracks are closed, so that they can carry on if more files turn up."""
        reader, watch = opened.feed.reader, opened.feed.watch
        opened.bookmark()
        self._publish_sightings(opened, watch.finish())
        if reader.until_s > watch.reported_s:
            opened.heartbeat(watch.reported_s, reader.until_s)
        opened.publish(Finished(reader.place.problems))
        opened.tally(opened.job.stretch.duration_s)

    def _publish_sightings(self, opened: _OpenJob, ended: list[Pass]) -> None:
        stretch = opened.job.stretch
        for sighting in sightings_of(ended, stretch.camera, stretch.start_s, self._rig.engine):
            opened.publish(sighting)
