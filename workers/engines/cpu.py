"""The CPU engine. Each call runs on the calling thread alone, so n threads keep exactly n cores busy."""

import hashlib
import threading
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from topology.arrays import Floats, unit_rows
from workers.boxes import CLASSES, Boxes, Detections, Image
from workers.engines import cells
from workers.engines.engine import CROP_PX, DESCRIPTOR_FILE, DETECTOR_FILE, SHIPPED_WEIGHTS, Descriptions, Frame
from workers.engines.resizing import cut_out, resized
from workers.engines.runtime import openvino
from workers.errors import InputError

ONE_THREAD = {"INFERENCE_NUM_THREADS": 1, "NUM_STREAMS": 1, "ENABLE_CPU_PINNING": False}
SHAPES_PER_THREAD = 12
"""A network is compiled for each size of input. So many are kept."""

_FIRST_USE = threading.Lock()

Network = Callable[[Image], list[NDArray[np.float32]]]


class CpuEngine:
    """Uses bfloat16 where the processor has it. A batch runs picture by picture, so it can't change an answer."""

    classes = CLASSES

    def __init__(self, weights: Path = SHIPPED_WEIGHTS) -> None:
        self._weights = weights
        self._core = openvino.Core()
        self._threads = threading.local()

    @cached_property
    def model(self) -> str:
        return f"kpev-compact-{self._digest(DESCRIPTOR_FILE)}"

    @cached_property
    def detector(self) -> str:
        return f"detector-{self._digest(DETECTOR_FILE)}"

    def detect(self, frames: Sequence[Frame], min_score: float) -> list[Detections]:
        found = []
        for picture in cast("Sequence[Image]", frames):
            (output,) = self._run(DETECTOR_FILE, resized(picture, *cells.input_size(*picture.shape[1::-1])))
            found.append(cells.decode(output, min_score))
        return found

    def crop(self, frame: Frame, box: Boxes) -> Image:
        picture = cast("Image", frame)
        return resized(cut_out(picture, box * np.tile(picture.shape[1::-1], 2)), CROP_PX, CROP_PX)

    def aspect(self, frame: Frame) -> float:
        height, width = cast("Image", frame).shape[:2]
        return width / height

    def describe(self, crops: Sequence[Image]) -> Descriptions:
        outputs = [self._run(DESCRIPTOR_FILE, crop) for crop in crops]
        embeddings, pose_logits, heat_logits = map(np.stack, zip(*outputs, strict=True))
        return Descriptions(unit_rows(embeddings), softmax(pose_logits.astype(float), axis=1), _peaks(heat_logits))

    def _run(self, file: str, picture: Image) -> list[NDArray[np.float32]]:
        if not hasattr(self._threads, "compiled"):
            self._threads.compiled = lru_cache(SHAPES_PER_THREAD)(self._compile)
        return self._threads.compiled(file, picture.shape)(picture)

    def _compile(self, file: str, shape: tuple[int, ...]) -> Network:
        graph = self._graph(file)
        graph.reshape([1, *shape])
        request = self._core.compile_model(graph, "CPU", ONE_THREAD).create_infer_request()
        # The bindings deadlock if two threads hand them their very first arrays at the same moment.
        with _FIRST_USE:
            request.infer([np.zeros((1, *shape), np.uint8)], share_inputs=True)
        return lambda picture: [output[0] for output in request.infer([picture[None]], share_inputs=True).to_tuple()]

    def _graph(self, file: str) -> Any:
        try:
            return self._core.read_model((self._weights / file).read_bytes())
        except RuntimeError:
            raise InputError(f"{self._weights / file} is not a network that `crosscam train` wrote.") from None

    def _digest(self, file: str) -> str:
        """Only weights that load get a name, so that no run is ever tied to a broken file."""
        self._graph(file)
        return hashlib.sha256((self._weights / file).read_bytes()).hexdigest()[:10]


def _peaks(heat_logits: NDArray[np.float32]) -> Floats:
    side = heat_logits.shape[-1]
    flat = heat_logits.reshape(*heat_logits.shape[:2], -1)
    rows, columns = np.divmod(flat.argmax(2), side)
    return np.stack([(columns + 0.5) / side, (rows + 0.5) / side, expit(flat.max(2))], axis=2)
