"""Where a vehicle turns depends on where it came from."""

from dataclasses import dataclass, field

import numpy as np

from topology.arrays import Floats, Indices
from topology.graph.routes import GATE_BITS, MEMORY_DEPARTURES

PRIOR_VEHICLES = 15.0


@dataclass(frozen=True, slots=True)
class Origins:
    """Counts of journeys that took a route, by the exit before it: a second-order Markov chain over gates."""

    keys: Indices = field(default_factory=lambda: np.zeros(0, np.intp))
    """Sorted. Each is that exit's number, and then the route's key."""
    counts: Floats = field(default_factory=lambda: np.zeros(0))

    def plus(self, origins: Indices, route_keys: Indices, weights: Floats) -> "Origins":
        keys, places = np.unique(np.r_[self.keys, origins << 2 * GATE_BITS | route_keys], return_inverse=True)
        counts = np.bincount(places, np.r_[self.counts, weights], len(keys)).astype(float)
        groups = np.unique(keys >> GATE_BITS, return_inverse=True)[1]
        counts = counts * np.minimum(MEMORY_DEPARTURES / np.bincount(groups, counts)[groups], 1)
        return Origins(keys[counts > 0.1], counts[counts > 0.1])

    def ratios(self, origins: Indices, route_keys: Indices, shares: Floats) -> Floats:
        """How much likelier each route is from that origin. `shares` are of all vehicles that are seen again."""
        totals, keys = np.r_[0, self.counts.cumsum()], origins << 2 * GATE_BITS | route_keys

        def between(first: Indices, last: Indices) -> Floats:
            return totals[np.searchsorted(self.keys, last)] - totals[np.searchsorted(self.keys, first)]

        group = keys >> GATE_BITS << GATE_BITS
        prior = PRIOR_VEHICLES + 0.5 / shares
        return (between(keys, keys + 1) / shares + prior) / (between(group, group + (1 << GATE_BITS)) + prior)
