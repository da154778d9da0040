"""Turns a tally of travel times into each pair's percentiles."""

from dataclasses import dataclass

import networkx as nx
import numpy as np

from pipeline.answers.keeping.durations import STOPPED, quantiles_s
from pipeline.answers.keeping.tally import STEP_BITS, Tally, run_starts
from pipeline.answers.verifying import Clocks
from topology.arrays import Indices, taken
from topology.clocks import MIN_VERIFIED_LINKS, median_shares, verified_s

SHARES = np.array([0.5, 0.85, 0.95])
LEAST_VERIFIED_S = 5.0
"""A step of the histogram is more than a tenth of any shorter time."""


@dataclass(frozen=True, slots=True)
class Spread:
    """The vehicles from one place to another in one interval. Places are the ledger's labels."""

    source: int
    target: int
    interval: int
    vehicles: int
    stoppers: int
    median_s: float
    p85_s: float
    p95_s: float
    """As the clocks give them."""
    histogram: tuple[Indices, Indices]

    def clock_error_s(self, clocks: Clocks, source: str, target: str) -> float | None:
        """What the two cameras' clocks add to the times, if the median is verified."""
        # One camera's clock agrees with itself.
        network = nx.empty_graph([source], nx.DiGraph) if source == target else clocks.network
        if self.vehicles < MIN_VERIFIED_LINKS or source not in network or target not in network:
            return None
        in_one_picture = source == target and self.source != self.target
        shares = median_shares(self.vehicles, 1 if in_one_picture else clocks.sure_share(source, target))
        bracket_s = quantiles_s(*self.histogram, np.zeros(1, np.intp), shares)[0]
        true_s = verified_s(network, source, target, self.vehicles, bracket_s)
        return None if true_s is None or true_s < LEAST_VERIFIED_S else self.median_s - true_s


def spreads(tally: Tally) -> list[Spread]:
    """Those that have a vehicle which didn't stop."""
    tally = tally.without_classes().summed()
    stopped = tally.where(tally.steps == STOPPED)
    stoppers = dict(zip(_names(stopped), stopped.counts.tolist(), strict=True))
    if not (tally := tally.where((tally.steps != STOPPED) & (tally.counts > 0))):
        return []
    firsts, steps = run_starts(tally.cameras, tally.times, tally.keys >> STEP_BITS), tally.steps
    columns = (
        _names(taken(tally, firsts)),
        np.add.reduceat(tally.counts, firsts).tolist(),
        quantiles_s(steps, tally.counts, firsts, SHARES).tolist(),
        map(slice, firsts.tolist(), [*firsts[1:].tolist(), len(tally)]),
    )
    return [
        Spread(*name, vehicles, stoppers.get(name, 0), median_s, p85_s, p95_s, (steps[rows], tally.counts[rows]))
        for name, vehicles, (median_s, p85_s, p95_s), rows in zip(*columns, strict=True)
    ]


def _names(tally: Tally) -> list[tuple[int, int, int]]:
    return list(zip(tally.sources.tolist(), tally.targets.tolist(), tally.times.tolist(), strict=True))
