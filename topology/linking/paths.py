"""The chain MRF in the live path: max-sum proposes each sighting's path, and a candidate must look like all of it."""

from dataclasses import dataclass

import numba
import numpy as np

from topology.arrays import Floats, Indices, Singles
from topology.linking.chain import Hops, Paths
from topology.linking.cues import Cue
from topology.looks.odds import MISLEADING_LOG_ODDS, Looks, calibrated, cosine

HOPS = 4
NO_HOP = -1
BEGINNING_COST = 1.5
"""A doubtful hop still tells more than none, as its evidence counts only by its probability."""
MAX_TRUST = 0.97
COARSE_CUE, LOOKS_CUE, SIGMAS_CUE, EXPECTED_CUE = map(int, (Cue.COARSE, Cue.LOOKS, Cue.SIGMAS, Cue.EXPECTED_SIGMAS))


@dataclass(frozen=True, slots=True)
class Trails:
    """The likeliest path that leads up to each of some rows. Both arrays are those rows x HOPS, nearest hop first."""

    hops: Indices
    """NO_HOP from where the path begins."""
    rows: Indices
    """The far end of each hop."""


def likeliest_paths(ends: Indices, far: Indices, near: Indices, probabilities: Floats, rows: int) -> Trails:
    """Hops lead from `far` to `near`. One more state, outside every camera, stands before each journey begins."""
    used = np.zeros(rows + 1, bool)
    used[ends] = used[far] = used[near] = used[rows] = True
    states, numbers = np.flatnonzero(used), used.cumsum() - 1
    outside, everywhere = len(states) - 1, np.arange(len(states))
    beginnings = np.log(np.maximum(1 - np.bincount(numbers[near], probabilities, len(states)), 1e-3)) - BEGINNING_COST
    beginnings[outside] = 0
    hops = Hops.of(
        len(states),
        np.r_[numbers[far], np.full(len(states), outside)],
        np.r_[numbers[near], everywhere],
        np.r_[np.log(probabilities), beginnings],
    )
    # With one first row for all, the paths compete across their beginnings, and one is left for each last row.
    paths = Paths(0 * everywhere, everywhere, np.zeros(len(states)), everywhere[:0], everywhere[:0])
    for _ in range(HOPS):
        paths = paths.extended(hops)
    everywhere[paths.last] = np.arange(len(paths))
    passed, taken = paths.traced(everywhere)
    taken = np.where(taken < len(far), taken, NO_HOP)[:, ::-1].copy()
    return Trails(taken[numbers[ends]], states[passed[:, -2::-1]].copy()[numbers[ends]])


@numba.njit(nogil=True, cache=True, fastmath=True)
def path_log_odds(
    looks: Looks, queries: Indices, ends: Indices, cues: Singles, hops: Indices, rows: Indices, trust: Floats
) -> Floats:
    """What the rest of each path adds to the looks of a query and the path's end.

    One vehicle's fine bands are taken to be jointly normal, with the correlations of their views. Each step of a
    Cholesky factorisation gives the odds for one more sighting, and these are averaged over where the path may break.
    """
    gains, root = np.zeros(len(queries)), np.sqrt(looks.freedom)
    factor, views = np.ones((HOPS + 1, HOPS + 1)), np.empty(HOPS + 1, np.intp)
    expected, found = np.empty(HOPS + 1), np.empty(HOPS + 1)
    for pair in range(len(queries)):
        query, views[0] = queries[pair], looks.views[ends[pair]]
        expected[0], found[0] = cues[pair, EXPECTED_CUE] / root, cues[pair, SIGMAS_CUE] / root
        fine, reach, odds, total = expected[0] * (found[0] - expected[0] / 2), 1.0, 1.0, 0.0
        for step in range(1, HOPS + 1):
            hop, row = hops[pair, step - 1], rows[pair, step - 1]
            if hop == NO_HOP or row == query:
                break
            views[step], rest = looks.views[row], 1.0
            expected[step] = looks.likeness[views[step], looks.views[query]]
            found[step] = cosine(looks.fine, looks.scales, row, query)
            for before in range(step):
                shared = looks.likeness[views[step], views[before]]
                for column in range(before):
                    shared -= factor[step, column] * factor[before, column]
                factor[step, before] = shared = shared / factor[before, before]
                rest -= shared * shared
                expected[step] -= shared * expected[before]
                found[step] -= shared * found[before]
            factor[step, step] = np.sqrt(max(rest, 0.1))
            expected[step] /= factor[step, step]
            found[step] /= factor[step, step]
            fine += expected[step] * (found[step] - expected[step] / 2)
            onward = reach * min(trust[hop], MAX_TRUST)
            total, reach = total + (reach - onward) * odds, onward
            both = cues[pair, COARSE_CUE] + calibrated(looks.curves, 1, looks.freedom * fine)
            odds = np.exp(max(both, MISLEADING_LOG_ODDS) - cues[pair, LOOKS_CUE])
        gains[pair] = np.log(total + reach * odds)
    return gains
