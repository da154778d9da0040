from types import SimpleNamespace

import pytest

from workers import rig, starters
from workers.devices import Decoder, Device, Gpu
from workers.errors import UnavailableError
from workers.rig import Setup

start = rig.start.__wrapped__


@pytest.fixture
def broken(monkeypatch):
    """A machine with a GPU and every extra, on which whatever is put in this set fails."""
    broken = set()

    def starting(choice, *_):
        if choice in broken:
            raise UnavailableError("It is broken.")
        return None if choice is Decoder.OPENCV else SimpleNamespace(name=choice.value)

    for module in (rig, starters):
        monkeypatch.setattr(module, "gpus", lambda: (Gpu("Card", (8, 9), 24, "GPU-0", (13, 0)),))
        monkeypatch.setattr(module, "find_spec", lambda _: True)
    monkeypatch.setattr(starters, "engine", starting)
    monkeypatch.setattr(starters, "hardware", starting)
    return broken


def test_auto_takes_the_fastest_that_works_and_says_why_not_the_others(broken):
    assert str(start(Setup(4))) == "Using tensorrt; NVDEC decodes."
    broken |= {Device.TENSORRT, Decoder.NVDEC}
    assert str(start(Setup(4))) == (
        "Using cuda; OpenCV decodes. "
        "--device tensorrt can't be had. It is broken. --decoder nvdec can't be had. It is broken."
    )
    broken.add(Device.CUDA)
    assert (start(Setup(4)).engine.name, start(Setup(4)).threads) == ("cpu", 4)


@pytest.mark.parametrize("asked", [{"device": Device.TENSORRT}, {"device": Device.CUDA}, {"decoder": Decoder.NVDEC}])
def test_what_was_asked_for_by_name_is_never_replaced(broken, asked):
    broken |= {Device.TENSORRT, Device.CUDA}
    with pytest.raises(UnavailableError, match="It is broken"):
        start(Setup(4, **asked))
