"""The chain's state "missed here". A bridge is routes end to end, past one or two cameras that missed the vehicle."""

from dataclasses import dataclass

import numpy as np

from topology.arrays import Floats, Indices, Mask, Singles, joined, matches, taken
from topology.graph.gates import WAYS, Gates
from topology.graph.routes import Routes, route_keys
from topology.graph.travel_time import histograms, quantiles_s

MIN_LINKS = 3.0
MIN_TURN_SHARE, MIN_BRIDGE_SHARE = 0.02, 0.0015
SAME_TIME_SHARE, SAME_TIME_S = 0.3, 12.0
MIN_LEG_SHARE = 0.25
"""A route is a skip only if each of its two legs has this share of its links."""
MIN_MISS_ODDS, USUAL_MISS_ODDS, MAX_MISS_ODDS, PRIOR_PASSES = 0.02, 0.06, 0.6, 100.0
DRAWS = 48
_SHUFFLES = [np.random.default_rng(leg).permutation(DRAWS) for leg in range(2)]


@dataclass(frozen=True, slots=True)
class Ways:
    """Each is one or more routes in a row."""

    first: Indices
    last: Indices
    leaving: Floats
    """The share of the first exit's vehicles that take it."""
    arriving: Floats
    """The share of the last entry's."""


@dataclass(frozen=True, slots=True)
class Bridges:
    keys: Indices
    leaving: Floats
    arriving: Floats
    times_s: Floats
    """Bridges x DRAWS."""
    dark: Mask
    """Whether it passes a camera that is down."""

    def counts(self, routes: Routes, weights: Floats) -> Singles:
        """Routes x bins. The routes include every bridge."""
        places = np.searchsorted(routes.keys, self.keys).repeat(DRAWS)
        return histograms(places, self.times_s.ravel(), (weights / DRAWS).repeat(DRAWS), len(routes))


def skipping(routes: Routes, gates: Gates, offsets_s: Floats) -> Mask:
    """Which routes are two others in a row. Such a hop correlates as well as its parts do, but is no road."""
    links, times_s = routes.links, routes.means_s() - routes.shifts_s(offsets_s)
    legs = np.flatnonzero(links >= 1)
    first, second, _ = _onward(routes, legs, legs, gates)
    first = legs[first]
    found, whole = matches(route_keys(routes.sources[first], routes.targets[second]), routes.keys)
    first, second = first[found], second[found]
    same_time = abs(times_s[first] + times_s[second] - times_s[whole]) < SAME_TIME_SHARE * times_s[whole] + SAME_TIME_S
    quicker = np.maximum(times_s[first], times_s[second]) < times_s[whole] + SAME_TIME_S
    distinct = (first != whole) & (second != whole)
    busy = np.minimum(links[first], links[second]) > MIN_LEG_SHARE * links[whole]
    return (np.bincount(whole, same_time & quicker & busy & distinct, len(routes)) > 0) | (links < 1)


def bridges(routes: Routes, direct: Mask, gates: Gates, dark: Mask) -> tuple[Bridges, Floats]:
    """Also each camera's odds of missing a vehicle, which is the learned cost of that state."""
    links, legs = routes.links, np.flatnonzero(direct)
    leaving, arriving = links / (routes.departures + 2), links / (routes.arrivals + 2)
    draws_s = np.zeros((len(routes), DRAWS))
    draws_s[legs] = quantiles_s(routes.counts[legs] + routes.recent[legs], (np.arange(DRAWS) + 0.5) / DRAWS)
    ways, times_s = Ways(legs, legs, leaving[legs], arriving[legs]), draws_s[legs]
    past_dark, miss_odds, found = np.zeros(len(legs), bool), np.zeros(0), list[Bridges]()
    for shuffle in _SHUFFLES:
        before, last, (onward_share, from_share) = _onward(routes, ways.last, legs, gates)
        missed_at = routes.sources[last] // WAYS
        through = ways.leaving[before] * onward_share * leaving[last]
        keys = route_keys(routes.sources[ways.first[before]], routes.targets[last])
        if not found:
            miss_odds = _miss_odds(routes, ~direct, keys, through, missed_at, len(dark))
        odds = np.where(dark, 1.0, miss_odds)[missed_at]
        reached = ways.arriving[before] * from_share * arriving[last]
        likely = through * odds > MIN_BRIDGE_SHARE
        ways = taken(Ways(ways.first[before], last, through * odds, reached * odds), likely)
        times_s = times_s[before[likely]] + draws_s[ways.last][:, shuffle]
        past_dark = (past_dark[before] | dark[missed_at])[likely]
        found.append(Bridges(keys[likely], ways.leaving, ways.arriving, times_s, past_dark))
    return joined(*found), miss_odds


def _onward(routes: Routes, ends: Indices, legs: Indices, gates: Gates) -> tuple[Indices, Indices, Floats]:
    """Each place in `ends` with each leg that can follow it, and that turn's share of its entry and of its exit."""
    before, places = matches(routes.targets[ends] // WAYS, routes.sources[legs] // WAYS)
    entries, exits = routes.targets[ends][before], routes.sources[legs][places]
    totals = np.array([gates.crossings.sum(1)[entries], gates.crossings.reshape(-1, WAYS, WAYS).sum(1).ravel()[exits]])
    shares = gates.crossings[entries, exits % WAYS] / totals
    usual = shares[0] > MIN_TURN_SHARE
    return before[usual], legs[places[usual]], shares[:, usual]


def _miss_odds(routes: Routes, skips: Mask, keys: Indices, through: Floats, missed_at: Indices, cameras: int) -> Floats:
    """The vehicles that were linked past each camera, over those that were linked through it."""
    ways, whole = matches(keys, routes.keys)
    seen = through[ways] * routes.departures[whole] * skips[whole]
    past = routes.links[whole] * seen / (np.bincount(whole, seen)[whole] + 1e-9)
    past = np.minimum(past, MAX_MISS_ODDS * seen)
    usual = (past.sum() + PRIOR_PASSES * USUAL_MISS_ODDS) / (seen.sum() + PRIOR_PASSES)
    past, seen = (np.bincount(missed_at[ways], each, cameras).astype(float) for each in (past, seen))
    return np.maximum((past + PRIOR_PASSES * usual) / (seen + PRIOR_PASSES), MIN_MISS_ODDS)
