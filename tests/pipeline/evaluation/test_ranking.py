import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.evaluation.ranking import score_ranking


@given(st.integers(0, 10**6))
def test_scores_agree_with_a_walk_down_each_sorted_list(seed):
    rng = np.random.default_rng(seed)
    vehicles, cameras, scores = np.arange(30) // 5, rng.integers(3, size=30), rng.random((30, 30))
    cameras[:2] = 0, 1
    precisions, firsts = [], []
    for query in range(30):
        junk = (vehicles == vehicles[query]) & (cameras == cameras[query])
        ranked = [row for row in np.argsort(-scores[query]) if not junk[row]]
        if ranks := [rank for rank, row in enumerate(ranked, 1) if vehicles[row] == vehicles[query]]:
            precisions.append(np.mean([found / rank for found, rank in enumerate(ranks, 1)]))
            firsts.append(ranks[0])
    score = score_ranking(scores, np.arange(30), vehicles, cameras)
    expected = 100 * np.mean([precisions, np.equal(firsts, 1), np.less_equal(firsts, 5)], axis=1)
    assert [score.map, score.rank1, score.rank5] == pytest.approx(expected, abs=0.006)


def test_method_that_ties_everything_scores_as_chance_though_right_pictures_come_first():
    vehicles, cameras = np.arange(1000) // 10, np.arange(1000) % 10
    assert score_ranking(np.zeros((200, 1000)), np.zeros(200, int), vehicles, cameras).rank1 < 4
