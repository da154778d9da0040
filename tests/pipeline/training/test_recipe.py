import json
from collections import OrderedDict

import numpy as np
import pytest

from pipeline.training.labels import SURE_SCORE, Opinion, agree, read_labels
from workers.engines.weights import SHIPPED_WEIGHTS
from workers.errors import InputError


def test_box_is_sure_only_if_the_teacher_sees_it_mirrored_too():
    car, ghost, shares = [10, 10, 50, 40], [100, 10, 140, 40], [0.9, 0.05, 0, 0]
    labels = agree(
        [Opinion("a", False, [car, ghost], [shares, shares]), Opinion("a", True, [[12, 10, 52, 40]], [shares])]
    )
    assert labels[labels.scores >= SURE_SCORE].boxes.tolist() == [pytest.approx([11, 10, 51, 40])]
    assert len(labels) == 2


def test_stopped_training_resumes_to_the_same_weights(torch, tmp_path, monkeypatch):
    from pipeline.training import loop

    def train(checkpoint, stop_after=None, lesson=""):
        torch.manual_seed(0)
        network, calls = torch.nn.Sequential(OrderedDict(stem=torch.nn.Identity(), head=torch.nn.Linear(3, 1))), []

        def losses_for(output, wanted):
            if len(calls) == stop_after:
                raise KeyboardInterrupt
            calls.append(output)
            return {"error": (output - wanted).square().mean()}

        def batch_for(rng):
            return rng.random((8, 3), np.float32), rng.random((8, 1), np.float32)

        loop.fit(network, batch_for, losses_for, loop.Plan(20, checkpoint, 1, lesson), 0.1)
        return network.head.weight.tolist(), len(calls)

    monkeypatch.setattr(loop, "CHECKPOINT_EVERY", 5)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "stopped.pt", stop_after=12)
    with pytest.raises(InputError, match="unfinished run on other data"):
        train(tmp_path / "stopped.pt", lesson="other")
    assert train(tmp_path / "stopped.pt") == (train(tmp_path / "unbroken.pt")[0], 10)
    assert train(tmp_path / "stopped.pt", lesson="other")[1] == 20


def test_four_stages_turn_a_video_into_weights_that_the_engine_runs(torch, crosscam, footage, tmp_path):
    video, short = footage / "cut/library/part1.avi", ("--steps", 2, "--towns", 1, "--start-from", SHIPPED_WEIGHTS)
    crosscam("train", "label", video, "--work", tmp_path)
    labelled = read_labels(tmp_path / "labels")
    assert sum((each.vehicles.scores >= SURE_SCORE).sum() for each in labelled) > 4
    crosscam("train", "detector", "--work", tmp_path, *short)
    crosscam("train", "tracks", video, "--work", tmp_path)
    assert {"front", "rear"} & {path.name for path in (tmp_path / "tracks").iterdir()}
    crosscam("train", "descriptor", "--work", tmp_path, *short)
    ours, shipped = (
        json.loads(crosscam("embed", labelled[0].path, *weights).stdout)
        for weights in (("--weights", tmp_path / "weights"), ())
    )
    assert ours["model"] != shipped["model"]
    assert np.dot(ours["embedding"], shipped["embedding"]) > 0.8
