from importlib.util import find_spec

import numpy as np
import pytest

from pipeline.evaluation.truth import score
from tests.conftest import need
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


def test_trackeval_agrees_with_our_idf1():
    """Each pass is one frame with one box. Some are missed, some are false, and journeys break and swap."""
    need(find_spec("trackeval"), "TrackEval is not installed")
    from trackeval.metrics import Identity

    rng, truths, sightings, journey_of, frames = np.random.default_rng(0), {}, [], {}, []
    boxes = np.array([(0, 0.1, 0.4, 0.2, 0.5), (2, 0.8, 0.4, 0.9, 0.5)])
    for camera in range(5):
        truths[str(camera)] = np.array([(10 * car + at, *box, car, 1) for car in range(40) for at, *box in boxes])
        for slot in range(45):
            is_real, is_found = slot < 40, rng.random() < 0.9
            journey = slot if rng.random() < 0.7 else int(rng.integers(60))
            frames.append(([slot] * is_real, [journey] * is_found))
            if is_found:
                span = {"id": f"{camera}-{slot}", "camera": str(camera), "start": 10 * slot, "end": 10 * slot + 2}
                trail = {"path": [(0.15, 0.5), (0.85, 0.5)], "path_s": [0, 2], "box_sizes": [(0.1, 0.1)] * 2}
                sightings.append(Sighting(v=1, **span, **trail))
                journey_of[span["id"]] = str(journey)
    cars, journeys = ([np.array(ids, int) for ids in side] for side in zip(*frames, strict=True))
    data = {
        "gt_ids": cars,
        "tracker_ids": journeys,
        "similarity_scores": [np.ones((len(one), len(other))) for one, other in frames],
        "num_gt_ids": 40,
        "num_tracker_ids": 60,
        "num_gt_dets": sum(map(len, cars)),
        "num_tracker_dets": sum(map(len, journeys)),
    }
    theirs = Identity({"PRINT_CONFIG": False}).eval_sequence(data)["IDF1"]
    assert 0.5 < score(truths, sightings, journey_of).idf1 == pytest.approx(theirs)
