"""Moves memory to and from the GPU.

All computing is queued on one stream, the default one, so it needs no other ordering. Copies run on streams of their
own, from and to pinned memory, and overlap it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.dlpack import from_dlpack

from workers.errors import UnavailableError

DEVICE = torch.device("cuda")


@cache
def own_stream(purpose: str) -> torch.cuda.Stream:
    """torch deals streams round from a pool for each priority. Decoders use the other pool, so these are unshared."""
    return torch.cuda.Stream(priority=-1)


@contextmanager
def needing_memory() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise UnavailableError("The GPU is out of memory. Stop other programs on it, or lower --cores.") from None


def upload(array: NDArray[Any]) -> Tensor:
    pinned = torch.empty(array.shape, dtype=getattr(torch, array.dtype.name), pin_memory=True)
    np.copyto(pinned.numpy(), array)
    with torch.cuda.stream(stream := own_stream("uploads")):
        tensor = pinned.to(DEVICE, non_blocking=True)
    return _handed_over(tensor, stream)


def copy_of(borrowed: Any, stream: torch.cuda.Stream) -> Tensor:
    """Of DLPack memory that its owner fills, and will fill again, on that stream."""
    with torch.cuda.stream(stream):
        tensor = from_dlpack(borrowed).clone()
    return _handed_over(tensor, stream)


def _handed_over(tensor: Tensor, stream: torch.cuda.Stream) -> Tensor:
    """Makes it safe to compute with a tensor that another stream is still filling."""
    computing = torch.cuda.default_stream()
    computing.wait_stream(stream)
    tensor.record_stream(computing)
    return tensor


def download(tensor: Tensor) -> Callable[[], NDArray[Any]]:
    """Starts the copy, and returns a function that sleeps until it has arrived. Nothing may write to the tensor."""
    pinned, arrived = torch.empty(tensor.shape, dtype=tensor.dtype, pin_memory=True), torch.cuda.Event(blocking=True)
    stream = own_stream("downloads")
    stream.wait_stream(torch.cuda.default_stream())
    with torch.cuda.stream(stream):
        pinned.copy_(tensor, non_blocking=True)
        arrived.record(stream)
    tensor.record_stream(stream)

    def wait() -> NDArray[Any]:
        arrived.synchronize()
        return pinned.numpy()

    return wait
