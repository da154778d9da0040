"""Starts one engine or one decoder, or says what it lacks.

torch, TensorRT and PyNvVideoCodec are optional and slow to import, so each is imported only when it is tried.
"""

import logging
from importlib import import_module
from importlib.util import find_spec

from workers.devices import TENSORRT_MODULES, Decoder, Device, Gpu, gpus
from workers.engines.check import check
from workers.engines.cpu import CpuEngine
from workers.engines.engine import Engine
from workers.engines.weights import Weights
from workers.errors import UnavailableError
from workers.guests.engine import GuestEngine
from workers.sources.capture import Hardware

GPU_MODULES = ("torch", "torchvision", "timm")
NVDEC_MODULE = "PyNvVideoCodec"


def has_gpu_extra() -> bool:
    return all(map(find_spec, GPU_MODULES))


def has_tensorrt() -> bool:
    return any(map(find_spec, TENSORRT_MODULES))


def need_gpu() -> Gpu:
    if not gpus():
        raise UnavailableError("No NVIDIA GPU was found. Check that `nvidia-smi` shows one, and CUDA_VISIBLE_DEVICES.")
    if not has_gpu_extra():
        raise UnavailableError("torch or timm is missing. Install crosscam's `gpu` extra.")
    return gpus()[0]


def engine(device: Device, weights: Weights) -> Engine:
    """One on the GPU has passed its check against the CPU."""
    weights.validate()
    if device is Device.CPU:
        return GuestEngine(weights) if weights.guests else CpuEngine(weights)
    gpu = need_gpu()
    try:
        started = _tensorrt(weights, gpu) if device is Device.TENSORRT else _cuda(weights, gpu)
        check(started, CpuEngine(weights))
    except UnavailableError:
        raise
    except Exception as error:
        raise UnavailableError(f"It failed to start: {_first_line(error)}") from None
    return started


def hardware(decoder: Decoder) -> Hardware | None:
    if decoder is Decoder.OPENCV:
        return None
    need_gpu()
    if not find_spec(NVDEC_MODULE):
        raise UnavailableError("PyNvVideoCodec is not installed. Install crosscam's `nvdec` extra.")
    logging.getLogger(NVDEC_MODULE).disabled = True
    try:
        library = import_module(NVDEC_MODULE)
        supported = library.GetDecoderCaps()["supported"]
    except Exception as error:
        raise UnavailableError(
            f"It failed to start: {_first_line(error)} In a container, add `video` to NVIDIA_DRIVER_CAPABILITIES."
        ) from None
    if not supported:
        raise UnavailableError("This GPU has no H.264 decoder.")
    from workers.sources.nvdec import Nvdec

    return Nvdec(library)


def _cuda(weights: Weights, gpu: Gpu) -> Engine:
    _need_torch_to_reach(gpu)
    from workers.engines.cuda import CudaBackend
    from workers.engines.gpu import GpuEngine

    return GpuEngine(CudaBackend(weights, gpu.name), weights)


def _tensorrt(weights: Weights, gpu: Gpu) -> Engine:
    from workers.engines.plans import Compiler

    if not (compiler := Compiler(gpu)).suits_gpu:
        raise UnavailableError(f"{compiler.name} doesn't run on {gpu.name}. Install crosscam's `tensorrt` extra.")
    _need_torch_to_reach(gpu)
    from workers.engines.gpu import GpuEngine
    from workers.engines.tensorrt import TensorRtBackend

    return GpuEngine(TensorRtBackend(weights, compiler, gpu.name), weights)


def _need_torch_to_reach(gpu: Gpu) -> None:
    import torch

    if not torch.cuda.is_available():
        raise UnavailableError(
            f"torch {torch.__version__} can't use {gpu.name}. "
            "Install a build for CUDA {}.{} or earlier, or a newer driver.".format(*gpu.cuda_version)
        )


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") + "."
