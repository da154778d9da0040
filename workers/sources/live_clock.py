"""Gives a live camera's frames times that neither drift nor jitter.

The camera's stamps are even, but may run at the wrong rate. Our clock is right, but frames reach it late and in
bursts. So the stamps are fitted to the moments when we had caught up with the camera, and had to wait for more.
"""

import math
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

ROUND_S, ROUNDS, ANCHOR_ROUNDS = 1.0, 30, 3
SETTLES_WITHIN_S = 5.0
"""Until then, a camera's rate may be unknown. Motion JPEG has no stamps, and FFmpeg makes up 25 a second."""
IDLE_SHARE = 0.5
"""A reader that waits for less of its time may have a backlog, and must not take that for the camera's slowness."""
BURST_MEMORY_S = 60.0
LIVE_PACE = 0.8
"""Frames that take less than this share of their own length to arrive are old ones."""


class Arrival(NamedTuple):
    stamp_s: float
    at_s: float


@dataclass(slots=True)
class LiveClock:
    """For one connection."""

    period_s: float
    rate: float = 1.0
    """Our seconds for each of the camera's."""
    burst_s: float = 0.0
    """The longest recent wait. HLS sends that much at once, so a frame may be so old without our being behind."""
    is_live: bool = False
    """Whether frames have yet come no faster than they are taken, from one long wait to another."""
    _paused: Arrival | None = None
    _anchor: Arrival | None = None
    _last: Arrival | None = None
    _caught_up: list[Arrival] = field(default_factory=list)
    _promptest: deque[Arrival] = field(default_factory=lambda: deque(maxlen=ROUNDS))
    _round_began_s: float = 0.0
    _round_waited_s: float = 0.0

    def time_of(self, arrival: Arrival, waited_s: float, *, saturated: bool = False) -> float:
        """`waited_s` is how long the reader stood idle for this frame. On a `saturated` machine that shows nothing."""
        if self._last is None:
            self._round_began_s = arrival.at_s
        else:
            self.burst_s = max(waited_s, self.burst_s * math.exp((self._last.at_s - arrival.at_s) / BURST_MEMORY_S))
            self._round_waited_s += waited_s * (not saturated)
            if waited_s > self.period_s / 4:
                self._caught_up.append(self._last)
            if waited_s > max(self.period_s / 4, self.burst_s / 2) and not self.is_live:
                self._note_pause(self._last)
        self._last = arrival
        if self._caught_up and arrival.at_s - self._round_began_s >= ROUND_S:
            self._end_round(arrival.at_s)
        # No frame comes before it was taken.
        self._anchor = min(self._anchor or arrival, arrival, key=self._delay_s)
        return self._anchor.at_s + self.rate * (arrival.stamp_s - self._anchor.stamp_s)

    def _note_pause(self, after: Arrival) -> None:
        before = self._paused = self._paused or after
        if (span_s := after.stamp_s - before.stamp_s) >= ROUND_S:
            self.is_live, self._paused = after.at_s - before.at_s >= LIVE_PACE * span_s, after

    def _end_round(self, now_s: float) -> None:
        if self._round_waited_s >= IDLE_SHARE * (now_s - self._round_began_s):
            self._promptest.append(min(self._caught_up, key=self._delay_s))
            self.rate = _rate(self._promptest)
            self._anchor = min(list(self._promptest)[-ANCHOR_ROUNDS:], key=self._delay_s)
        self._caught_up, self._round_began_s, self._round_waited_s = [], now_s, 0.0

    def _delay_s(self, arrival: Arrival) -> float:
        """Plus a constant."""
        return arrival.at_s - self.rate * arrival.stamp_s


def _rate(arrivals: deque[Arrival]) -> float:
    """Theil and Sen's slope. The camera is believed unless nearly every pair of arrivals speaks against it."""
    if len(arrivals) < ANCHOR_ROUNDS:
        return 1.0
    points, (earlier, later) = np.array(arrivals), np.triu_indices(len(arrivals), 1)
    stamps_s, spans_s = (points[later] - points[earlier]).T
    least, median, most = np.quantile(spans_s / stamps_s, [0.1, 0.5, 0.9])
    return 1.0 if least <= 1 <= most else float(median)
