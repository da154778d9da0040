"""Lets event time pass so many times faster than the wall clock."""

import math
import time

from topology.watermark import WRONG_CLOCK_S


class Tempo:
    def __init__(self, speed: float | None) -> None:
        """With no speed, nothing is waited for."""
        self._speed = speed
        self._event_s, self._wall_s = -math.inf, 0.0

    def time_until(self, event_s: float) -> float:
        """A jump of more than a day is a wrong clock or a break in the survey, and isn't waited for."""
        if abs(event_s - self._event_s) > WRONG_CLOCK_S:
            self._event_s, self._wall_s = event_s, time.monotonic()
        elif self._speed and event_s > self._event_s:
            self._event_s, self._wall_s = event_s, self._wall_s + (event_s - self._event_s) / self._speed
        return max(0.0, self._wall_s - time.monotonic())
