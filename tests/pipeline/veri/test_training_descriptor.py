from itertools import pairwise

import numpy as np
import pytest

from pipeline.training.identities import Identities, Mix
from pipeline.training.veri import read_veri_identities
from workers.engines.cpu import CpuEngine
from workers.errors import InputError


def test_keypoints_and_poses_stay_on_their_vehicles_through_cropping_and_mirroring(veri, veri_folder):
    real = read_veri_identities(veri_folder)
    assert sum(map(len, real)) == len(veri.train.names)
    identities = Identities([real], [np.full((200, 200, 3), 99, np.uint8)], Mix(0, 24, repainted_share=0), 128)
    vehicles, crops = identities.batch(np.random.default_rng(0))
    assert vehicles[::2] == vehicles[1::2]
    assert len(set(vehicles)) == 24
    crops = [crop for crop in crops if crop.keypoints is not None]
    described, true = CpuEngine().describe([crop.picture for crop in crops]), np.array([c.keypoints for c in crops])
    misses = np.linalg.norm(described.keypoints[..., :2] - true[..., :2], axis=2)[true[..., 2] > 0]
    assert np.mean(misses < 5 / 64) > 0.85
    assert np.mean(described.poses.argmax(1) == [crop.pose.argmax() for crop in crops]) > 0.9


def test_folder_without_its_keypoints_is_refused(lists):
    (lists / "keypoint_train.txt").unlink()
    with pytest.raises(InputError, match="has no keypoint_train"):
        read_veri_identities(lists)


def test_each_stage_of_the_papers_recipe_changes_its_own_parts_alone(torch, veri_folder, tmp_path, monkeypatch):
    from pipeline.training import published
    from pipeline.training.loop import Plan
    from workers.networks import paper

    for name in ("HOURGLASS_WIDTH", "FEATURE_WIDTH", "BRANCH_WIDTH", "EMBEDDING_LENGTH"):
        monkeypatch.setattr(paper, name, 8)
    monkeypatch.setattr(published, "EMBEDDING_LENGTH", 8)
    network, backdrops = paper.PaperKpev(), [np.zeros((200, 200, 3), np.uint8)]
    states = [{f"network.{name}": value.clone() for name, value in network.state_dict().items()}]
    identities = Identities([read_veri_identities(veri_folder)], backdrops, Mix(0, 2, repainted_share=0), 256)
    published.train_as_published(network, identities, Plan(1, tmp_path / "stage.pt", 1))
    stages = ("keypoints", "pose", "trunk", "fusion")
    states += [torch.load(tmp_path / f"stage-{name}.pt", map_location="cpu")["network"] for name in stages]
    changed = [
        {name.replace("kpc.", "").split(".")[1] for name in states[0] if not before[name].equal(after[name])}
        for before, after in pairwise(states)
    ]
    assert changed == [{"keypoints"}, {"features", "branches", "classifier"}, {"trunk"}, {"trunk", "fusion"}]
