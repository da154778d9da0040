"""Compiles the networks with TensorRT or TensorRT-RTX, and keeps the result, which NVIDIA calls a plan or an engine."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock
from platformdirs import user_cache_path

from workers.devices import TENSORRT_MODULES, Gpu
from workers.engines import cells
from workers.engines.engine import DETECTOR_BATCH, FEW_CUTOUTS, MANY_CUTOUTS
from workers.engines.half import in_half
from workers.engines.weights import INPUT, Weights, digest
from workers.errors import UnavailableError

FOLDER_VARIABLE = "CROSSCAM_ENGINES"
TURING = (7, 5)

Loaded = TypeVar("Loaded")
Shape = tuple[int, int, int, int]


@dataclass(frozen=True, slots=True)
class Recipe:
    """A network, and the least, usual and greatest input that it is compiled for."""

    path: Path
    profile: tuple[Shape, Shape, Shape]


def recipes(weights: Weights) -> tuple[Recipe, Recipe]:
    """The detector's and the descriptor's."""
    width, height = cells.input_size(1920, 1080)
    least, greatest = ((DETECTOR_BATCH, side, side, 3) for side in (cells.MIN_SIDE_PX, cells.MAX_SIDE_PX))
    few, many = ((size, weights.preset.crop_px, weights.preset.crop_px, 3) for size in (FEW_CUTOUTS, MANY_CUTOUTS))
    return (
        Recipe(weights.detector, (least, (DETECTOR_BATCH, height, width, 3), greatest)),
        Recipe(weights.descriptor, (few, few, many)),
    )


def plans_folder() -> Path:
    return Path(os.environ.get(FOLDER_VARIABLE) or user_cache_path("crosscam") / "engines")


class Compiler:
    """One adapter for both libraries. TensorRT compiles for the GPU at hand, and TensorRT-RTX for all that it suits."""

    def __init__(self, gpu: Gpu | None) -> None:
        self.library = library = _import()
        portable = "rtx" in library.__name__
        if not (portable or gpu):
            raise UnavailableError("TensorRT compiles for the GPU at hand, and there is none. Use TensorRT-RTX.")
        self.name = f"TensorRT{'-RTX' if portable else ''} {library.__version__}"
        # TensorRT-RTX leaves Turing out of its plans unless asked, as that would slow the later GPUs.
        self._for_turing = portable and gpu is not None and gpu.capability == TURING
        self._target = "sm75" if self._for_turing else "any"
        if gpu and not portable:
            self._target = "{} sm{}{}".format(gpu.name, *gpu.capability)
        self.suits_gpu = gpu and (not portable or hasattr(library.ComputeCapability, "SM{}{}".format(*gpu.capability)))
        # TensorRT uses its logger for as long as anything that was made with it lives.
        self.logger = _keeping_logger(library)

    def file_name(self, recipe: Recipe) -> str:
        sizes = "x".join(map(str, recipe.profile[2]))
        key = f"{recipe.path.stem} {digest(recipe.path)} {sizes} {self.name} {self._target}"
        return re.sub(r"[^\w.]+", "-", key).lower() + ".engine"

    def build(self, recipe: Recipe, folder: Path) -> Path:
        trt, path = self.library, folder / self.file_name(recipe)
        folder.mkdir(parents=True, exist_ok=True)
        builder = trt.Builder(self.logger)
        network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
        parser, graph = trt.OnnxParser(network, self.logger), in_half(recipe.path)
        if not parser.parse(graph):
            raise UnavailableError(f"{self.name} can't read {recipe.path}: {parser.get_error(0).desc()}")
        config, profile = builder.create_builder_config(), builder.create_optimization_profile()
        profile.set_shape(INPUT, *recipe.profile)
        if self._for_turing:
            config.num_compute_capabilities = 1
            config.set_compute_capability(trt.ComputeCapability.SM75, 0)
        config.add_optimization_profile(profile)
        if (plan := builder.build_serialized_network(network, config)) is None:
            raise UnavailableError(f"{self.name} can't compile {recipe.path}: {self.logger.last_error}")
        partial = path.with_suffix(f".{os.getpid()}.partial")
        partial.write_bytes(plan)
        return partial.replace(path)

    def load(self, recipe: Recipe, folder: Path, deserialise: Callable[[bytes], Loaded | None]) -> Loaded:
        """A plan that is missing, or that `deserialise` won't take, is built again. Other processes wait for that."""
        path = folder / self.file_name(recipe)

        def stored() -> Loaded | None:
            return deserialise(path.read_bytes()) if path.exists() else None

        if (loaded := stored()) is None:
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / ".lock"):
                if (loaded := stored()) is None:
                    loaded = deserialise(self.build(recipe, folder).read_bytes())
        if loaded is None:
            raise UnavailableError(f"{self.name} refuses its own engine {path} on this GPU: {self.logger.last_error}")
        return loaded


def _keeping_logger(library: Any) -> Any:
    """TensorRT's own logger prints errors that it then gets over, such as the lack of a GPU."""

    class Logger(library.ILogger):  # type: ignore[misc]
        last_error = ""

        def log(self, severity: Any, message: str) -> None:
            if int(severity) <= int(library.ILogger.Severity.ERROR):
                self.last_error = " ".join(message.split())

    return Logger()


def _import() -> Any:
    problem = "TensorRT is not installed."
    for name in filter(find_spec, TENSORRT_MODULES):
        try:
            return import_module(name)
        except ImportError as error:
            problem = f"{name} can't be imported: {error}."
    raise UnavailableError(f"{problem} Install crosscam's `tensorrt` or `tensorrt-rtx` extra.")
