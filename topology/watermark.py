"""How far the log is complete, judged from the log alone."""

import math
from dataclasses import dataclass, field
from statistics import median_low

PATIENCE_S = 120.0
"""A camera that falls this far behind the foremost is no longer waited for."""
WRONG_CLOCK_S = 86_400.0
"""A camera this far ahead of most is taken to have a wrong clock, and sets no pace."""


@dataclass(slots=True)
class Watermark:
    heard_until: dict[str, float] = field(default_factory=dict)

    def hear(self, camera: str, time_s: float, mark_s: float) -> bool:
        """Whether this could have carried the watermark past the mark. Finding out takes a look at every camera."""
        before_s = self.heard_until.get(camera, -math.inf)
        self.heard_until[camera] = max(time_s, before_s)
        return before_s < mark_s <= time_s or time_s >= mark_s + PATIENCE_S

    def time_s(self) -> float:
        times_s = self.heard_until.values()
        limit_s = median_low(times_s) + WRONG_CLOCK_S
        return max(min(times_s), max(time_s for time_s in times_s if time_s <= limit_s) - PATIENCE_S)
