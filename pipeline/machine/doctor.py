"""`crosscam doctor`: what this machine has, and what works on it."""

import platform
from collections.abc import Callable
from functools import partial
from importlib.metadata import distributions, version

import numpy as np

from pipeline.console import printable, results
from workers import starters
from workers.devices import Decoder, Device, gpus
from workers.engines.compiled import has_bfloat16
from workers.engines.engine import WHOLE_FRAME
from workers.errors import UnavailableError
from workers.rig import Setup

LIBRARIES = ("opencv", "openvino", "torch", "timm", "tensorrt", "pynvvideocodec")


def print_findings(setup: Setup) -> None:
    setup.weights.validate()
    _print("crosscam", f"{version('crosscam')}, on Python {platform.python_version()} and {platform.platform()}")
    _print("CPU", f"{setup.cores} cores, {'with' if has_bfloat16() else 'without'} bfloat16")
    for gpu in gpus():
        facts = "compute capability {}.{}, driver for CUDA {}.{}".format(*gpu.capability, *gpu.cuda_version)
        _print("GPU", f"{gpu.name}, {gpu.memory_gb:.0f} GB, {facts}")
    if not gpus():
        _print("GPU", "none from NVIDIA")
    found = {f"{each.name} {each.version}" for each in distributions() if each.name.lower().startswith(LIBRARIES)}
    _print("Libraries", ", ".join(sorted(found, key=str.lower)))
    results.print()
    devices = [each for each in list(Device)[1:] if _works(f"--device {each}", partial(_try_engine, each, setup))]
    has_nvdec = _works("--decoder nvdec", partial(starters.hardware, Decoder.NVDEC))
    decoder = Decoder.NVDEC if has_nvdec and devices[0] is not Device.CPU else Decoder.OPENCV
    results.print(f"\nRuns will use --device {devices[0]} --decoder {decoder}.")
    results.print("Next: `crosscam bench VIDEO...` says how many such cameras this machine holds.")


def _try_engine(device: Device, setup: Setup) -> None:
    engine = starters.engine(device, setup.weights)
    engine.describe(engine.crop(engine.load(np.zeros((8, 8, 3), np.uint8)), WHOLE_FRAME))


def _works(option: str, attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except UnavailableError as error:
        _print(option, f"no. {error}")
        return False
    _print(option, "works")
    return True


def _print(subject: str, finding: str) -> None:
    results.print(printable(f"{subject:18} {finding}"), soft_wrap=True)
