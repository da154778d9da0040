"""What is known about a pair of sightings. All mean the same at every site, so the Path-LSTM's weights carry over."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from topology.arrays import Indices, Singles


class Cue(IntEnum):
    """Columns. Those up to VERDICT are log-likelihood ratios, and add up to the pair's log-odds."""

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
    """The coarse band's part in LOOKS."""
    SIGMAS = 9
    """The fine band's cosine, in standard deviations of chance."""
    EXPECTED_SIGMAS = 10


ADDED = slice(Cue.VERDICT + 1)
_GROUPS = ([Cue.LOOKS], [Cue.TIMING, Cue.PLATOON], [Cue.DIRECTION, Cue.ORIGIN], [Cue.BEHIND, Cue.AHEAD, Cue.VERDICT])
INTO_REASONS = np.array([[cue in group for group in _GROUPS] for cue in Cue], float)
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
