"""The engine and the decoder that a worker runs on: those that were asked for, or else the fastest that work."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from typing import TypeVar

from workers import starters
from workers.devices import Decoder, Device, Gpu, gpus
from workers.engines.engine import Engine
from workers.engines.weights import Weights
from workers.errors import UnavailableError
from workers.sources.capture import Hardware

MIN_OPEN_FEEDS = 16
GPU_THREADS_PER_CORE = 8
"""Most of them wait for a batch."""

Choice = TypeVar("Choice", Device, Decoder)
Started = TypeVar("Started")


@dataclass(frozen=True, slots=True)
class Setup:
    """What was asked for. Unlike a rig, it can be sent to another process. It refuses what plainly can't be had."""

    cores: int
    weights: Weights = field(default_factory=Weights)
    device: Device = Device.AUTO
    decoder: Decoder = Decoder.AUTO

    def __post_init__(self) -> None:
        if self.weights.guests and (self.device not in (Device.AUTO, Device.CPU) or self.decoder is Decoder.NVDEC):
            raise UnavailableError(f"{self.weights.guests[0]} runs on the CPU only. Leave out --device and --decoder.")
        if self.decoder is Decoder.NVDEC and self.device is Device.CPU:
            raise UnavailableError("NVDEC keeps frames on the GPU, so it can't go with --device cpu. Leave one out.")
        if self.device in (Device.TENSORRT, Device.CUDA) or self.decoder is Decoder.NVDEC:
            try:
                starters.need_gpu()
            except UnavailableError as error:
                asked = self.decoder if self.device is Device.AUTO else self.device
                raise UnavailableError(_refusal(asked, error)) from None

    def likely_gpus(self) -> tuple[Gpu, ...]:
        return gpus() if self.allows_gpu and gpus() and starters.has_gpu_extra() else ()

    @property
    def allows_gpu(self) -> bool:
        return self.device is not Device.CPU and not self.weights.guests


@dataclass(frozen=True, slots=True)
class Rig:
    engine: Engine
    cores: int
    gpu: Gpu | None = None
    hardware: Hardware | None = None
    passed_over: tuple[str, ...] = ()
    """Why something faster, which this machine seems to have, isn't used."""

    @property
    def threads(self) -> int:
        return threads(self.cores, self.gpu)

    @property
    def decoders(self) -> int:
        """How many threads may decode at once. With NVDEC they only wait."""
        return self.threads if self.hardware else self.cores

    @property
    def open_feeds(self) -> int:
        """Each holds a decoder's memory."""
        return self.threads if self.gpu else max(MIN_OPEN_FEEDS, 2 * self.cores)

    def __str__(self) -> str:
        decoder = "NVDEC" if self.hardware else "OpenCV"
        return " ".join([f"Using {self.engine.name}; {decoder} decodes.", *self.passed_over])


def threads(cores: int, gpu: Gpu | None) -> int:
    """For one process. Each has a feed open, which takes about 0.1 GB of a GPU that several processes share."""
    return min(GPU_THREADS_PER_CORE * cores, max(2, int(gpu.memory_gb))) if gpu else cores


@cache
def start(setup: Setup) -> Rig:
    passed_over: list[str] = []
    device, engine = _first_that_works(_devices(setup), lambda each: starters.engine(each, setup.weights), passed_over)
    gpu = None if device is Device.CPU else gpus()[0]
    _, hardware = _first_that_works(_decoders(setup, gpu), starters.hardware, passed_over)
    return Rig(engine, setup.cores, gpu, hardware, tuple(passed_over))


def _devices(setup: Setup) -> list[Device]:
    if setup.device is not Device.AUTO:
        return [setup.device]
    devices = []
    if setup.allows_gpu and gpus():
        devices += [Device.TENSORRT, Device.CUDA] if starters.has_tensorrt() else [Device.CUDA]
    if setup.decoder is not Decoder.NVDEC:
        devices.append(Device.CPU)
    return devices


def _decoders(setup: Setup, gpu: Gpu | None) -> list[Decoder]:
    if setup.decoder is not Decoder.AUTO:
        return [setup.decoder]
    return [Decoder.NVDEC, Decoder.OPENCV] if gpu and find_spec(starters.NVDEC_MODULE) else [Decoder.OPENCV]


def _first_that_works(
    choices: list[Choice], start_one: Callable[[Choice], Started], passed_over: list[str]
) -> tuple[Choice, Started]:
    for choice in choices:
        try:
            return choice, start_one(choice)
        except UnavailableError as error:
            passed_over.append(_refusal(choice, error))
    raise UnavailableError(passed_over[-1])


def _refusal(choice: Device | Decoder, error: UnavailableError) -> str:
    return f"--{type(choice).__name__.lower()} {choice} can't be had. {error}"
