"""These need an NVIDIA GPU, which CI lacks. `python -m benchmarks.gpu` runs them."""

import pytest

from workers import starters
from workers.devices import Decoder, Device
from workers.engines.weights import Weights
from workers.errors import UnavailableError


def _or_skip(look):
    try:
        return look()
    except UnavailableError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session", autouse=True)
def gpu():
    return _or_skip(starters.need_gpu)


@pytest.fixture(scope="session", params=[Device.CUDA, Device.TENSORRT])
def engine(request, gpu):
    if request.param is Device.TENSORRT:
        from workers.engines.plans import Compiler

        if not _or_skip(lambda: Compiler(gpu)).suits_gpu:
            pytest.skip("the installed TensorRT doesn't run on this GPU")
    return starters.engine(request.param, Weights())


@pytest.fixture(scope="session")
def nvdec():
    return _or_skip(lambda: starters.hardware(Decoder.NVDEC))
