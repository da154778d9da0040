"""The TensorRT backend. It runs plans on memory that torch holds."""

import threading
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from workers.engines import transfers
from workers.engines.plans import Compiler, plans_folder, recipes
from workers.engines.weights import DESCRIPTOR_OUTPUTS, DETECTOR_OUTPUTS, INPUT, Weights
from workers.errors import UnavailableError


class TensorRtBackend:
    def __init__(self, weights: Weights, compiler: Compiler, gpu: str) -> None:
        self.name = f"{compiler.name} on {gpu}"
        # Engines must not outlive their runtime, nor that its logger.
        self._compiler, self._runtime = compiler, compiler.library.Runtime(compiler.logger)
        self.detector, self.descriptor = (
            Plan(compiler.load(recipe, plans_folder(), self._runtime.deserialize_cuda_engine), compiler, outputs)
            for recipe, outputs in zip(recipes(weights), (DETECTOR_OUTPUTS, DESCRIPTOR_OUTPUTS), strict=True)
        )

    def prepare(self, work: Callable[[], Tensor]) -> Callable[[], Tensor]:
        """A plan is one call already. A CUDA graph of it would need a context, and its memory, for each shape."""
        return work


class Plan:
    def __init__(self, engine: Any, compiler: Compiler, outputs: tuple[str, ...]) -> None:
        self._engine, self._outputs, self._logger, self._lock = engine, outputs, compiler.logger, threading.Lock()
        if strategies := getattr(compiler.library, "DynamicShapesKernelSpecializationStrategy", None):
            # TensorRT-RTX would start on a general kernel and swap it later, so that results would depend on timing.
            self._config = engine.create_runtime_config()
            self._config.dynamic_shapes_kernel_specialization_strategy = strategies.EAGER
            self._context = engine.create_execution_context(self._config)
        else:
            self._context = engine.create_execution_context()
        self._must(self._context is not None)

    def __call__(self, pictures: Tensor) -> list[Tensor]:
        # On the default stream TensorRT would wait for the whole GPU.
        context, stream, computing = self._context, transfers.own_stream("tensorrt"), torch.cuda.default_stream()
        with self._lock:
            self._must(context.set_input_shape(INPUT, tuple(pictures.shape)))
            outputs = [
                pictures.new_empty(tuple(context.get_tensor_shape(name)), dtype=torch.half) for name in self._outputs
            ]
            for name, tensor in zip((INPUT, *self._outputs), (pictures, *outputs), strict=True):
                self._must(context.set_tensor_address(name, tensor.data_ptr()))
            stream.wait_stream(computing)
            self._must(context.execute_async_v3(stream.cuda_stream))
            computing.wait_stream(stream)
        return outputs

    def _must(self, succeeded: bool) -> None:
        if not succeeded:
            raise UnavailableError(f"TensorRT failed: {self._logger.last_error} Try --device cuda.")
