"""PGST as Huang et al. 2022 published it: three models of a travel time (section 4.5), and Algorithm 1.

The matcher generalises it, with gates for directions and topology.graph.travel_time for the histogram.
"""

from collections.abc import Callable

import numpy as np
from scipy.ndimage import gaussian_filter1d

from topology.arrays import Floats, Indices

LEAST_GAP_S = 0.04
"""A frame. Overlapping cameras give gaps of zero, which have no logarithm."""
LEAST_SPREAD_S, LEAST_LOG_SPREAD = 1.0, 0.1
BIN_S, PARZEN_BINS = 4.0, 1.0
"""The paper gives neither."""
LONGEST_GAP_S = 86_400.0

TimeModel = Callable[[Floats, Floats], Floats]
"""From the gaps that vehicles took between two cameras, the log density at other gaps. All gaps are unsigned."""


def normal(seen_s: Floats, gaps_s: Floats) -> Floats:
    return _log_bell(gaps_s, seen_s.mean(), max(seen_s.std(), LEAST_SPREAD_S))


def log_normal(seen_s: Floats, gaps_s: Floats) -> Floats:
    seen, gaps = np.log(np.maximum(seen_s, LEAST_GAP_S)), np.log(np.maximum(gaps_s, LEAST_GAP_S))
    return _log_bell(gaps, seen.mean(), max(seen.std(), LEAST_LOG_SPREAD)) - gaps


def histogram(seen_s: Floats, gaps_s: Floats) -> Floats:
    seen, gaps = ((np.minimum(each, LONGEST_GAP_S) / BIN_S).astype(np.intp) for each in (seen_s, gaps_s))
    counts = np.bincount(seen, minlength=gaps.max(initial=0) + 1)
    return np.log(gaussian_filter1d(counts / len(seen_s) / BIN_S, PARZEN_BINS) + 1e-12)[gaps]


def direction_probability(first: Indices, second: Indices, travel: Floats, confidence: Floats) -> Floats:
    """Algorithm 1. Directions are +1 or -1, and `travel` has the sign of time apart x distance along the road.

    `confidence` is the product of the two poses'. Below one half, the algorithm rewards disagreement.
    """
    return np.where((first == second) & (first * travel >= 0), confidence, 1 - confidence)


def _log_bell(values: Floats, mean: float, spread: float) -> Floats:
    return -(((values - mean) / spread) ** 2) / 2 - np.log(spread * np.sqrt(2 * np.pi))
