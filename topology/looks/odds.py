"""How much likelier two sightings' looks are for one vehicle than for two, given a site's `Appearance`."""

from typing import NamedTuple, TypeVar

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

Number = TypeVar("Number", float, Floats)


class Looks(NamedTuple):
    """Sightings' embeddings in two bands, and what is needed to compare them. Compiled loops take it whole."""

    coarse: Singles
    """In units of the noise between two sightings of one vehicle."""
    rarity: Singles
    """Half the log-odds of an exact match of the coarse band: small for a white car, large for a green van."""
    twins: Singles
    """The log of one more than the number in the site's cohort that could pass for it, as taxis do for a taxi."""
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
    twin_cost: float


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


@numba.njit(nogil=True, cache=True, fastmath=True)
def looks_log_odds(looks: Looks, first: Indices, second: Indices) -> Floats:
    coarse, cosines = compare(looks, first, second)
    for pair in range(len(first)):
        one, other = first[pair], second[pair]
        fine = fine_log_odds(cosines[pair], looks.likeness[looks.views[one], looks.views[other]], looks.freedom)
        coarse[pair] = calibrated(looks.curves, 0, coarse[pair]) + calibrated(looks.curves, 1, fine)
        coarse[pair] -= looks.twin_cost * (looks.twins[one] + looks.twins[other])
    return coarse


@numba.extending.register_jitable
def fine_log_odds(cosine: Number, likeness: Number, freedom: float) -> Number:
    """The cosine is taken to be normal, about `likeness` for one vehicle and about zero for two."""
    return freedom * likeness * (cosine - likeness / 2)
