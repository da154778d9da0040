"""The GPU engine. CUDA and TensorRT differ only in the backend that runs the two networks."""

import threading
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, Protocol, cast

import numpy as np
import torch
from torch import Tensor

from workers.boxes import CLASSES, Boxes, Detections, Image
from workers.engines import cells, described, pixels, transfers
from workers.engines.batching import Batcher, Rows
from workers.engines.engine import DESCRIPTOR_BATCH, DETECTOR_BATCH, Cutout, Descriptions, Frame
from workers.engines.weights import Weights

SHAPES = 16
"""The detector has a batch for each size of input. So many are kept."""

Network = Callable[[Tensor], Sequence[Tensor]]


class Backend(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def detector(self) -> Network: ...

    @property
    def descriptor(self) -> Network: ...

    def prepare(self, work: Callable[[], Tensor]) -> Callable[[], Tensor]:
        """The fastest way to do that same work, on the same memory, again and again. Each result is a new tensor."""


class _GpuCutout:
    """It stays on the GPU unless a thumbnail or a bookmark needs it. A snapshot would take a dataclass apart."""

    __slots__ = ("tensor",)

    def __init__(self, tensor: Tensor) -> None:
        self.tensor = tensor

    def __array__(self, dtype: object = None, copy: object = None) -> Image:
        return transfers.download(self.tensor)().copy()


class GpuEngine:
    """Batches are always padded to one size. Another size would get other kernels, which round differently."""

    classes = CLASSES

    def __init__(self, backend: Backend, weights: Weights) -> None:
        self.name, self.weights, self._backend = backend.name, weights, backend
        self._preparing = threading.Lock()
        self._crop_px = side = weights.preset.crop_px
        self._descriptor = self._batcher(backend.descriptor, described.condense, DESCRIPTOR_BATCH, side, side)
        self._detectors = lru_cache(SHAPES)(partial(self._batcher, backend.detector, cells.decode, DETECTOR_BATCH))

    @transfers.needing_memory()
    def load(self, picture: object) -> Frame:
        return picture if isinstance(picture, Tensor) else transfers.upload(cast("Image", picture))

    @transfers.needing_memory()
    def detect(self, frame: Frame, min_score: float) -> Detections:
        picture = cast("Tensor", frame)
        size = cells.input_size(picture.shape[1], picture.shape[0])
        with self._preparing:
            detector = self._detectors(*size)
        return cells.merge(detector.ask([pixels.resized(picture, *size)])[0], min_score)

    @transfers.needing_memory()
    def crop(self, frame: Frame, boxes: Boxes) -> list[Cutout]:
        return list(map(_GpuCutout, pixels.cut_outs(cast("Tensor", frame), boxes, self._crop_px)))

    @transfers.needing_memory()
    def describe(self, cutouts: Sequence[Cutout]) -> Descriptions:
        tensors = [
            each.tensor if isinstance(each, _GpuCutout) else transfers.upload(np.asarray(each)) for each in cutouts
        ]
        return described.descriptions(self._descriptor.ask(tensors), self._crop_px)

    def _batcher(
        self, network: Network, decode: Callable[..., Any], size: int, width: int, height: int
    ) -> Batcher[Tensor]:
        pictures = torch.zeros((size, height, width, 3), dtype=torch.uint8, device=transfers.DEVICE)
        run = self._backend.prepare(lambda: decode(torch, *(output.float() for output in network(pictures))))

        def launch(items: list[Tensor]) -> Callable[[], Rows]:
            torch.stack(items, out=pictures[: len(items)])
            return transfers.download(run()[: len(items)])

        return Batcher(launch, size)
