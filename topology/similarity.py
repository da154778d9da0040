"""How alike two sightings look, once what their cameras add to every vehicle is taken away."""

import numba
import numpy as np
from scipy.sparse import csr_array

from topology.arrays import Embeddings, Floats, Indices
from topology.window import Window, unit_rows

LIGHT_SPAN_S = 600.0
"""Light changes, so each gate's usual look is taken afresh over spans this long."""
PRIOR_SIGHTINGS = 4
MISLEADING_SHARE = 0.02
"""Sightings whose looks say nothing, such as a crop of the wrong vehicle."""


def centred_looks(window: Window) -> Embeddings:
    spans = np.unique(window.ends_s // LIGHT_SPAN_S, return_inverse=True)[1]
    looks = window.looks - window.looks.mean(0)
    for groups in (window.exits, np.unique(window.exits * (spans[-1] + 1) + spans, return_inverse=True)[1]):
        shares = (1 / (np.bincount(groups) + PRIOR_SIGHTINGS)).astype(np.float32)
        looks -= (csr_array((shares[groups], (groups, np.arange(len(window))))) @ looks)[groups]
    return unit_rows(looks)


def chance_spread(looks: Embeddings) -> float:
    """The standard deviation of the similarity of two sightings taken at random."""
    first, second = np.random.default_rng(0).integers(len(looks), size=(2, 20_000))
    return max(float(np.sqrt(np.mean(similarities(looks, first, second) ** 2 * (first != second)))), 1e-3)


def looks_log_odds(similarity: Floats, own: Floats, spread: float) -> Floats:
    """How much likelier each similarity is for one vehicle, whose mean is `own`, than for two unrelated ones."""
    log_odds = own / spread**2 * (similarity - own / 2)
    return np.logaddexp(np.log1p(-MISLEADING_SHARE) + log_odds, np.log(MISLEADING_SHARE))


@numba.njit(nogil=True, cache=True, fastmath=True)
def similarities(looks: Embeddings, first: Indices, second: Indices) -> Floats:
    """One cosine for each pair of rows, without the copies that indexing would make."""
    found = np.empty(len(first))
    for pair in range(len(first)):
        one, other, total = looks[first[pair]], looks[second[pair]], np.float32(0)
        for column in range(len(one)):
            total += one[column] * other[column]
        found[pair] = total
    return found
