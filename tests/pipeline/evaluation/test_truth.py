import numpy as np
import pytest

from pipeline.evaluation.truth import score
from topology.sighting import Sighting


def drive(vehicle, from_s):
    left = np.linspace(0, 0.8, 9)
    return np.c_[from_s + np.arange(9), left, 0 * left, left + 0.1, 0 * left + 0.1, 0 * left + vehicle, 0 * left + 1]


def seen(name, camera, from_s):
    shape = {"path": [(0.05, 0.1), (0.85, 0.1)], "path_s": [0, 8], "box_sizes": [(0.1, 0.1)] * 2}
    return Sighting(v=1, id=name, camera=camera, start=from_s, end=from_s + 8, **shape)


@pytest.mark.parametrize(
    ("journeys", "idf1"),
    [
        pytest.param({"a0": "x", "a1": "y", "b0": "x", "b1": "y"}, 1, id="right"),
        pytest.param({"a0": "x", "a1": "y", "b0": "y", "b1": "x"}, 0.5, id="swapped"),
        pytest.param({"a0": "x", "a1": "y", "b0": "x", "b1": "z"}, 0.75, id="one unlinked"),
        pytest.param({"a0": "x", "a1": "y", "b0": "x"}, 6 / 7, id="one missed"),
    ],
)
def test_idf1(journeys, idf1):
    truths = {"a": np.r_[drive(0, 0), drive(1, 10)], "b": np.r_[drive(0, 20), drive(1, 30)]}
    sightings = [seen(name, name[0], 10 * order) for order, name in enumerate(journeys)]
    assert score(truths, sightings, journeys).idf1 == pytest.approx(idf1)
