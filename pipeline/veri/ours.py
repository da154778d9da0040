"""Our method as a ranking: follow all the test split's traffic at once, and ask who shares the query's journey.

It is told no test label. Which way each pose drives, and how alike one vehicle looks, are learned from its own links.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.sparse.linalg import spsolve_triangular

from pipeline.veri.folder import Pictures
from pipeline.veri.passes import TRIP_GAP_S, Passes, runs
from pipeline.veri.roads import TRACK_GAP_S, Roads, gates_of, time_bins
from topology.arrays import Embeddings, Floats, Indices, unit_rows

LESSONS = 4
"""Rounds of linking and of learning poses and looks from the links."""
ROUNDS = 60
HOPELESS_ODDS = 0.02
UNEXPLAINED_SHARE = 0.1
"""The weight of a pair's own odds beside its journey's. It ranks the vehicle's other trips, and mends broken ones."""
WRONG_POSE_SHARE = 0.03
MISLEADING_LOOKS_SHARE, MOST_LOOKS_LOG_ODDS = 0.02, 15.0
CONTEXT_WEIGHT = 0.4
"""Of its pass's looks and of its journey's, beside a picture's own. They show other sides, or else another vehicle."""
WHITENING_PRIOR = 1.0
"""Each direction's variance is raised by this many times the mean, before the embeddings are divided by it."""


@dataclass(frozen=True, slots=True)
class Links:
    """Between states. State 2p + d is pass p, going in direction d."""

    earlier: Indices
    later: Indices
    shares: Floats
    """The probability of the link, given its earlier state."""
    directions: Floats
    """Passes x directions: the probability of each state."""

    @property
    def probabilities(self) -> Floats:
        return self.shares * self.directions.ravel()[self.earlier]

    def over_journeys(self, by_pass: Floats) -> Floats:
        """For each pass, the sum of all passes' rows, each by the probability that a chain of links joins the two."""
        states, directions, by_state = self.directions.size, self.directions.reshape(-1, 1), by_pass.repeat(2, 0)
        steps = eye_array(states) - csr_array((self.shares, (self.earlier, self.later)), (states, states))
        from_later = directions * spsolve_triangular(steps, by_state, lower=False)
        from_earlier = spsolve_triangular(steps.T, directions * by_state, lower=True)
        return (from_later + from_earlier).reshape(len(by_pass), 2, -1).sum(1)

    def same_journey(self, chosen: Indices) -> Floats:
        """Chosen passes x passes."""
        return self.over_journeys(np.equal.outer(np.arange(len(self.directions)), chosen).astype(float)).T


@dataclass(frozen=True, slots=True)
class Likeness:
    """Two bell curves of one width: the similarity of one vehicle's passes, and of unrelated ones."""

    middle: float = 0.0
    slope: float = 0.0

    @classmethod
    def fit(cls, similarity: Floats, probabilities: Floats) -> "Likeness":
        weights = np.array([probabilities, 1 - probabilities]) + 1e-12
        means = weights @ similarity / weights.sum(1)
        variance = ((weights * (similarity - means[:, None]) ** 2).sum(1) / weights.sum(1)).mean()
        return cls(means.mean(), max(means[0] - means[1], 0) / max(variance, 1e-6))

    def log_odds(self, similarity: Floats) -> Floats:
        return self.slope * (similarity - self.middle)


@dataclass(frozen=True, slots=True)
class Followed:
    log_odds: Floats
    """Queries x pictures."""
    passes_per_s: float
    directions: Floats
    """Pictures x directions, from the picture's camera and pose alone."""
    bearings: Floats
    """Cameras x poses x directions: how many passes went each way."""


def follow(
    roads: Roads, pictures: Pictures, queries: Indices, poses: Floats | None, embeddings: Embeddings | None
) -> Followed:
    lessons = 1 if poses is None and embeddings is None else LESSONS
    poses = np.ones((len(pictures), 1)) if poses is None else poses
    looks = np.zeros((len(pictures), 1), np.float32) if embeddings is None else _whitened(embeddings, pictures.cameras)
    bearings, likeness = np.ones((len(roads.shares) // 2, poses.shape[1], 2)), Likeness()
    for _ in range(lessons):
        evidence = _pose_evidence(pictures, poses, bearings)
        passes = _tracked(pictures, evidence.argmax(1), roads.pictures_per_pass)
        pass_looks, passes_per_s = unit_rows(passes.means(looks)), len(passes) / pictures.span_s
        earlier, later = passes.middles.soon_after(np.arange(len(passes)), np.arange(len(passes)), TRIP_GAP_S)
        earlier, later = earlier[earlier < later], later[earlier < later]
        similarity = (pass_looks @ pass_looks.T)[earlier, later].astype(float)
        looks_odds = np.exp(np.minimum(likeness.log_odds(similarity), MOST_LOOKS_LOG_ODDS)) + MISLEADING_LOOKS_SHARE
        links, pairs = _link(roads, passes.middles, earlier, later, looks_odds, passes.means(evidence), passes_per_s)
        bearings = np.ones_like(bearings)
        np.add.at(bearings, passes.middles.cameras, passes.means(poses)[..., None] * links.directions[:, None])
        elsewhere = passes.middles.cameras[earlier] != passes.middles.cameras[later]
        if elsewhere.any():
            likeness = Likeness.fit(
                similarity[elsewhere], np.bincount(pairs, links.probabilities, len(later))[elsewhere]
            )
    asked, places = np.unique(passes.of_picture[queries], return_inverse=True)
    alone = roads.same_vehicle_odds(passes.middles, asked, links.directions, passes_per_s)
    by_pass = np.log(links.same_journey(asked) + UNEXPLAINED_SHARE * alone / (1 + alone))
    journey_looks = unit_rows(links.over_journeys(pass_looks.astype(float)).astype(np.float32))
    looks = unit_rows(looks + CONTEXT_WEIGHT * (pass_looks + journey_looks)[passes.of_picture])
    log_odds = by_pass[np.ix_(places, passes.of_picture)] + likeness.log_odds((looks[queries] @ looks.T).astype(float))
    directions = evidence * roads.shares[gates_of(pictures)]
    return Followed(log_odds, passes_per_s, directions / directions.sum(1, keepdims=True), bearings)


def _whitened(embeddings: Embeddings, cameras: Indices) -> Embeddings:
    looks = embeddings.copy()
    for camera in np.unique(cameras):
        looks[cameras == camera] -= looks[cameras == camera].mean(0)
    if looks.shape[1] > len(looks):
        return unit_rows(looks)
    variances, axes = np.linalg.eigh(looks.T @ looks)
    return unit_rows(looks @ (axes / np.sqrt(variances + WHITENING_PRIOR * variances.mean() + 1e-9)))


def _pose_evidence(pictures: Pictures, poses: Floats, bearings: Floats) -> Floats:
    """Pictures x directions: how likely the pose is for a vehicle that goes each way."""
    evidence = np.einsum("ip,ipd->id", poses, (bearings / bearings.sum(1, keepdims=True))[pictures.cameras])
    return evidence / evidence.sum(1, keepdims=True) + WRONG_POSE_SHARE


def _tracked(pictures: Pictures, directions: Indices, pictures_per_pass: float) -> Passes:
    """A run of twice the usual number of pictures is two vehicles, one behind the other."""
    run = runs(pictures, directions, TRACK_GAP_S)
    sizes = np.bincount(run)
    places = np.argsort(np.argsort(run, kind="stable")) - (sizes.cumsum() - sizes)[run]
    vehicles = np.maximum(np.round(sizes / pictures_per_pass), 1).astype(np.intp)
    return Passes.grouped(pictures, (vehicles.cumsum() - vehicles)[run] + places * vehicles[run] // sizes[run])


def _link(
    roads: Roads,
    passes: Pictures,
    earlier: Indices,
    later: Indices,
    looks_odds: Floats,
    evidence: Floats,
    passes_per_s: float,
) -> tuple[Links, Indices]:
    """The links worth weighing, and the pair of passes that each joins."""
    gates, begins_per_s = gates_of(passes), roads.begin_shares * roads.shares * passes_per_s
    table = roads.seen_next_per_s / roads.end_shares[:, None, None] / begins_per_s[:, None]
    bins = time_bins(passes.times_s[later] - passes.times_s[earlier])
    odds = table[gates[earlier, :, None], gates[later, None], bins[:, None, None]] * looks_odds[:, None, None]
    pairs, leaving, arriving = np.nonzero(odds > HOPELESS_ODDS)
    unlinked = (begins_per_s * roads.end_shares)[gates] * evidence
    states = 2 * earlier[pairs] + leaving, 2 * later[pairs] + arriving
    return weigh_links(*states, odds[pairs, leaving, arriving], unlinked), pairs


def weigh_links(earlier: Indices, later: Indices, odds: Floats, unlinked: Floats) -> Links:
    """Belief propagation: a pass goes one way, follows at most one other, and is followed by at most one.

    `unlinked`, passes x directions, weighs each state as a journey of its own.
    """
    own, other_way = unlinked.ravel(), np.arange(unlinked.size) ^ 1
    offers, claims = np.ones((2, len(odds)))
    for _ in range(ROUNDS):
        offered, claimed = 1 + np.bincount(later, offers, len(own)), 1 + np.bincount(earlier, claims, len(own))
        weights = own * offered * claimed
        rival = weights[other_way] / weights
        free_to_leave = 1 / ((claimed * (1 + rival))[earlier] - claims)
        free_to_arrive = 1 / ((offered * (1 + rival))[later] - offers)
        # Half steps keep loops from oscillating.
        offers, claims = np.sqrt(offers * odds * free_to_leave), np.sqrt(claims * odds * free_to_arrive)
    shares = claims / (1 + np.bincount(earlier, claims, len(own)))[earlier]
    return Links(earlier, later, shares, (1 / (1 + rival)).reshape(-1, 2))
