"""What is known about a pair of sightings. All mean the same at every site, so the Path-LSTM's weights carry over."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from topology.arrays import Indices, Singles


class Cue(IntEnum):
    """Columns. Those up to VERDICT are log-likelihood ratios."""

    LOOKS = 0
    TIMING = 1
    """The route's density of travel times, over the flow into its entry: PGST's time term."""
    PLATOON = 2
    """What the vehicles just ahead and behind on the route add to that."""
    DIRECTION = 3
    """The route's share of its exit, over the odds that one journey ends and another begins: PGST's pose term."""
    ORIGIN = 4
    """What the camera before adds to that."""
    BEHIND = 5
    """What the earlier sighting's path so far adds to the looks."""
    AHEAD = 6
    """What the later sighting's path onward adds."""
    VERDICT = 7
    """The Path-LSTM's correction."""
    COARSE = 8
    """The part of LOOKS that isn't the fine band's."""
    SIGMAS = 9
    """The fine band's cosine, in standard deviations of chance."""
    EXPECTED_SIGMAS = 10
    TWINS = 11
    BETWEEN = 12
    """The chance that the vehicle was seen between the two, so that this pair skips a camera which didn't miss it."""


_TEMPERED = {Cue.LOOKS: 0.85, Cue.BEHIND: 0.65, Cue.AHEAD: 0.65}
WORTH = np.array([_TEMPERED.get(cue, cue <= Cue.VERDICT) for cue in Cue], np.float32)
"""Multiplies cues into log-odds. Looks count for less than they claim, as one model matches all along a path."""
_GROUPS = ([Cue.LOOKS], [Cue.TIMING, Cue.PLATOON], [Cue.DIRECTION, Cue.ORIGIN], [Cue.BEHIND, Cue.AHEAD, Cue.VERDICT])
INTO_REASONS = np.array([[cue in group for group in _GROUPS] for cue in Cue], float) * WORTH[:, None]
"""Multiplies cues into a link's four reasons: looks, timing, direction and path."""


@dataclass(frozen=True, slots=True)
class Pairs:
    """Rows of a window that may follow one another."""

    earlier: Indices
    later: Indices
    routes: Indices
    cues: Singles

    def __len__(self) -> int:
        return len(self.later)
