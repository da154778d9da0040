import cv2
import numpy as np
import pytest

from workers.camera.crops import Crop
from workers.engines import resizing
from workers.engines.check import PICTURE, check
from workers.engines.cpu import CpuEngine
from workers.engines.weights import Weights
from workers.errors import UnavailableError
from workers.snapshots import restore, snapshot


@pytest.fixture
def backend(cpu_as_gpu):
    from workers.engines.cuda import CudaBackend

    return CudaBackend(Weights(), "no GPU")


def engine_on(backend):
    from workers.engines.gpu import GpuEngine

    return GpuEngine(backend, Weights())


def test_fused_fp16_networks_pass_the_check_and_their_cutouts_survive_a_bookmark(backend):
    check(engine := engine_on(backend), CpuEngine())
    small = [each.shrink(each.load(cv2.imread(str(PICTURE))), 480, 270).astype(int) for each in (engine, CpuEngine())]
    assert np.abs(small[0] - small[1]).max() <= 2
    (cutout,) = engine.crop(engine.load(cv2.imread(str(PICTURE))), np.array([[0.1, 0.2, 0.4, 0.6]]))
    stored = restore(snapshot(Crop(cutout, 0.0, 1.0, 1.0)), Crop).picture
    np.testing.assert_equal(engine.describe([stored]).embeddings, engine.describe([cutout]).embeddings)


@pytest.mark.parametrize("network", ["detector", "descriptor"])
@pytest.mark.parametrize("fault", ["mirrored", "not a number"])
def test_wrong_engine_fails_the_check(backend, network, fault):
    right = getattr(backend, network)
    faults = {
        "mirrored": lambda pictures: right(pictures.flip(1)),
        "not a number": lambda pictures: [output * np.nan for output in right(pictures)],
    }
    setattr(backend, network, faults[fault])
    with pytest.raises(UnavailableError, match="the CPU"):
        check(engine_on(backend), CpuEngine())


def test_full_gpu_is_explained(backend, torch):
    def short_of_memory(_):
        raise torch.OutOfMemoryError

    backend.descriptor = short_of_memory
    with pytest.raises(UnavailableError, match="out of memory"):
        engine_on(backend).describe([np.zeros((128, 128, 3), np.uint8)])


@pytest.mark.parametrize("size", [(352, 288), (1920, 1080), (3840, 2160)])
def test_torch_resizes_and_crops_as_opencv_does(torch, size):
    from workers.engines import pixels

    picture = np.random.default_rng(0).integers(0, 256, (*size[::-1], 3), np.uint8)
    boxes = np.array([[0, 0, 1, 1], [0.31, 0.42, 0.33, 0.47], [0.5, 0.2, 0.7, 0.5], [0.9, 0.9, 1.2, 1.2], [1, 1, 1, 1]])
    tensor = torch.from_numpy(picture)
    ours = [pixels.resized(tensor, 640, 352), *pixels.cut_outs(tensor, boxes, 128)]
    for one, other in zip(ours, [resizing.resized(picture, 640, 352), *CpuEngine().crop(picture, boxes)], strict=True):
        assert np.abs(one.numpy().astype(int) - other).max() <= 2
