from itertools import combinations, pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from topology.linking.chain import Hops, along, propose


def random_pairs(rng, rows):
    """Rows are in the order of time. Whole numbers make ties, and sums that are exact."""
    earlier, later = rng.permutation(list(combinations(range(rows), 2))).T
    kept = rng.random(len(earlier)) < rng.random()
    return earlier[kept], later[kept], rng.integers(-5, 6, kept.sum()).astype(float)


def total(potentials, rows):
    return sum(potentials.get(pair, -np.inf) for pair in pairwise(rows))


@given(st.integers(0, 10**6), st.integers(2, 8), st.integers(1, 2), st.integers(2, 4))
def test_proposals_agree_with_brute_force(seed, rows, least_hops, most_hops):
    rng = np.random.default_rng(seed)
    earlier, later, potentials = random_pairs(rng, rows)
    costs = rng.integers(0, 3, len(earlier))
    table = dict(zip(zip(earlier, later, strict=True), potentials - costs, strict=True))
    first, last = rng.integers(rows, size=(2, 20))
    found = propose(Hops.of(rows, earlier, later, potentials, costs), first, last, most_hops, least_hops)
    for start, end, score, length, pairs in zip(first, last, found.scores, found.lengths, found.pairs, strict=True):
        middles = [middle for size in range(least_hops - 1, most_hops) for middle in combinations(range(rows), size)]
        assert score == max(total(table, (start, *middle, end)) for middle in middles)
        if length:
            assert [*earlier[pairs[:length]], end] == [start, *later[pairs[:length]]]
            assert (potentials - costs)[pairs[:length]].sum() == score


@given(st.integers(0, 10**6), st.sets(st.lists(st.integers(0, 2), min_size=1, max_size=4).map(tuple), max_size=8))
def test_paths_along_camera_sequences_agree_with_brute_force(seed, tails):
    rng = np.random.default_rng(seed)
    cameras = rng.integers(3, size=12)
    earlier, later, potentials = random_pairs(rng, len(cameras))
    table = dict(zip(zip(earlier, later, strict=True), potentials, strict=True))

    def hops_between(source, target):
        chosen = (cameras[earlier] == source) & (cameras[later] == target)
        return Hops.of(len(cameras), earlier[chosen], later[chosen], potentials[chosen])

    found = dict(along([(0, *tail) for tail in tails], np.flatnonzero(cameras == 0), hops_between))
    assert len(found) == len(tails)
    for sequence, paths in found.items():
        best = {}
        for rows in product(*(np.flatnonzero(cameras == camera) for camera in sequence)):
            if total(table, rows) > best.get((rows[0], rows[-1]), -np.inf):
                best[rows[0], rows[-1]] = total(table, rows)
        traced, _ = paths.traced(np.arange(len(paths)))
        assert {(rows[0], rows[-1]): total(table, rows) for rows in traced} == best
        assert dict(zip(zip(paths.first, paths.last, strict=True), paths.scores, strict=True)) == best


def test_shared_sub_path_is_extended_once():
    asked = []

    def hops_between(source, target):
        asked.append((source, target))
        return Hops.of(4, np.array([source]), np.array([target]), np.ones(1))

    list(along([(0, 1, 3), (0, 2), (0, 1, 2), (0, 1)], np.array([0]), hops_between))
    assert asked == [(0, 1), (1, 2), (1, 3), (0, 2)]


@pytest.mark.parametrize(("missed_cost", "pairs"), [(1.0, [2]), (4.0, [0, 1])])
def test_vehicle_is_missed_at_a_camera_only_if_that_costs_less_than_a_poor_match_there(missed_cost, pairs):
    hops = Hops.of(3, np.array([0, 1, 0]), np.array([1, 2, 2]), np.array([1.0, 1, 5]), np.array([0, 0, missed_cost]))
    found = propose(hops, np.array([0]), np.array([2]), most_hops=2)
    assert found.pairs[0, : found.lengths[0]].tolist() == pairs
