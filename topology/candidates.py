"""Which earlier sightings each one could follow, and the odds of each. Every cue is a log-likelihood ratio."""

from dataclasses import dataclass

import numpy as np

from topology.arrays import Embeddings, Floats, Indices, Mask
from topology.graph import CameraGraph
from topology.similarity import looks_log_odds, similarities
from topology.travel_time import BINS, EDGES_S, bins_of, quantile_s, smoothed_shares
from topology.window import Window

TAIL_SHARE = 0.002
MIN_UNLINKED_SHARE = 0.05
"""However well a gate is linked, at least this share of journeys is expected to begin or end there."""


@dataclass(frozen=True, slots=True)
class Candidates:
    """One entry for each pair of rows of a window."""

    earlier: Indices
    later: Indices
    routes: Indices
    bins: Indices
    similarity: Floats
    log_arrivals_per_s: Floats


@dataclass(frozen=True, slots=True)
class RouteTable:
    """A graph's routes as columns, ready to score many pairs at once."""

    sources: Indices
    targets: Indices
    spans_s: Floats
    """The least and most travel time worth considering."""
    log_densities: Floats
    """Routes x bins: vehicles per second of travel time, over the odds that a journey ends and another begins."""
    similarity: Floats
    chance_spread: float

    @classmethod
    def of(cls, graph: CameraGraph) -> "RouteTable":
        sources, targets = np.array([(route.source, route.target) for route in graph.routes], np.intp).reshape(-1, 2).T
        links = np.array([route.links for route in graph.routes])
        linked = np.bincount(np.r_[sources, targets], np.r_[links, links], len(graph.passes))
        unlinked = np.maximum(1 - linked / (graph.passes + 2), MIN_UNLINKED_SHARE)
        odds = links / (graph.passes[sources] + 2) / (unlinked[sources] * unlinked[targets])
        shares = np.array([smoothed_shares(route.travel_counts) for route in graph.routes]).reshape(-1, BINS)
        spans_s = np.array([(quantile_s(row, TAIL_SHARE), quantile_s(row, 1 - TAIL_SHARE)) for row in shares])
        log_densities = np.log(odds[:, None] * shares / np.diff(EDGES_S) + 1e-30)
        similarity = np.array([route.similarity for route in graph.routes])
        return cls(sources, targets, spans_s.reshape(-1, 2), log_densities, similarity, graph.chance_spread)

    def candidates(self, window: Window, looks: Embeddings, open_rows: Mask) -> Candidates:
        """Chosen by route and time, never by looks: a vehicle's other side is often far down that ranking."""
        rows, by_target = np.flatnonzero(open_rows), np.argsort(self.targets, kind="stable")
        first, last = (
            np.searchsorted(self.targets[by_target], window.entries[rows], side) for side in ("left", "right")
        )
        arrivals, places = _ranges(first, last)
        routes, ends_s = by_target[places], window.ends_s[rows[arrivals]]
        least_s, most_s = self.spans_s[routes].T
        order, first, last = window.rows_between(window.exits, self.sources[routes], ends_s - most_s, ends_s - least_s)
        owners, places = _ranges(first, last)
        earlier, later = order[places], rows[arrivals[owners]]
        bins = bins_of(window.ends_s[later] - window.ends_s[earlier])
        log_rates = np.log(window.arrivals_per_s(open_rows))[arrivals[owners]]
        return Candidates(earlier, later, routes[owners], bins, similarities(looks, earlier, later), log_rates)

    def log_odds(self, pairs: Candidates) -> Floats:
        timing = self.log_densities[pairs.routes, pairs.bins] - pairs.log_arrivals_per_s
        return timing + looks_log_odds(pairs.similarity, self.similarity[pairs.routes], self.chance_spread)


def _ranges(first: Indices, last: Indices) -> tuple[Indices, Indices]:
    """Every value of every range(first, last), and before it the number of its range."""
    lengths = last - first
    owners = np.repeat(np.arange(len(lengths)), lengths)
    return owners, np.arange(len(owners)) + (first - lengths.cumsum() + lengths)[owners]
