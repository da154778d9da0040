"""How much likelier two sightings' looks are for one vehicle than for two, given a site's `Appearance`."""

from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from topology.arrays import Floats, Indices, Singles

COARSE = 16
"""At most so many directions of an embedding, such as paint and shape, show alike from every side."""
KNOT_STEP = 3.0
KNOTS = np.arange(-12.0, 30.1, KNOT_STEP)
MISLEADING_LOG_ODDS = -4.6
"""Looks never count for less, as one crop in a hundred may show the wrong vehicle."""


class Looks(NamedTuple):
    """Sightings' embeddings in two bands, and what is needed to compare them. Compiled loops take it whole."""

    coarse: Singles
    """In units of the noise between two sightings of one vehicle."""
    rarity: Singles
    """Half the log-odds of an exact match of the coarse band: small for a white car, large for a green van."""
    fine: NDArray[np.int8]
    scales: Singles
    """What gives each row of `fine` unit length."""
    views: Indices
    likeness: Floats
    """Views x views: the mean cosine of the fine band, for one vehicle."""
    freedom: float
    """One over the variance of that cosine, for two."""
    curves: Floats
    """(Coarse, fine) x KNOTS: the log-odds that this site has shown each band's own to be worth."""


@numba.njit(inline="always", fastmath=True)
def cosine(fine: NDArray[np.int8], scales: Singles, one: int, other: int) -> float:
    total = np.int32(0)
    for column in range(fine.shape[1]):
        total = np.int32(total + np.int32(fine[one, column]) * np.int32(fine[other, column]))
    return total * scales[one] * scales[other]


@numba.njit(inline="always", fastmath=True)
def coarse_log_odds(coarse: Singles, rarity: Singles, one: int, other: int) -> float:
    total = np.float32(0)
    for column in range(COARSE):
        difference = coarse[one, column] - coarse[other, column]
        total += difference * difference
    return rarity[one] + rarity[other] - 0.5 * total


@numba.njit(inline="always", fastmath=True)
def calibrated(curves: Floats, band: int, log_odds: float) -> float:
    place = (min(max(log_odds, KNOTS[0]), KNOTS[-1] - 1e-6) - KNOTS[0]) / KNOT_STEP
    knot = int(place)
    return curves[band, knot] + (place - knot) * (curves[band, knot + 1] - curves[band, knot])


@numba.njit(nogil=True, cache=True, fastmath=True)
def compare(looks: Looks, first: Indices, second: Indices) -> Floats:
    """For each pair of rows, the coarse band's own log-odds and the fine band's cosine."""
    found = np.empty((2, len(first)))
    for pair in range(len(first)):
        found[0, pair] = coarse_log_odds(looks.coarse, looks.rarity, first[pair], second[pair])
        found[1, pair] = cosine(looks.fine, looks.scales, first[pair], second[pair])
    return found


@numba.vectorize(cache=True, fastmath=True)
def fine_log_odds(cosine: float, likeness: float, freedom: float) -> float:
    """The cosine is taken to be normal, about `likeness` for one vehicle and about zero for two."""
    return freedom * likeness * (cosine - likeness / 2)
