import numpy as np
import pytest

from topology.linking.assignment import link_probabilities
from topology.linking.weighing import STEP_WIDTH
from workers.engines.path_lstm import PathScorer


def test_training_sees_the_probabilities_that_the_matcher_gives(torch):
    from pipeline.training.paths import torch_link_probabilities

    rng = np.random.default_rng(0)
    earlier, later, log_odds = *rng.integers(8, size=(2, 40)), rng.normal(2, 4, 40)
    found = torch_link_probabilities(*map(torch.tensor, (earlier, later, log_odds)))
    assert found.numpy() == pytest.approx(link_probabilities(earlier, later, log_odds), abs=1e-6)


@pytest.mark.usefixtures("torch")
def test_trained_weights_run_without_torch_and_a_second_try_gives_the_same(tmp_path):
    from pipeline.training.paths import make_path_lstm

    steps, lengths = np.random.default_rng(0).normal(size=(2, 3, STEP_WIDTH)), np.array([1, 3])
    first, second = (PathScorer(np.load(make_path_lstm(tmp_path, 2, 3)))(steps, lengths) for _ in range(2))
    assert first.tolist() == second.tolist()
    assert first[0] != first[1]
