"""A travel time as a step of a histogram: half a second wide near zero, and 2% wide from a minute up."""

import numpy as np

from pipeline.totals.table import LAST_STEP
from topology.arrays import Floats, Indices

STOPPED = LAST_STEP
"""In place of the time of a vehicle that stopped on the way."""
KNEE_S, STEPS_PER_FOLD, ZERO_STEP = 25.0, 50.0, 120


def steps_of(seconds: Floats) -> Indices:
    """Wrong clocks can make a time negative."""
    return (np.round(np.arcsinh(seconds / KNEE_S) * STEPS_PER_FOLD) + ZERO_STEP).clip(0, STOPPED - 1).astype(np.intp)


def quantiles_s(steps: Indices, counts: Indices, firsts: Indices, shares: Floats) -> Floats:
    """Groups x shares. A group's rows begin at its entry in `firsts`, and are in the order of their steps."""
    reached, sizes = counts.cumsum(), np.add.reduceat(counts, firsts)[:, None]
    before = (reached - counts)[firsts, None]

    def time_s(ranks: Floats) -> Floats:
        """The vehicles of one step are taken to be spread evenly over it."""
        rows = np.searchsorted(reached, before + ranks, "right")
        within = (before + ranks + 0.5 - (reached - counts)[rows]) / counts[rows] - 0.5
        return KNEE_S * np.sinh((steps[rows] + within - ZERO_STEP) / STEPS_PER_FOLD)

    ranks = shares * (sizes - 1)
    return time_s(np.floor(ranks)) * (1 - ranks % 1) + time_s(np.ceil(ranks)) * (ranks % 1)
