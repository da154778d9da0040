"""Vehicles that set out together arrive together, so a pair's neighbours on its route say how long it should take."""

import numba
import numpy as np

from topology.arrays import Floats, Indices
from topology.graph.forecast import Forecast
from topology.graph.travel_time import bins_of
from topology.linking.cues import Pairs
from topology.linking.window import Window

NEIGHBOURS = 4
"""On each side."""
NEAR_S = 8.0
"""A neighbour that set out this much earlier or later counts for half as much."""
FORECAST_WEIGHT, MIN_FORECAST_SHARE = 0.6, 0.1
SPREAD_S, SPREAD_PER_S_APART, SPREAD_SHARE = 1.0, 0.1, 0.015
T3_PEAK = 0.3676
"""The kernel is Student's t with three degrees of freedom. This is its density at zero."""


def platoon_log_odds(window: Window, forecast: Forecast, pairs: Pairs, known: Pairs, weights: Floats) -> Floats:
    """How much likelier the `known` hops, which count by their weights, make each pair's travel time."""
    keys = window.keys(known.routes, known.earlier)
    order, ends_s = np.argsort(keys), window.ends_s
    earlier, later = known.earlier[order], known.later[order]
    gaps_s = ends_s[pairs.later] - ends_s[pairs.earlier]
    places = np.searchsorted(keys[order], window.keys(pairs.routes, pairs.earlier))
    hops = (earlier, later, known.routes[order], weights[order])
    density, weight = _neighbours(ends_s, pairs.earlier, pairs.later, pairs.routes, places, *hops)
    share = np.minimum(weight / (weight + FORECAST_WEIGHT), 1 - MIN_FORECAST_SHARE)
    usual = np.exp(forecast.log_densities[pairs.routes, bins_of(gaps_s)])
    return np.log(1 - share + share * density / (weight + 1e-9) / usual)


@numba.njit(nogil=True, cache=True, fastmath=True)
def _neighbours(
    ends_s: Floats,
    earlier: Indices,
    later: Indices,
    routes: Indices,
    places: Indices,
    known_earlier: Indices,
    known_later: Indices,
    known_routes: Indices,
    known_weights: Floats,
) -> Floats:
    """For each pair, the weighted sum of its neighbours' kernels at its travel time, and the sum of the weights."""
    sums = np.zeros((2, len(earlier)))
    for pair in range(len(earlier)):
        left_s, gap_s = ends_s[earlier[pair]], ends_s[later[pair]] - ends_s[earlier[pair]]
        for hop in range(max(places[pair] - NEIGHBOURS, 0), min(places[pair] + NEIGHBOURS + 1, len(known_routes))):
            one, other = known_earlier[hop], known_later[hop]
            if known_routes[hop] == routes[pair] and one != earlier[pair] and other != later[pair]:
                apart_s = abs(ends_s[one] - left_s)
                weight = known_weights[hop] / (1 + (apart_s / NEAR_S) ** 2)
                spread_s = SPREAD_S + SPREAD_PER_S_APART * apart_s + SPREAD_SHARE * abs(gap_s)
                bell = 1 + ((ends_s[other] - ends_s[one] - gap_s) / spread_s) ** 2 / 3
                sums[0, pair] += weight * T3_PEAK / (spread_s * bell * bell)
                sums[1, pair] += weight
    return sums
