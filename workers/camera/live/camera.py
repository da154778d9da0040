"""One live camera. Its own thread decodes every frame, and hands those that are due to an examiner.

Examiners are the few threads, about one for each core, that run the networks and the tracker for all cameras.
A camera that has waited so long that it is behind skips frames until it has caught up, so the delay stays bounded.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass

import msgspec

from topology.sighting import Record
from workers.camera import schedule
from workers.camera.describing import sightings_of
from workers.camera.live.figures import Meter
from workers.camera.live.holdback import Holdback
from workers.camera.live.messages import Report
from workers.camera.live.view import View
from workers.camera.messages import Notice
from workers.camera.passes import Pass
from workers.camera.status import State, Status
from workers.camera.stills import shrunk, still_of
from workers.camera.tracker import STANDING_PATIENCE_S
from workers.camera.watch import Watch
from workers.rig import Rig
from workers.sources.reader import MIN_GAP_S, TimedFrame
from workers.sources.stream import TOO_SLOW, StreamReader

CHECK_VIEW_EVERY_S, PICTURE_EVERY_S = 0.9, 60.0
OVERLOADED_SHARE, LOAD_MEMORY_FRAMES = 0.1, 40
"""Of the frames that were due, about the last so many."""
RECOVERED_SHARE = OVERLOADED_SHARE / 4
"""A camera that is overloaded stays so until it skips no more than this."""
DETAILS = {
    State.OVERLOADED: "Its worker can't keep up, and examines fewer frames. Add cores or workers.",
    State.FROZEN: "It repeats one picture.",
    State.MOVED: "It is panned or zoomed away from its usual view, or blocked.",
}


@dataclass(frozen=True, slots=True)
class Shared:
    """What all the cameras of one process share."""

    rig: Rig
    examiners: Executor
    meter: Meter
    publish: Callable[[Report], None]
    saturated: Callable[[], bool]
    """Whether the process has no CPU time to spare."""
    with_samples: bool = False


class LiveCamera:
    def __init__(self, name: str, url: str, shared: Shared) -> None:
        self.name, self.url, self.stopping = name, url, threading.Event()
        self.status: Status | None = None
        self.alive_at = time.monotonic()
        self._shared, self._holdback = shared, Holdback(name)

    def run(self) -> None:
        """Until `stopping` is set. It begins afresh if the machine's clock is set."""
        while not self.stopping.is_set():
            self._begin()
            while (timed := self._read()) and not self._reader.clock_was_set:
                self._take(timed)
            self._break_off(for_good=True)

    def _begin(self) -> None:
        self._watch, self._view = Watch(), View()
        self._examined_s = self._check_view_at_s = self._picture_at_s = 0.0
        self._skipped_share = 0.0
        self._reader = StreamReader(
            url=self.url,
            hardware=self._shared.rig.hardware,
            stopping=self.stopping,
            saturated=self._shared.saturated,
            on_break=self._on_break,
            on_notice=lambda text: self._shared.publish(Notice(text)),
        )

    def _read(self) -> TimedFrame | None:
        decoded = self._reader.frames_decoded
        with self._shared.meter.timing("decode", time.thread_time):
            timed = self._reader.read(self._watch.due_s)
        self._shared.meter.count(self.name, "frames_decoded", self._reader.frames_decoded - decoded)
        self.alive_at = time.monotonic()
        return timed

    def _take(self, timed: TimedFrame) -> None:
        self._watch.due_s = timed.time_s + schedule.wait_s(self._watch.tracker.tracks, timed.time_s)
        self._skipped_share += (self._reader.is_behind - self._skipped_share) / LOAD_MEMORY_FRAMES
        if self._reader.is_behind:
            self._holdback.frames_skipped += 1
            self._shared.meter.count(self.name, "frames_skipped")
            return
        if timed.time_s - self._examined_s > MIN_GAP_S:
            self._break_off(for_good=False)
        self._examined_s = timed.time_s
        self._shared.examiners.submit(self._examine, timed, self._shared.meter.join_queue()).result()
        self._publish(self._holdback.due())

    def _examine(self, timed: TimedFrame, leave_queue: Callable[[], None]) -> None:
        leave_queue()
        if timed.time_s >= self._check_view_at_s:
            self._check_view(timed)
        if self._view.state is State.MOVED:
            return
        with self._shared.meter.timing("detect"):
            ended = self._watch.see(timed, self._shared.rig.engine)
        self._shared.meter.count(self.name, "frames_examined")
        self._describe(ended)

    def _check_view(self, timed: TimedFrame) -> None:
        engine, view = self._shared.rig.engine, self._view
        frame, self._check_view_at_s = engine.load(timed.picture), timed.time_s + CHECK_VIEW_EVERY_S
        view.look(shrunk(engine, frame, timed.aspect), timed.time_s)
        if not view.in_doubt:
            self._holdback.vouch(self._reader.origin_s + timed.time_s)
        elif view.state is not State.WATCHING:
            self._publish(self._holdback.break_off())
            self._end_tracks()

        was_overloaded = self.status is not None and self.status.state is State.OVERLOADED
        overloaded = self._skipped_share > (RECOVERED_SHARE if was_overloaded else OVERLOADED_SHARE)
        state = State.OVERLOADED if overloaded and view.state is State.WATCHING else view.state
        if self._enter(state, DETAILS.get(state)) or timed.time_s >= self._picture_at_s:
            self._picture_at_s = timed.time_s + PICTURE_EVERY_S
            picture, boxes = still_of(engine, frame, timed.aspect)
            self.report(picture=picture, boxes=list(map(tuple, boxes)))

    def _describe(self, ended: list[Pass]) -> None:
        shared, began = self._shared, time.monotonic()
        found = sightings_of(
            ended, self.name, self._reader.origin_s, shared.rig.engine, with_samples=shared.with_samples
        )
        if found:
            shared.meter.note_batch(len(found), time.monotonic() - began)
            self._holdback.hold(found)

    def _end_tracks(self) -> None:
        """On an examiner's thread. A vehicle that is still in view is left to whoever watches next."""
        self._describe([each for each in self._watch.finish() if not each.cut_short])
        self._publish(self._holdback.due())
        self._shared.meter.count(self.name, "sightings_discarded", self._holdback.discard())

    def _break_off(self, *, for_good: bool) -> None:
        """Tracks outlive a short break, so that a queue isn't counted again after it."""
        if self._examined_s and not self._view.in_doubt:
            self._holdback.vouch(self._reader.origin_s + self._examined_s)
        self._publish(self._holdback.break_off())
        if for_good:
            self._shared.examiners.submit(self._end_tracks).result()

    def _on_break(self, reason: str) -> None:
        self.alive_at, self._check_view_at_s = time.monotonic(), 0.0
        self._break_off(for_good=self._reader.elapsed_s - self._examined_s > STANDING_PATIENCE_S)
        self._shared.meter.count(self.name, "reconnections")
        if self._enter(State.OVERLOADED if reason == TOO_SLOW else State.DOWN, reason):
            self.report()

    def _enter(self, state: State, detail: str | None) -> bool:
        """Whether that is news."""
        old, now_s = self.status, round(time.time(), 3)
        since_s = old.since if old and old.state is state else now_s
        self.status = Status(camera=self.name, state=state, since=since_s, at=now_s, detail=detail)
        return not old or (old.state, old.detail) != (state, detail)

    def report(self, **extras: object) -> None:
        if self.status:
            self._shared.publish(msgspec.structs.replace(self.status, at=round(time.time(), 3), **extras))

    def _publish(self, records: list[Record]) -> None:
        for record in records:
            self._shared.publish(record)
