"""One stretch of footage on its way through the detector and the tracker."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from workers.camera import schedule
from workers.camera.passes import Pass
from workers.camera.watch import Watch
from workers.engines.engine import Engine
from workers.sources.reader import Reader, TimedFrame

_ANY_TIME = nullcontext()


class Feed:
    """If its reader has more than one thread, it decodes the next frame while this one is examined."""

    def __init__(
        self, reader: Reader, watch: Watch, engine: Engine, turn: AbstractContextManager[object] = _ANY_TIME
    ) -> None:
        """It decodes only inside `turn`."""
        self.reader, self.watch, self._engine, self._turn = reader, watch, engine, turn
        self._decoder = ThreadPoolExecutor(1, "decoder") if reader.threads > 1 else None
        self._next = self._order(watch.due_s)

    def step(self) -> tuple[TimedFrame, list[Pass]] | None:
        """Examines the frame that is due, and returns it with the tracks that it ends. None at the end."""
        if (timed := self._next()) is None:
            return None
        # The next frame is chosen before this one is examined, which lets the two overlap.
        self.watch.due_s = timed.time_s + schedule.wait_s(self.watch.tracker.tracks, timed.time_s)
        self._next = self._order(self.watch.due_s)
        return timed, self.watch.see(timed, self._engine)

    def _order(self, due_s: float) -> Callable[[], TimedFrame | None]:
        return self._decoder.submit(self._read, due_s).result if self._decoder else partial(self._read, due_s)

    def _read(self, due_s: float) -> TimedFrame | None:
        with self._turn:
            return self.reader.read(due_s)


def follow(reader: Reader, engine: Engine) -> Iterator[tuple[float, list[Pass]]]:
    """For each examined frame, its time and the tracks that it ends, standing vehicles too."""
    feed = Feed(reader, Watch(), engine)
    for timed, ended in iter(feed.step, None):
        yield timed.time_s, ended
    yield reader.until_s, feed.watch.finish()
