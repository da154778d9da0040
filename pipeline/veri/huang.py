"""The scores of Huang et al. 2022, for every query and picture."""

from itertools import combinations

import numpy as np

from pipeline.veri.folder import Pictures, Split
from pipeline.veri.passes import Passes, gaps_s, pairs_within, trips_of
from topology.arrays import Floats, Indices
from topology.graph import pgst

MAX_POSE_CONFIDENCE = 0.95
"""Labels claim certainty, which would make every disagreement a tie at zero."""

SeenGaps = dict[tuple[int, int], Floats]


def seen_gaps(train: Split, *, quickest_only: bool = True) -> SeenGaps:
    """For two cameras, in either order: each trip's quickest time between them, or every vehicle's every time."""
    passes = Passes.labelled(train)
    groups, cameras, times_s = passes.shared(train.vehicles), passes.middles.cameras, passes.middles.times_s
    if quickest_only:
        for number, trip in enumerate(trips_of(passes.middles, groups)):
            groups[trip] = number
    earlier, later = pairs_within(groups)
    low, high = np.sort([cameras[earlier], cameras[later]], axis=0)
    gaps = times_s[later] - times_s[earlier]
    kept = np.argsort(gaps, kind="stable")
    if quickest_only:
        kept = kept[np.unique(np.c_[groups[earlier], low, high][kept], axis=0, return_index=True)[1]]
    low, high, gaps = low[kept], high[kept], gaps[kept]
    return {pair: gaps[(low == pair[0]) & (high == pair[1])] for pair in combinations(range(cameras.max() + 1), 2)}


def time_log_density(model: pgst.TimeModel, seen: SeenGaps, pictures: Pictures, queries: Indices) -> Floats:
    gaps = np.abs(gaps_s(pictures, queries))
    scores = np.full(gaps.shape, -np.inf)
    for pair, seen_s in seen.items():
        for one, other in (pair, pair[::-1]) if len(seen_s) else ():
            block = np.ix_(pictures.cameras[queries] == one, pictures.cameras == other)
            scores[block] = model(seen_s, gaps[block])
    return scores


def direction_log_probability(pictures: Pictures, queries: Indices, poses: Floats, bearings: Floats) -> Floats:
    """`bearings`, cameras x poses x directions, stands in for the paper's map of where each camera looks."""
    directions = 2 * bearings.argmax(2)[pictures.cameras, poses.argmax(1)] - 1
    confidences = np.minimum(poses.max(1), MAX_POSE_CONFIDENCE)
    travel = gaps_s(pictures, queries) * (pictures.cameras - pictures.cameras[queries, None])
    both = np.outer(confidences[queries], confidences)
    return np.log(pgst.direction_probability(directions[queries, None], directions, travel, both))
