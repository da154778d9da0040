"""What an embedding says at this site, learned from its own links: the looks half of the pairwise potential."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import lsq_linear
from scipy.special import expit

from topology.arrays import Embeddings, Floats, Indices, Singles, padded, sums_by, unit_rows
from topology.graph.gates import VIEWS, WAYS
from topology.looks.odds import COARSE, KNOT_STEP, KNOTS, Looks, compare, fine_log_odds
from topology.sighting import Sighting

MAX_LENGTH = 512
"""Longer embeddings are projected to this length."""
LIGHT_S = 600.0
"""Light changes, so a gate's usual look is forgotten over this long, down to its last USUAL_SIGHTINGS."""
USUAL_SIGHTINGS, PRIOR_SIGHTINGS = 60.0, 4.0
SAMPLE, COHORT, COARSE_COHORT = 4000, 512, 160
TWIN_FROM, TWIN_UNTIL = 3.0, 8.0
"""Log-odds between which another sighting comes to count as a twin."""
LEAST_SHRINKAGE, SHRINKAGE = 0.3, 10.0
"""Mean variances added to each before whitening: always, and for each dimension per sighting seen."""
COARSE_CORRELATION, LINKS_FOR_COARSE = 0.6, 150
FIRST_GUESS_SIGMAS, PRIOR_LINKS = 2.5, 10.0
USUAL_CURVES = np.array([KNOTS, np.minimum(KNOTS, 2 + 0.6 * KNOTS)])
"""Past a point, a closer match may only mean the same make and model."""
CURVE_STIFFNESS, MIN_SLOPE, STRANGERS_PER_LINK, NEWTON_STEPS = 4.0, 0.15, 3, 5

Bands = tuple[Singles, Singles, Singles, NDArray[np.int8], Singles]
"""The first fields of `Looks`."""


def embeddings_of(sightings: list[Sighting]) -> NDArray[np.float16]:
    rows = np.frombuffer(b"".join([each.embedding or b"" for each in sightings]), "<f2").reshape(len(sightings), -1)
    singles = rows.astype(np.float32)
    return unit_rows(singles @ _projection(rows.shape[1]) if rows.shape[1] > MAX_LENGTH else singles).astype(np.float16)


@lru_cache(maxsize=16)
def _projection(length: int) -> Singles:
    return np.random.default_rng(0).standard_normal((length, MAX_LENGTH), np.float32)


@dataclass(slots=True)
class UsualLooks:
    """What each exit adds to every vehicle's embedding."""

    sums: Singles
    counts: Floats = field(default_factory=lambda: np.zeros(0))

    def add(self, embeddings: NDArray[np.float16], exits: Indices, gates: int, elapsed_s: float) -> None:
        counts = padded(self.counts, gates)
        kept = np.clip(USUAL_SIGHTINGS / (counts + 1e-9), np.exp(-elapsed_s / LIGHT_S), 1)
        self.counts = counts * kept + np.bincount(exits, minlength=gates)
        self.sums = padded(self.sums, gates) * kept[:, None].astype(np.float32)
        self.sums += sums_by(exits, embeddings.astype(np.float32), gates)

    def means(self) -> Embeddings:
        """A gate that has seen little leans on its camera, and a camera on the site."""
        sums, counts = self.sums.reshape(-1, WAYS, self.sums.shape[1]), self.counts.reshape(-1, WAYS, 1)
        means = self.sums.sum(0) / self.counts.sum()
        for totals, count in ((sums.sum(1, keepdims=True), counts.sum(1, keepdims=True)), (sums, counts)):
            means = (totals + PRIOR_SIGHTINGS * means) / (count + PRIOR_SIGHTINGS)
        return means.reshape(self.sums.shape).astype(np.float32)


@dataclass(frozen=True, slots=True)
class Appearance:
    """`Looks` explains the fields that it shares."""

    basis: Singles
    """From a centred embedding to its coarse band, and then its fine band."""
    cohort: Singles
    """Both bands of some sightings, against which rarity and twins are judged."""
    likeness: Floats
    freedom: float
    curves: Floats
    twin_cost: float = 0.0
    links: float = 0.0
    """How many it was learned from."""

    @classmethod
    def unlearned(cls, length: int) -> "Appearance":
        basis = np.eye(length, COARSE + length, COARSE, np.float32)
        return cls(basis, np.zeros((1, COARSE + length), np.float32), np.zeros((VIEWS, VIEWS)), 1.0, USUAL_CURVES)

    def bands(self, centred: Embeddings) -> Bands:
        both = _projected(centred, self.basis)
        coarse, fine, rarity = both[:, :COARSE].copy(), both[:, COARSE:], self._rarity(both)
        # Both bands' log-odds against the whole cohort, as one matrix product.
        likeness = float(self.likeness.mean())
        weights = np.r_[np.ones(COARSE), np.full(fine.shape[1], self.freedom * likeness)].astype(np.float32)
        log_odds = both @ (self.cohort * weights).T
        log_odds += self._rarity(self.cohort) - _half_squares(self.cohort) + fine_log_odds(0.0, likeness, self.freedom)
        log_odds += (rarity - _half_squares(both) - TWIN_FROM)[:, None]
        twins = np.log1p(log_odds.clip(0, TWIN_UNTIL - TWIN_FROM, log_odds).sum(1) / (TWIN_UNTIL - TWIN_FROM))
        scales = np.abs(fine).max(1) / np.float32(127) + np.float32(1e-12)
        return coarse, rarity, twins, np.rint(fine / scales[:, None]).astype(np.int8), scales

    def looks(self, bands: Bands, views: Indices) -> Looks:
        return Looks(*bands, views, self.likeness, self.freedom, self.curves, self.twin_cost)

    def _rarity(self, both: Singles) -> Singles:
        cohort = self.cohort[:COARSE_COHORT, :COARSE]
        near = both[:, :COARSE] @ cohort.T - _half_squares(cohort) - _half_squares(both)[:, None]
        # A sighting unlike all of the cohort is given half of one usual match.
        least = 2 ** (-int(cohort.any(0).sum()) / 2) / len(cohort) / 2
        return -0.5 * np.log(np.exp(near.clip(-40, 0, near), near).mean(1) + least)


def _projected(centred: Embeddings, basis: Singles) -> Singles:
    both = centred @ basis
    both[:, COARSE:] = unit_rows(both[:, COARSE:])
    return both


def _half_squares(both: Singles) -> Singles:
    return np.einsum("ij,ij->i", both[:, :COARSE], both[:, :COARSE]) / 2


@dataclass(frozen=True, slots=True)
class Examples:
    """Centred embeddings: first the earlier sighting of each link, then the later ones, then any others."""

    centred: Embeddings
    views: Indices
    weights: Floats
    """Each link's probability. Links that leave by one gate are next to one another."""


def learn_appearance(examples: Examples) -> Appearance:
    centred, weights, rng = examples.centred, examples.weights, np.random.default_rng(0)
    earlier, later = np.arange(2 * len(weights)).reshape(2, -1)
    basis = _basis(centred, earlier, later, weights)
    both = _projected(centred, basis)
    first, second = both[rng.integers(len(both), size=(2, SAMPLE)), COARSE:]
    chance = np.einsum("ij,ij->i", first, second)
    freedom = 1 / max(float(np.mean(chance**2 * (chance < 0.99))), 1e-4)
    cosines = np.einsum("ij,ij->i", both[earlier, COARSE:], both[later, COARSE:])
    likeness = _likeness(examples.views[earlier], examples.views[later], cosines, weights, freedom)
    cohort = rng.choice(both, min(COHORT, len(both)), replace=False)
    learned = Appearance(basis, cohort, likeness, freedom, USUAL_CURVES, links=float(weights.sum()))
    if learned.links < LINKS_FOR_COARSE:
        return learned

    looks = learned.looks(learned.bands(centred), examples.views)
    strangers = np.concatenate([np.roll(earlier, 2 + 3 * turn) for turn in range(STRANGERS_PER_LINK)])
    first, second = np.r_[earlier, strangers], np.tile(later, STRANGERS_PER_LINK + 1)
    coarse, cosines = compare(looks, first, second)
    fine = fine_log_odds(cosines, likeness[examples.views[first], examples.views[second]], freedom)
    curves, twin_cost = _calibration(coarse, fine, looks.twins[first] + looks.twins[second], weights)
    return replace(learned, curves=curves, twin_cost=twin_cost)


def _basis(centred: Embeddings, earlier: Indices, later: Indices, weights: Floats) -> Singles:
    """Whitens, and weighs each principal direction by how well it carries from one camera to the next, as PLDA does."""
    count, length = centred.shape
    variances, directions = np.linalg.eigh(centred.T @ centred / count)
    variances = variances.clip(0) + 1e-9
    one, other = centred[earlier] @ directions, centred[later] @ directions
    links = weights.sum()
    correlations = weights @ (one * other) / (weights @ (one**2 + other**2) / 2 + 1e-12)
    coarse = np.argsort(-correlations)[: min(COARSE, length // 2) * (links >= LINKS_FOR_COARSE)]
    coarse = coarse[(correlations[coarse] > COARSE_CORRELATION) & (variances[coarse] > variances.mean())]
    basis = np.zeros((length, COARSE + length), np.float32)
    basis[:, : len(coarse)] = directions[:, coarse] * np.sqrt(_worth(correlations[coarse]) / variances[coarse])

    trust = links / (links + 4 * length)
    worth = _worth(trust * correlations + (1 - trust) * max(np.median(correlations), 0.1))
    worth[coarse] = 0
    basis[:, COARSE:] = directions * np.sqrt(
        worth / (variances + variances.mean() * (LEAST_SHRINKAGE + SHRINKAGE * length / count))
    )
    return basis


def _worth(correlations: Floats) -> Floats:
    correlations = correlations.clip(0.02, 0.95)
    return correlations / (1 - correlations**2)


def _likeness(earlier: Indices, later: Indices, cosines: Floats, weights: Floats, freedom: float) -> Floats:
    """Each pair of views leans on its neighbours, and those on the mean of all."""
    guess = min(FIRST_GUESS_SIGMAS / np.sqrt(freedom), 0.8)
    mean = (weights @ cosines + guess) / (weights.sum() + 1)
    near = np.exp(8 * (np.cos(2 * np.pi * (np.arange(VIEWS) - np.arange(VIEWS)[:, None]) / VIEWS) - 1))
    sums, counts = (
        np.bincount(earlier * VIEWS + later, each, VIEWS**2).reshape(VIEWS, VIEWS)
        for each in (weights * cosines, weights)
    )
    likeness = np.full((VIEWS, VIEWS), mean)
    for blur in (near, np.eye(VIEWS)):
        total, count = (blur @ (each + each.T) @ blur for each in (sums, counts))
        likeness = (total + PRIOR_LINKS * likeness) / (count + PRIOR_LINKS)
    return likeness.clip(0.01, 0.9)


def _calibration(coarse: Floats, fine: Floats, twins: Singles, weights: Floats) -> tuple[Floats, float]:
    """Logistic regression of links, which come first, against strangers, on the twins and each band's log-odds.

    No slope may pass 1. Links are chosen by their looks, so a curve that was free to steepen would feed on itself.
    """
    ramps = [np.clip((band[:, None] - KNOTS[:-1]) / KNOT_STEP, 0, 1) for band in (coarse, fine)]
    features = np.c_[np.ones(len(fine)), -twins, *ramps].astype(np.float32)
    usual = np.r_[USUAL_CURVES[:, 0].sum(), 0, np.diff(USUAL_CURVES).ravel()]
    stiffness = np.r_[1e-3, np.full(len(usual) - 1, CURVE_STIFFNESS)]
    bounds = np.r_[[[-np.inf, np.inf], [0, 1]], np.tile([MIN_SLOPE * KNOT_STEP, KNOT_STEP], (len(usual) - 2, 1))].T
    is_link, weights, rises = np.arange(len(fine)) < len(weights), np.tile(weights, STRANGERS_PER_LINK + 1), usual
    for _ in range(NEWTON_STEPS):
        chances = expit(features @ rises.astype(np.float32) - np.log(STRANGERS_PER_LINK))
        slope = (weights * (chances - is_link)).astype(np.float32) @ features + stiffness * (rises - usual)
        bends = (weights * (chances * (1 - chances) + 0.01)).astype(np.float32)
        root = np.linalg.cholesky(features.T * bends @ features + np.diag(stiffness + 0.1))
        rises = lsq_linear(root.T, root.T @ rises - np.linalg.solve(root, slope), bounds, "bvls").x
    curves = np.c_[np.zeros(2), rises[2:].reshape(2, -1).cumsum(1)]
    # Only the curves' sum matters. The fine band's is put through zero, and the coarse band's takes the rest.
    at_zero = np.interp(0, KNOTS, curves[1])
    return curves + np.array([[rises[0] + at_zero], [-at_zero]]), float(rises[1])
