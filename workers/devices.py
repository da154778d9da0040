"""What a user may ask to run on, and the GPUs that there are. Looking needs NVIDIA's driver and nothing else."""

import ctypes
import sys
import uuid
from dataclasses import dataclass
from enum import StrEnum
from functools import cache

DRIVER = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
TENSORRT_MODULES = ("tensorrt", "tensorrt_bindings", "tensorrt_rtx", "tensorrt_rtx_bindings")
"""The best first. Each short name only passes on its bindings, which can be installed without it."""
_CAPABILITY_ATTRIBUTES = (75, 76)


class Device(StrEnum):
    """After `auto`, the fastest first."""

    AUTO = "auto"
    TENSORRT = "tensorrt"
    CUDA = "cuda"
    CPU = "cpu"


class Decoder(StrEnum):
    AUTO = "auto"
    NVDEC = "nvdec"
    OPENCV = "opencv"


@dataclass(frozen=True, slots=True)
class Gpu:
    name: str
    capability: tuple[int, int]
    memory_gb: float
    uuid: str
    """As CUDA_VISIBLE_DEVICES takes it."""
    cuda_version: tuple[int, int]
    """The newest that its driver runs."""


@cache
def gpus() -> tuple[Gpu, ...]:
    """Those that CUDA_VISIBLE_DEVICES leaves, in CUDA's order. A process uses the first."""
    try:
        driver = ctypes.CDLL(DRIVER)
    except OSError:
        return ()
    count = ctypes.c_int()
    if driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)):
        return ()
    return tuple(_gpu(driver, number) for number in range(count.value))


def primary_context() -> int:
    """The handle of the CUDA context that torch uses, for other libraries to share."""
    driver, device, context = ctypes.CDLL(DRIVER), ctypes.c_int(), ctypes.c_void_p()
    driver.cuDeviceGet(ctypes.byref(device), 0)
    driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), device)
    return context.value or 0


def _gpu(driver: ctypes.CDLL, number: int) -> Gpu:
    device, major, minor, version = (ctypes.c_int() for _ in range(4))
    name, identity, memory = ctypes.create_string_buffer(256), ctypes.create_string_buffer(16), ctypes.c_size_t()
    driver.cuDeviceGet(ctypes.byref(device), number)
    driver.cuDeviceGetName(name, len(name), device)
    driver.cuDeviceGetUuid(identity, device)
    driver.cuDeviceTotalMem_v2(ctypes.byref(memory), device)
    driver.cuDriverGetVersion(ctypes.byref(version))
    for value, attribute in zip((major, minor), _CAPABILITY_ATTRIBUTES, strict=True):
        driver.cuDeviceGetAttribute(ctypes.byref(value), attribute, device)
    return Gpu(
        name.value.decode(),
        (major.value, minor.value),
        memory.value / 1e9,
        f"GPU-{uuid.UUID(bytes=identity.raw)}",
        divmod(version.value // 10, 100),
    )
