"""ONNX files on the CPU. Each call runs on the calling thread alone, so n threads keep exactly n cores busy."""

import threading
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workers.engines.runtime import openvino

ONE_THREAD = {"INFERENCE_NUM_THREADS": 1, "NUM_STREAMS": 1, "ENABLE_CPU_PINNING": False}
SHAPES_PER_THREAD = 12
"""A network is compiled for each size of input. So many are kept."""

_FIRST_USE = threading.Lock()

Outputs = Sequence[NDArray[np.float32]]


def has_bfloat16() -> bool:
    return "BF16" in openvino.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


class Compiled:
    """Uses bfloat16 where the processor has it, unless it must be exact."""

    def __init__(self, path: Path, *, exact: bool = False) -> None:
        self._path, self._core, self._threads = path, openvino.Core(), threading.local()
        self._settings = ONE_THREAD | ({"INFERENCE_PRECISION_HINT": "f32"} if exact else {})

    def graph(self) -> Any:
        return self._core.read_model(self._path)

    def __call__(self, batch: NDArray[Any]) -> Outputs:
        if not hasattr(self._threads, "compile"):
            self._threads.compile = lru_cache(SHAPES_PER_THREAD)(self._compile)
        return self._threads.compile(batch.shape, batch.dtype)(batch)

    def _compile(self, shape: tuple[int, ...], kind: np.dtype[Any]) -> Callable[[NDArray[Any]], Outputs]:
        graph = self.graph()
        graph.reshape(list(shape))
        request = self._core.compile_model(graph, "CPU", self._settings).create_infer_request()
        # The bindings deadlock if two threads hand them their very first arrays at the same moment.
        with _FIRST_USE:
            request.infer([np.zeros(shape, kind)], share_inputs=True)
        return lambda batch: request.infer([batch], share_inputs=True).to_tuple()
