"""One stretch of footage on its way through the detector and the tracker."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from workers.camera import schedule
from workers.camera.passes import Pass
from workers.camera.tracker import MIN_SCORE
from workers.camera.watch import Watch
from workers.engines.engine import Engine
from workers.sources.stretch import StretchReader, TimedFrame


class Feed:
    """If its reader has more than one thread, it decodes the next frame while the caller examines this one."""

    def __init__(self, reader: StretchReader, watch: Watch) -> None:
        self.reader, self.watch = reader, watch
        self._decoder = ThreadPoolExecutor(1, "decoder") if reader.threads > 1 else None
        self._next = self._order(watch.due_s)

    def next_frame(self) -> TimedFrame | None:
        """The frame after it is chosen now, before this one is examined. That lets the two overlap."""
        timed = self._next()
        if timed:
            self.watch.due_s = timed.time_s + schedule.wait_s(self.watch.tracker.tracks, timed.time_s)
            self._next = self._order(self.watch.due_s)
        return timed

    def _order(self, due_s: float) -> Callable[[], TimedFrame | None]:
        read = partial(self.reader.read, due_s)
        return self._decoder.submit(read).result if self._decoder else read


def follow(reader: StretchReader, engine: Engine) -> Iterator[tuple[float, list[Pass]]]:
    """For each examined frame, its time and the tracks that it ends, standing vehicles too."""
    feed = Feed(reader, Watch())
    while timed := feed.next_frame():
        (found,) = engine.detect([timed.frame], MIN_SCORE)
        yield timed.time_s, feed.watch.see(timed, found, engine)
    yield reader.until_s, feed.watch.finish()
