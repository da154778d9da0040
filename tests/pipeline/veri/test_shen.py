from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.veri.folder import Pictures
from pipeline.veri.passes import TRIP_GAP_S
from pipeline.veri.proposals import camera_sequences, path_jaccards, propose_all

TRIPS = [(0, 1, 2, 3), (0, 2, 3), (3, 1, 0)]
SEQUENCES = {trip[first : last + 1] for trip in TRIPS for last in range(len(trip)) for first in range(last)}


@given(st.integers(0, 10**6))
def test_proposals_agree_with_brute_force_before_and_after_the_query(seed):
    rng = np.random.default_rng(seed)
    pictures, psi = Pictures(rng.integers(4, size=12), np.sort(rng.uniform(0, 700, 12))), rng.random((12, 12))
    best = np.zeros((12, 12))
    for sequence in SEQUENCES:
        likeliest = {}
        for rows in product(*(np.flatnonzero(pictures.cameras == camera) for camera in sequence)):
            if all(0 <= gap_s <= TRIP_GAP_S for gap_s in np.diff(pictures.times_s[list(rows)])):
                hops = [psi[pair] for pair in pairwise(rows)]
                likeliest.setdefault((rows[0], rows[-1]), []).append((np.prod(hops), np.mean(hops)))
        for ends, paths in likeliest.items():
            best[ends] = best[ends[::-1]] = max(best[ends], max(paths)[1])
    queries = rng.permutation(12)[:6]
    for proposed in propose_all(pictures, queries, SEQUENCES, lambda earlier, later: psi[earlier, later]):
        assert proposed.mean_potentials == pytest.approx(best[queries[proposed.places]])
        for slot, row in np.argwhere(proposed.mean_potentials):
            path = proposed.rows[slot, row, : proposed.hops[slot, row] + 1]
            assert (path[0], path[-1]) == (queries[proposed.places[slot]], row)
            assert np.mean([psi[pair] for pair in pairwise(sorted(path))]) == pytest.approx(best[path[0], row])


def test_potential_that_knows_the_vehicles_finds_their_true_paths(veri):
    def jaccard(psi):
        proposals = propose_all(veri.test.pictures, veri.queries, camera_sequences(veri.test), psi)
        return np.mean([each for proposed in proposals for each in path_jaccards(proposed, veri.queries, veri.test)])

    vehicles, cameras = veri.test.vehicles, veri.test.pictures.cameras
    # A vehicle that soon comes back passes a camera twice, which no proposal does.
    assert jaccard(lambda one, other: (vehicles[one] == vehicles[other]) / abs(cameras[one] - cameras[other])) > 0.95
    assert jaccard(lambda one, other: 1 / (1 + abs(one - other))) < 0.9


def test_paths_that_share_a_beginning_are_judged_as_if_each_were_alone(torch):
    from pipeline.veri.shen import States, judge
    from workers.engines.path_lstm import PathScorer
    from workers.networks.path_lstm import arrays_of
    from workers.networks.siamese import ShenNetworks, path_steps

    torch.manual_seed(0)
    rng, networks = np.random.default_rng(0), ShenNetworks(8).half().float().requires_grad_(False)
    states = States(Pictures(np.arange(4), np.arange(4) * 20.0), torch.randn(4, 8), rng.uniform(0, 500, (4, 4)))
    paths, hops = np.c_[np.zeros(50, int), rng.integers(4, size=(50, 4))], rng.integers(1, 5, 50)
    narrowed = networks.narrow(states.features)
    alone = networks.path(path_steps(narrowed[paths], states.apart(paths[:, :-1], paths[:, 1:])), torch.tensor(hops))
    together = judge(paths, hops, states, narrowed, PathScorer(arrays_of(networks.path)))
    assert together == pytest.approx(alone.numpy(), abs=1e-5)
