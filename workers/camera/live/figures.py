"""What the cameras of one process have done, gathered for whoever keeps the metrics."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

Count = Literal["frames_decoded", "frames_examined", "frames_skipped", "sightings_discarded", "reconnections"]
Stage = Literal["decode", "wait", "detect", "describe"]


@dataclass(frozen=True, slots=True)
class Figures:
    """Since the last."""

    counts: Counter[tuple[str, Count]] = field(default_factory=Counter)
    """By camera."""
    timings_s: list[tuple[Stage, float]] = field(default_factory=list)
    batch_sizes: list[int] = field(default_factory=list)
    """In vehicles described at once."""
    queue_depths: list[int] = field(default_factory=list)
    """How many frames each due frame found waiting for an examiner."""


class Meter:
    """Any thread may add to it."""

    def __init__(self) -> None:
        self._figures, self._lock, self._waiting = Figures(), threading.Lock(), 0

    def take(self) -> Figures:
        with self._lock:
            figures, self._figures = self._figures, Figures()
        return figures

    def count(self, camera: str, name: Count, amount: int = 1) -> None:
        with self._lock:
            self._figures.counts[camera, name] += amount

    def note_batch(self, size: int, took_s: float) -> None:
        with self._lock:
            self._figures.batch_sizes.append(size)
            self._figures.timings_s.append(("describe", took_s))

    def join_queue(self) -> Callable[[], None]:
        """Returns what to call on leaving it."""
        began = time.monotonic()
        with self._lock:
            self._figures.queue_depths.append(self._waiting)
            self._waiting += 1

        def leave() -> None:
            with self._lock:
                self._waiting -= 1
                self._figures.timings_s.append(("wait", time.monotonic() - began))

        return leave

    @contextmanager
    def timing(self, stage: Stage, clock: Callable[[], float] = time.monotonic) -> Iterator[None]:
        began = clock()
        yield
        with self._lock:
            self._figures.timings_s.append((stage, clock() - began))
