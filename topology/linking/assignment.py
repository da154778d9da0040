"""One-to-one assignment: a sighting follows at most one other, and is followed by at most one."""

import numba
import numpy as np

from topology.arrays import Floats, Indices

ROUNDS = 12
CERTAIN_LOG_ODDS = 25.0
MIN_CONFIDENCE = 0.5


def link_probabilities(earlier: Indices, later: Indices, log_odds: Floats) -> Floats:
    """Each pair's probability given its rivals, by belief propagation (Williams and Lau, 2014)."""
    rows = max(earlier.max(initial=0), later.max(initial=0)) + 1
    return _propagate(earlier, later, np.exp(np.minimum(log_odds, CERTAIN_LOG_ODDS, dtype=float)), rows)


@numba.njit(nogil=True, cache=True, error_model="numpy")
def _propagate(earlier: Indices, later: Indices, odds: Floats, rows: int) -> Floats:
    messages, totals = odds.copy(), np.empty(rows)
    for turn in range(2 * ROUNDS):
        side = later if turn % 2 else earlier
        for row in side:
            totals[row] = 1
        for pair in range(len(odds)):
            totals[side[pair]] += messages[pair]
        for pair in range(len(odds)):
            total, message = totals[side[pair]], messages[pair]
            messages[pair] = odds[pair] / (total - message) if turn + 1 < 2 * ROUNDS else message / total
    return messages


def likeliest(rows: Indices, probabilities: Floats) -> Indices:
    """The best pair of each row, in the order of the rows."""
    order = np.argsort(rows - 0.5 * probabilities, kind="stable")
    return order[np.diff(rows[order], prepend=-1) != 0]


def assign(earlier: Indices, later: Indices, probabilities: Floats) -> Indices:
    """The pairs that are likelier than not, in the order of their later rows."""
    chosen = np.flatnonzero(probabilities > MIN_CONFIDENCE)
    for side in (earlier, later):
        # Only rounding and unfinished propagation can leave two rivals above one half.
        chosen = chosen[likeliest(side[chosen], probabilities[chosen])]
    return chosen
