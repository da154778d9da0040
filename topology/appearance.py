"""What an embedding says at this site, learned from its own links: the looks half of the pairwise potential."""

from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import lsq_linear
from scipy.special import expit

from topology.arrays import Embeddings, Floats, Indices, Singles, padded, sums_by, unit_rows
from topology.gates import VIEWS, WAYS
from topology.looks import COARSE, KNOT_STEP, KNOTS, Looks, compare, fine_log_odds
from topology.sighting import Sighting

MAX_LENGTH = 512
"""Longer embeddings are projected to this length."""
LIGHT_S = 600.0
"""Light changes, so a gate's usual look is forgotten over this long, down to its last USUAL_SIGHTINGS."""
USUAL_SIGHTINGS, PRIOR_SIGHTINGS = 60.0, 4.0
SAMPLE, COHORT = 4000, 192
COARSE_CORRELATION, LINKS_FOR_COARSE = 0.6, 150
FIRST_GUESS_SIGMAS, PRIOR_LINKS = 2.5, 10.0
USUAL_CURVES = np.array([KNOTS, np.minimum(KNOTS, 2 + 0.6 * KNOTS)])
"""Past a point, a closer match may only mean the same make and model."""
CURVE_STIFFNESS, MIN_SLOPE, STRANGERS_PER_LINK, NEWTON_STEPS = 4.0, 0.15, 3, 5


def embeddings_of(sightings: list[Sighting]) -> NDArray[np.float16]:
    rows = np.frombuffer(b"".join([each.embedding or b"" for each in sightings]), "<f2").reshape(len(sightings), -1)
    singles = rows.astype(np.float32)
    return unit_rows(singles @ _projection(rows.shape[1]) if rows.shape[1] > MAX_LENGTH else singles).astype(np.float16)


@cache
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
    """The coarse bands of some sightings, against which rarity is judged."""
    likeness: Floats
    freedom: float
    curves: Floats
    links: float = 0.0
    """How many it was learned from."""

    @classmethod
    def unlearned(cls, length: int) -> "Appearance":
        basis = np.eye(length, COARSE + length, COARSE, np.float32)
        return cls(basis, np.zeros((1, COARSE), np.float32), np.zeros((VIEWS, VIEWS)), 1.0, USUAL_CURVES)

    def bands(self, centred: Embeddings) -> tuple[Singles, Singles, NDArray[np.int8], Singles]:
        """The first four fields of `Looks`."""
        projected = centred @ self.basis
        coarse, fine = projected[:, :COARSE].copy(), unit_rows(projected[:, COARSE:])
        squares = (coarse**2).sum(1)[:, None] + (self.cohort**2).sum(1) - 2 * coarse @ self.cohort.T
        near = np.exp(-0.5 * np.clip(squares, 0, 80)).mean(1)
        # A sighting unlike all of the cohort still has the expected match of one vehicle, at its own distance.
        least = 2 ** (-self.cohort.any(0).sum() / 2) / len(self.cohort) / 2
        scales = np.abs(fine).max(1) / np.float32(127) + np.float32(1e-12)
        rarity = (-0.5 * np.log(near + least)).astype(np.float32)
        return coarse, rarity, np.rint(fine / scales[:, None]).astype(np.int8), scales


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
    cohort = rng.choice(centred, min(COHORT, len(centred)), replace=False) @ basis[:, :COARSE]
    learned = replace(Appearance.unlearned(len(basis)), basis=basis, cohort=cohort, links=float(weights.sum()))
    looks = Looks(*learned.bands(centred), examples.views, learned.likeness, learned.freedom, learned.curves)

    first, second = rng.integers(len(centred), size=(2, 10_000))
    cosines = compare(looks, first, second)[1]
    freedom = 1 / max(float(np.mean(cosines**2 * (cosines < 0.99))), 1e-4)
    coarse, cosines = compare(looks, earlier, later)
    likeness = _likeness(examples.views[earlier], examples.views[later], cosines, weights, freedom)
    if learned.links < LINKS_FOR_COARSE:
        return replace(learned, likeness=likeness, freedom=freedom)

    strangers = np.concatenate([np.roll(earlier, 2 + 3 * turn) for turn in range(STRANGERS_PER_LINK)])
    first, second = np.r_[earlier, strangers], np.tile(later, STRANGERS_PER_LINK + 1)
    coarse, cosines = compare(looks, first, second)
    fine = fine_log_odds(cosines, likeness[examples.views[first], examples.views[second]], freedom)
    return replace(learned, likeness=likeness, freedom=freedom, curves=_curves(coarse, fine, weights))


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
    basis[:, COARSE:] = directions * np.sqrt(worth / (variances + variances.mean() * (0.3 + 10 * length / count)))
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


def _curves(coarse: Floats, fine: Floats, weights: Floats) -> Floats:
    """Logistic regression of links, which come first, against strangers, on each band's log-odds between knots.

    No slope may pass 1. Links are chosen by their looks, so a curve that was free to steepen would feed on itself.
    """
    ramps = [np.clip((band[:, None] - KNOTS[:-1]) / KNOT_STEP, 0, 1) for band in (coarse, fine)]
    features = np.c_[np.ones(len(fine)), *ramps].astype(np.float32)
    usual = np.r_[USUAL_CURVES[:, 0].sum(), np.diff(USUAL_CURVES).ravel()]
    stiffness = np.r_[1e-3, np.full(len(usual) - 1, CURVE_STIFFNESS)]
    bounds = np.r_[[[-np.inf, np.inf]], np.tile([MIN_SLOPE * KNOT_STEP, KNOT_STEP], (len(usual) - 1, 1))].T
    is_link, weights, rises = np.arange(len(fine)) < len(weights), np.tile(weights, STRANGERS_PER_LINK + 1), usual
    for _ in range(NEWTON_STEPS):
        chances = expit(features @ rises.astype(np.float32) - np.log(STRANGERS_PER_LINK))
        slope = (weights * (chances - is_link)).astype(np.float32) @ features + stiffness * (rises - usual)
        bends = (weights * (chances * (1 - chances) + 0.01)).astype(np.float32)
        root = np.linalg.cholesky(features.T * bends @ features + np.diag(stiffness + 0.1))
        rises = lsq_linear(root.T, root.T @ rises - np.linalg.solve(root, slope), bounds, "bvls").x
    curves = np.c_[np.zeros(2), rises[1:].reshape(2, -1).cumsum(1)]
    # Only the curves' sum matters. The fine band's is put through zero, and the coarse band's takes the rest.
    at_zero = np.interp(0, KNOTS, curves[1])
    return curves + np.array([[rises[0] + at_zero], [-at_zero]])
