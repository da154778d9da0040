"""The CPU engine. Each call runs on the calling thread alone, so n threads keep exactly n cores busy."""

import threading
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import cast

import numpy as np
from numpy.typing import NDArray

from workers.boxes import Boxes, Detections, Image
from workers.engines import cells, described
from workers.engines.engine import CROP_PX, Cutout, Descriptions, Frame
from workers.engines.resizing import cut_out, resized
from workers.engines.runtime import openvino
from workers.engines.weights import Weights

ONE_THREAD = {"INFERENCE_NUM_THREADS": 1, "NUM_STREAMS": 1, "ENABLE_CPU_PINNING": False}
SHAPES_PER_THREAD = 12
"""A network is compiled for each size of input. So many are kept."""

_FIRST_USE = threading.Lock()

Network = Callable[[Image], Sequence[NDArray[np.float32]]]


def has_bfloat16() -> bool:
    return "BF16" in openvino.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


class CpuEngine:
    """Uses bfloat16 where the processor has it. A batch would be no faster, so it runs picture by picture."""

    name = "OpenVINO on the CPU"

    def __init__(self, weights: Weights | None = None) -> None:
        self.weights = weights or Weights()
        self._core = openvino.Core()
        self._threads = threading.local()

    def load(self, picture: object) -> Frame:
        return picture

    def detect(self, frame: Frame, min_score: float) -> Detections:
        picture = cast("Image", frame)
        outputs = self._run(self.weights.detector, resized(picture, *cells.input_size(*picture.shape[1::-1])))
        return cells.merge(cells.decode(np, *outputs)[0], min_score)

    def crop(self, frame: Frame, boxes: Boxes) -> list[Image]:
        picture = cast("Image", frame)
        return [resized(cut_out(picture, box), CROP_PX, CROP_PX) for box in boxes * np.tile(picture.shape[1::-1], 2)]

    def describe(self, cutouts: Sequence[Cutout]) -> Descriptions:
        rows = [described.condense(np, *self._run(self.weights.descriptor, np.asarray(each))) for each in cutouts]
        return described.descriptions(np.concatenate(rows))

    def _run(self, path: Path, picture: Image) -> Sequence[NDArray[np.float32]]:
        if not hasattr(self._threads, "compiled"):
            self._threads.compiled = lru_cache(SHAPES_PER_THREAD)(self._compile)
        return self._threads.compiled(path, picture.shape)(picture)

    def _compile(self, path: Path, shape: tuple[int, ...]) -> Network:
        graph = self._core.read_model(path.read_bytes())
        graph.reshape([1, *shape])
        request = self._core.compile_model(graph, "CPU", ONE_THREAD).create_infer_request()
        # The bindings deadlock if two threads hand them their very first arrays at the same moment.
        with _FIRST_USE:
            request.infer([np.zeros((1, *shape), np.uint8)], share_inputs=True)
        return lambda picture: request.infer([picture[None]], share_inputs=True).to_tuple()
