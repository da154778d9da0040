"""How far the log is complete, judged from the log alone."""

import math
from dataclasses import dataclass, field
from statistics import median_low

from topology.graph.travel_time import MAX_OFFSET_S, MAX_TRAVEL_S

PATIENCE_S = 120.0
"""A camera that falls this far behind the foremost is no longer waited for."""
STRIDE_S = 60.0
"""One record shows that at most this much time has passed, however far its clock has jumped."""
WRONG_CLOCK_S = 86_400.0
"""No sighting is kept waiting for so long."""


@dataclass(slots=True)
class Heard:
    """Of one camera."""

    until_s: float = -math.inf
    before_s: float = -math.inf
    """What `until_s` was before its last step."""
    elapsed_s: float = 0.0
    """The watermark's, when it was last heard."""


@dataclass(slots=True)
class Watermark:
    """The foremost camera sets the pace, but only as far as most cameras' clocks bear it out."""

    cameras: dict[str, Heard] = field(default_factory=dict)
    elapsed_s: float = 0.0
    """How long the log has run. It is summed from each clock's own steps, so their offsets don't enter into it."""

    def hear(self, camera: str, time_s: float, mark_s: float) -> bool:
        """Whether this could have carried the watermark past the mark. Finding out takes a look at every camera."""
        heard = self.cameras.get(camera) or self.cameras.setdefault(camera, Heard())
        until_s = heard.until_s
        if time_s > until_s:
            heard.until_s, heard.before_s = time_s, until_s
            heard.elapsed_s = max(heard.elapsed_s + min(time_s - until_s, STRIDE_S), self.elapsed_s - STRIDE_S)
            self.elapsed_s = max(self.elapsed_s, heard.elapsed_s)
        elif heard.before_s - PATIENCE_S < time_s < until_s - PATIENCE_S:
            # The camera carries on from before its last step, so that was one record's error.
            heard.until_s = max(time_s, heard.before_s)
        return until_s < mark_s <= time_s or time_s >= mark_s + PATIENCE_S

    def clocks_s(self) -> dict[str, float]:
        """What each camera's clock must show by now. A silent one has a say until its vehicles are all gone."""
        return {
            camera: heard.until_s + silence_s
            for camera, heard in self.cameras.items()
            if (silence_s := self.elapsed_s - heard.elapsed_s) < MAX_TRAVEL_S
        }

    def time_s(self) -> float:
        times_s = [heard.until_s for heard in self.cameras.values()]
        agreed_s = median_low(self.clocks_s().values())
        return max(min(times_s), min(max(times_s), agreed_s + MAX_OFFSET_S) - PATIENCE_S)
