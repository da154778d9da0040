"""Scores a ranking of pictures as re-identification papers do (Shen et al. 2017, section 4.1)."""

from dataclasses import dataclass

import numpy as np

from topology.arrays import Floats, Indices


@dataclass(frozen=True, slots=True)
class RankingScore:
    """In per cent."""

    map: float
    rank1: float
    rank5: float


def score_ranking(scores: Floats, queries: Indices, vehicles: Indices, cameras: Indices) -> RankingScore:
    """`scores` is queries x pictures, highest first. Ties fall at random, so that the order of pictures can't help.

    Pictures of the query's vehicle from the query's camera are left out, and so is a query with no others.
    """
    rng, precisions, firsts = np.random.default_rng(0), [], []
    for row, query in zip(scores, queries.tolist(), strict=True):
        own = vehicles == vehicles[query]
        right, wrong = row[own & (cameras != cameras[query])], np.sort(row[~own])
        if len(right):
            below, not_above = np.searchsorted(wrong, right, "left"), np.searchsorted(wrong, right, "right")
            found = np.arange(1, len(right) + 1)
            ranks = found + np.sort(len(wrong) - rng.integers(below, not_above + 1))
            precisions.append((found / ranks).mean())
            firsts.append(ranks[0])
    shares = np.mean([precisions, np.equal(firsts, 1), np.less_equal(firsts, 5)], axis=1)
    return RankingScore(*(100 * shares).round(2).tolist())
