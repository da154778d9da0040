"""One-to-one assignment: a sighting follows at most one other, and is followed by at most one."""

import numpy as np

from topology.arrays import Floats, Indices

ROUNDS = 20
HOPELESS_LOG_ODDS = -5.0
CERTAIN_LOG_ODDS = 25.0
MIN_CONFIDENCE = 0.5


def link_probabilities(earlier: Indices, later: Indices, log_odds: Floats) -> Floats:
    """Each pair's probability given its rivals, by belief propagation (Williams and Lau, 2014)."""
    hopeful = log_odds > HOPELESS_LOG_ODDS
    earlier, later, odds = earlier[hopeful], later[hopeful], np.exp(np.minimum(log_odds[hopeful], CERTAIN_LOG_ODDS))
    claims = odds
    for _ in range(ROUNDS):
        offers = odds / (1 + np.bincount(earlier, claims)[earlier] - claims)
        claims = odds / (1 + np.bincount(later, offers)[later] - offers)
    probabilities = np.zeros(len(hopeful))
    probabilities[hopeful] = offers / (1 + np.bincount(later, offers)[later])
    return probabilities


def assign(earlier: Indices, later: Indices, probabilities: Floats) -> Indices:
    """The pairs that are likelier than not, in the order of their later sightings."""
    chosen = np.flatnonzero(probabilities > MIN_CONFIDENCE)
    for side in (earlier, later):
        # Only rounding and unfinished propagation can leave two rivals above one half.
        chosen = chosen[np.argsort(-probabilities[chosen], kind="stable")]
        chosen = chosen[np.unique(side[chosen], return_index=True)[1]]
    return chosen
