from unittest.mock import Mock

import numpy as np
import pytest

from pipeline.simulator.film import Film, Town
from pipeline.simulator.streets import Streets
from pipeline.simulator.viewpoint import Light, Viewpoint
from workers.boxes import overlaps
from workers.engines.closeups import detect_closely, zoom_for
from workers.engines.cpu import CpuEngine
from workers.engines.weights import Weights

SIZE = (3840, 2160)

pytestmark = pytest.mark.xdist_group("closeups")


@pytest.fixture(scope="module")
def from_a_tower():
    """A 4K picture, and the boxes of its vehicles."""
    town = Town.build(Streets(3, 1), 5, 20, 450)
    picture, shown = Film(town, Viewpoint((100, -70, 60), (100, 0, 0), 85), Light(), SIZE, oversampling=1).frame(15)
    return picture, np.array([each.box for each in shown if each.visible_share > 0.7]) / np.tile(SIZE, 2)


def test_close_ups_find_what_the_whole_frame_misses_and_find_it_once(from_a_tower):
    (picture, boxes), engine = from_a_tower, Mock(wraps=CpuEngine())
    found = overlaps(boxes, detect_closely(engine, picture, 0.5).boxes) > 0.5
    assert engine.detect.call_count <= 9
    assert found.sum(1).max() == 1
    assert found.any(1).mean() > 0.7
    assert (overlaps(boxes, engine.detect(picture, 0.5).boxes) > 0.5).any(1).mean() < 0.5


def test_gpu_engine_finds_the_same(from_a_tower, cpu_as_gpu):
    from workers.engines.cuda import CudaBackend
    from workers.engines.gpu import GpuEngine

    gpu, picture = GpuEngine(CudaBackend(Weights(), "no GPU"), Weights()), from_a_tower[0]
    ours, theirs = detect_closely(CpuEngine(), picture, 0.65), detect_closely(gpu, gpu.load(picture), 0.5)
    assert overlaps(ours.boxes, theirs.boxes).max(1).min() > 0.8


def test_empty_frame_gets_a_close_up_only_where_a_small_vehicle_is_expected():
    engine, picture = Mock(wraps=CpuEngine()), np.full((2161, 3839, 3), 120, np.uint8)
    for expected, calls in (([], 1), ([[0.2, 0.2, 0.4, 0.4]], 1), ([[0.99, 0.49, 1.0, 0.51]], 2)):
        engine.reset_mock()
        assert len(detect_closely(engine, picture, 0.3, np.array(expected))) == 0
        assert engine.detect.call_count == calls


@pytest.mark.parametrize(("size", "zoom"), [((1920, 1200), 1), ((2560, 1440), 2), ((2160, 3840), 3), ((7680, 4320), 3)])
def test_only_frames_over_1080p_get_close_ups(size, zoom):
    assert zoom_for(np.empty((*size[::-1], 0))) == zoom
