"""Turns totals of travel times into each pair's percentiles."""

from itertools import pairwise
from typing import NamedTuple

import networkx as nx
import numpy as np

from pipeline.answers.clocks import Clocks
from pipeline.totals.histograms import STOPPED, quantiles_s
from pipeline.totals.table import STEP_BITS, Totals, run_starts
from topology.arrays import Indices, taken
from topology.graph.verified_times import MIN_VERIFIED_LINKS, median_shares, verified_s

SHARES = np.array([0.5, 0.85, 0.95])
LEAST_VERIFIED_S = 5.0
"""A step of the histogram is more than a tenth of any shorter time."""


class Percentiles(NamedTuple):
    """The vehicles from one place to another in one interval. Places are the catalogue's labels."""

    source: int
    target: int
    interval: int
    vehicles: int
    stopped: int
    median_s: float
    p85_s: float
    p95_s: float
    """As the clocks give them."""
    histogram: tuple[Indices, Indices]

    def clock_error_s(self, clocks: Clocks, source: str, target: str) -> float | None:
        """What the two cameras' clocks add to the times, if the median is verified."""
        if self.vehicles < MIN_VERIFIED_LINKS or not clocks.can_compare(source, target):
            return None
        # One camera's clock agrees with itself.
        network = nx.empty_graph([source], nx.DiGraph) if source == target else clocks.network
        in_one_picture = source == target and self.source != self.target
        shares = median_shares(self.vehicles, 1 if in_one_picture else clocks.sure_share(source, target))
        bracket_s = quantiles_s(*self.histogram, np.zeros(1, np.intp), shares)[0]
        true_s = verified_s(network, source, target, self.vehicles, bracket_s)
        return None if true_s is None or true_s < LEAST_VERIFIED_S else self.median_s - true_s


def percentiles(totals: Totals) -> list[Percentiles]:
    """Those that have a vehicle which didn't stop."""
    totals = totals.without_classes().summed()
    stops = totals.where(totals.steps == STOPPED)
    stopped = dict(zip(_names(stops), stops.counts.tolist(), strict=True))
    if not (totals := totals.where((totals.steps != STOPPED) & (totals.counts > 0))):
        return []
    firsts, steps = run_starts(totals.cameras, totals.times, totals.keys >> STEP_BITS), totals.steps
    names, sizes = _names(taken(totals, firsts)), np.add.reduceat(totals.counts, firsts).tolist()
    times_s, bounds = quantiles_s(steps, totals.counts, firsts, SHARES).tolist(), pairwise([*firsts.tolist(), None])
    found = []
    for name, size, (median_s, p85_s, p95_s), (first, until) in zip(names, sizes, times_s, bounds, strict=True):
        source, target, interval = name
        histogram = steps[first:until], totals.counts[first:until]
        found.append(
            Percentiles(source, target, interval, size, stopped.get(name, 0), median_s, p85_s, p95_s, histogram)
        )
    return found


def _names(totals: Totals) -> list[tuple[int, int, int]]:
    return list(zip(totals.sources.tolist(), totals.targets.tolist(), totals.times.tolist(), strict=True))
