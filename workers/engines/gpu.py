"""The GPU engine. CUDA and TensorRT differ only in the backend that runs the two networks."""

import threading
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Protocol, cast

import numpy as np
import torch
from torch import Tensor

from workers.boxes import CLASSES, Boxes, Detections, Image
from workers.engines import cells, described, pixels, transfers
from workers.engines.batching import Batcher, Launch, Rows
from workers.engines.engine import DETECTOR_BATCH, FEW_CUTOUTS, MANY_CUTOUTS, Cutout, Descriptions, Frame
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
    """Batches are padded to fixed sizes, because another size would get other kernels, which round differently.

    Frames of different cameras share a batch. Cutouts don't: their rounding also depends on their place in it.
    """

    classes = CLASSES

    def __init__(self, backend: Backend, weights: Weights) -> None:
        self.name, self.weights, self._backend = backend.name, weights, backend
        self._preparing = threading.Lock()
        self._crop_px = side = weights.preset.crop_px
        self._few, self._many = (
            self._launcher(backend.descriptor, described.condense, size, side, side)
            for size in (FEW_CUTOUTS, MANY_CUTOUTS)
        )
        self._detectors = lru_cache(SHAPES)(self._detector)

    @transfers.needing_memory()
    def load(self, picture: object) -> Frame:
        return picture if isinstance(picture, Tensor) else transfers.upload(cast("Image", picture))

    @transfers.needing_memory()
    def detect(self, frame: Frame, min_score: float) -> Detections:
        picture = cast("Tensor", frame)
        size = cells.input_size(picture.shape[1], picture.shape[0])
        with self._preparing:
            detector = self._detectors(*size)
        return cells.merge(detector.ask(pixels.resized(picture, *size)), min_score)

    @transfers.needing_memory()
    def crop(self, frame: Frame, boxes: Boxes) -> list[Cutout]:
        return list(map(_GpuCutout, pixels.cut_outs(cast("Tensor", frame), boxes, self._crop_px)))

    @transfers.needing_memory()
    def shrink(self, frame: Frame, width: int, height: int) -> Image:
        return transfers.download(pixels.resized(cast("Tensor", frame), width, height))().copy()

    @transfers.needing_memory()
    def describe(self, cutouts: Sequence[Cutout]) -> Descriptions:
        tensors = [
            each.tensor if isinstance(each, _GpuCutout) else transfers.upload(np.asarray(each)) for each in cutouts
        ]
        lots = [tensors[first : first + MANY_CUTOUTS] for first in range(0, len(tensors), MANY_CUTOUTS)]
        launched = [(self._few if len(lot) <= FEW_CUTOUTS else self._many)(lot) for lot in lots]
        return described.descriptions(np.concatenate([wait() for wait in launched]), self._crop_px)

    def _detector(self, width: int, height: int) -> Batcher[Tensor]:
        launch = self._launcher(self._backend.detector, cells.decode, DETECTOR_BATCH, width, height)
        return Batcher(launch, DETECTOR_BATCH)

    def _launcher(
        self, network: Network, decode: Callable[..., Any], size: int, width: int, height: int
    ) -> Launch[Tensor]:
        pictures = torch.zeros((size, height, width, 3), dtype=torch.uint8, device=transfers.DEVICE)
        run = self._backend.prepare(lambda: decode(torch, *(output.float() for output in network(pictures))))
        queueing = threading.Lock()

        def launch(items: list[Tensor]) -> Callable[[], Rows]:
            with queueing:
                torch.stack(items, out=pictures[: len(items)])
                rows = run()
            return transfers.download(rows[: len(items)])

        return launch
