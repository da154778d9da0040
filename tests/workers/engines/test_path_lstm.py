import numpy as np
import pytest

from workers.engines.path_lstm import BATCH, PathScorer


@pytest.mark.parametrize("paths", [0, 1, BATCH + 7])
def test_scorer_agrees_with_torch_on_paths_of_mixed_lengths(torch, paths):
    from workers.networks.path_lstm import PathLstm, arrays_of

    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    network = PathLstm(step_width=5).half().float()
    steps, lengths = 10 * rng.standard_normal((paths, 4, 5), np.float32), rng.integers(1, 5, paths)
    expected = network(torch.from_numpy(steps), torch.from_numpy(lengths)).detach().numpy()
    assert PathScorer(arrays_of(network))(steps, lengths) == pytest.approx(expected, abs=1e-5)
