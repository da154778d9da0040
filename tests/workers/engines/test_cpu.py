import os
import subprocess
import sys

import numpy as np
import pytest

from pipeline.simulator import high_street
from pipeline.simulator.film import Film, Town
from pipeline.simulator.portrait import portray
from pipeline.simulator.vehicles import population
from pipeline.simulator.viewpoint import Light
from workers.boxes import overlaps, sizes
from workers.engines.cpu import CpuEngine
from workers.engines.weights import SHIPPED_WEIGHTS


@pytest.fixture(scope="module")
def engine():
    return CpuEngine()


def test_shipped_detector_finds_the_clear_vehicles_of_an_unseen_town(engine):
    film = Film(Town.build(high_street.STREETS, 3, 60, 600), high_street.CAMERAS["library"], Light(), (960, 540))
    fits = []
    for time_s in range(0, 60, 5):
        picture, appearances = film.frame(time_s)
        clear = np.array([each.box for each in appearances if each.visible_share > 0.8]).reshape(-1, 4)
        found = engine.detect(picture, 0.45)
        fits += overlaps(clear / (960, 540, 960, 540), found.boxes).max(1, initial=0).tolist()
    assert len(fits) > 30
    assert np.mean(np.array(fits) > 0.6) > 0.93


def test_shipped_descriptor_knows_unseen_vehicles_from_another_side_with_their_pose_and_keypoints(engine):
    vehicles = [each for each in population(np.random.default_rng(5), 40) if each.body.kind != "motorcycle"]
    road, embeddings = np.full((160, 160, 3), 110, np.uint8), []
    for bearing_rad, pose in ((0.5, 0), (2.7, 1)):
        portraits = [portray(vehicle, road, bearing_rad, 0.4, 20, Light()) for vehicle in vehicles]
        described = engine.describe([engine.crop(each.picture, each.box[None] / 160)[0] for each in portraits])
        truth = np.array([(each.keypoints - each.box[:2]) / sizes(each.box) for each in portraits])
        misses = np.linalg.norm(described.keypoints[..., :2] - truth, axis=2)[
            np.array([each.visible for each in portraits])
        ]
        assert np.mean(misses < 5 / 64) > 0.8
        assert np.mean(described.poses.argmax(1) == pose) > 0.9
        embeddings.append(described.embeddings)
    assert np.mean((embeddings[0] @ embeddings[1].T).argmax(1) == np.arange(len(vehicles))) > 0.7


@pytest.mark.parametrize("shape", [(1, 1), (3, 2000), (481, 641)])
def test_blank_picture_of_any_shape_has_no_vehicles(engine, shape):
    assert len(engine.detect(np.full((*shape, 3), 90, np.uint8), 0.45)) == 0


def test_shipped_weights_stay_under_32_megabytes():
    assert sum(path.stat().st_size for path in SHIPPED_WEIGHTS.iterdir()) < 32e6


def test_engine_loads_no_telemetry_opens_no_socket_and_writes_nothing_at_home(tmp_path):
    script = """
import sys
sys.addaudithook(lambda event, _: event.startswith("socket.") and print(event))
import numpy
from workers.rig import Device, Setup, start
start(Setup(1, device=Device.CPU)).engine.detect(numpy.zeros((64, 64, 3), "uint8"), 0.5)
print([name for name in sys.modules if "telemetry" in name or name == "torch"])
"""
    # OpenVINO's telemetry stays quiet by itself when CI is set, which would hide it from this test.
    environment = {name: value for name, value in os.environ.items() if name != "CI"} | {"HOME": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).strip() == "[]"
    assert list(tmp_path.iterdir()) == []
