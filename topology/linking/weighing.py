"""The probability of every candidate pair: the pair's own odds, then its platoon and its paths, then the Path-LSTM."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from topology.arrays import Floats, Indices, Singles, joined, matches, taken
from topology.graph.forecast import Forecast
from topology.graph.origins import Origins
from topology.graph.routes import route_keys
from topology.linking.assignment import MIN_CONFIDENCE, link_probabilities
from topology.linking.candidates import candidates
from topology.linking.cues import WORTH, Cue, Pairs
from topology.linking.paths import HOPS, NO_HOP, Trails, likeliest_paths, path_log_odds
from topology.linking.platoons import platoon_log_odds
from topology.linking.skips import seen_between
from topology.linking.window import NO_ROW, Window
from topology.looks.odds import Looks, compare
from topology.parts import Part

Judge = Callable[[Singles, Indices], Floats]
"""The Path-LSTM: from paths x hops x STEP_WIDTH, and each path's length, to a score for each."""

ROUNDS = 2
BEYOND_SAVING, UNLIKELY, WORTH_A_PATH = 5e-5, 3e-4, 0.1
PLATOON_MEMORY_S = 120.0
JUDGED_HOPS, STEP_WIDTH = 3, len(Cue) + 6
CUE_SCALE, MAX_VERDICT = 4.0, 5.0


@dataclass(frozen=True, slots=True)
class Weighed:
    pairs: Pairs
    probabilities: Floats
    steps: Singles | None = None
    lengths: Indices | None = None
    """What the Path-LSTM was shown."""


def weigh(
    window: Window, looks: Looks, forecast: Forecast, origins: Origins, judge: Judge | None, without: list[Part]
) -> Weighed:
    pairs = candidates(window, looks, forecast)
    if not pairs:
        return Weighed(pairs, np.zeros(0))
    probabilities = _probabilities(pairs)
    pairs, probabilities = taken(pairs, probabilities > BEYOND_SAVING), probabilities[probabilities > BEYOND_SAVING]
    if Part.CHAIN not in without:
        pairs.cues[:, Cue.BETWEEN] = seen_between(window, looks, forecast, pairs)
    linked, confidence = _linked(window, forecast, pairs)
    for _ in range(ROUNDS):
        likely = probabilities > WORTH_A_PATH
        known, trust = joined(taken(pairs, likely), linked), np.r_[probabilities[likely], confidence]
        if Part.PGST not in without:
            pairs.cues[:, Cue.PLATOON] = platoon_log_odds(window, forecast, pairs, known, trust)
        if Part.CHAIN in without:
            behind = Trails(*np.full((2, len(pairs), HOPS), NO_HOP))
        else:
            behind = _add_paths(window, looks, pairs, known, trust)
        if Part.PGST not in without:
            pairs.cues[:, Cue.ORIGIN] = _origin_log_odds(window, forecast, origins, pairs, behind, trust)
        probabilities = _probabilities(pairs)
        hopeful = probabilities > UNLIKELY
        pairs, probabilities, behind = taken(pairs, hopeful), probabilities[hopeful], taken(behind, hopeful)
    if judge is None or Part.PATH_LSTM in without:
        return Weighed(pairs, probabilities)
    steps, lengths = _steps(looks, forecast, pairs, behind, known, trust)
    pairs.cues[:, Cue.VERDICT] = MAX_VERDICT * np.tanh(judge(steps, lengths) / MAX_VERDICT)
    return Weighed(pairs, _probabilities(pairs), steps, lengths)


def _probabilities(pairs: Pairs) -> Floats:
    return link_probabilities(pairs.earlier, pairs.later, (pairs.cues @ WORTH).astype(float))


def _linked(window: Window, forecast: Forecast, pairs: Pairs) -> tuple[Pairs, Floats]:
    """The decided links that bear on the pairs, as their paths or their neighbours, and their confidence."""
    decided = (window.confidence > MIN_CONFIDENCE) & (window.previous != NO_ROW)
    wanted, rows = window.ends_s > window.ends_s[pairs.later].min() - PLATOON_MEMORY_S, pairs.earlier
    for _ in range(HOPS):
        wanted[rows] = True
        rows = window.previous[rows[decided[rows]]]
    later = np.flatnonzero(wanted & decided)
    keys = route_keys(window.exits[window.previous[later]], window.entries[later])
    found, routes = matches(keys, forecast.routes.keys)
    later = later[found]
    return Pairs(window.previous[later], later, routes, window.cues[later]), window.confidence[later]


def _add_paths(window: Window, looks: Looks, pairs: Pairs, known: Pairs, trust: Floats) -> Trails:
    """Fill in the cues of the paths on both sides, and give those that lead up to the pairs."""
    for cue, ends, queries, far, near in (
        (Cue.AHEAD, pairs.later, pairs.earlier, known.later, known.earlier),
        (Cue.BEHIND, pairs.earlier, pairs.later, known.earlier, known.later),
    ):
        trails = likeliest_paths(ends, far, near, trust, len(window))
        pairs.cues[:, cue] = path_log_odds(looks, queries, ends, pairs.cues, trails.hops, trails.rows, trust)
    return trails


def _origin_log_odds(
    window: Window, forecast: Forecast, origins: Origins, pairs: Pairs, behind: Trails, trust: Floats
) -> Floats:
    came, log_odds = np.flatnonzero(behind.hops[:, 0] != NO_HOP), np.zeros(len(pairs))
    routes, sources = pairs.routes[came], forecast.routes.sources
    shares = (forecast.shares / (np.bincount(sources, forecast.shares)[sources] + 1e-12))[routes]
    ratios = origins.ratios(window.exits[behind.rows[came, 0]], forecast.routes.keys[routes], shares)
    log_odds[came] = np.log1p(trust[behind.hops[came, 0]] * (ratios - 1)) * forecast.learning[routes]
    return log_odds


def _steps(
    looks: Looks, forecast: Forecast, pairs: Pairs, behind: Trails, known: Pairs, trust: Floats
) -> tuple[Singles, Indices]:
    """Each pair's proposed path, oldest hop first, and the pair itself last."""
    lengths = 1 + (behind.hops[:, : JUDGED_HOPS - 1] != NO_HOP).sum(1)
    steps = np.zeros((len(pairs), JUDGED_HOPS, STEP_WIDTH), np.float32)
    route_facts = np.c_[~forecast.direct, np.log1p(forecast.routes.links) / CUE_SCALE, forecast.surplus_sigmas]

    def described(hops: Pairs, trust: Floats) -> Singles:
        own = np.zeros((len(hops), STEP_WIDTH), np.float32)
        own[:, : len(Cue)] = np.arcsinh(hops.cues / np.float32(CUE_SCALE))
        own[:, Cue.VERDICT], own[:, len(Cue) : len(Cue) + 3] = trust, route_facts[hops.routes]
        return own

    steps[np.arange(len(pairs)), lengths - 1] = described(pairs, np.full(len(pairs), -1.0))
    earlier_steps, root = described(known, trust), np.sqrt(looks.freedom)
    for back in range(JUDGED_HOPS - 1):
        reach = np.flatnonzero(lengths > back + 1)
        step, rows, later = earlier_steps[behind.hops[reach, back]], behind.rows[reach, back], pairs.later[reach]
        # How the new sighting compares with this one of the path's.
        coarse, cosines = compare(looks, rows, later)
        compared = (coarse, root * cosines, root * looks.likeness[looks.views[rows], looks.views[later]])
        step[:, -3:] = np.arcsinh(np.array(compared, np.float32).T / np.float32(CUE_SCALE))
        steps[reach, lengths[reach] - 2 - back] = step
    return steps, lengths
