"""A worker's state as bytes, and when to take it. Unlike a pickle, someone else's snapshot can't run code."""

import io
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import msgspec
import numpy as np

State = TypeVar("State")
FIRST_AFTER_S = 5.0
MAX_SHARE = 0.05
"""Large snapshots come less often, so that they take no more than this share of the time."""


class SnapshotSchedule:
    """The first comes soon, and the pause then doubles up to `every_s` of wall time."""

    def __init__(self, every_s: float) -> None:
        self._every_s, self._pause_s = every_s, min(FIRST_AFTER_S, every_s)
        self._due_at = time.monotonic() + self._pause_s

    @property
    def is_due(self) -> bool:
        return time.monotonic() > self._due_at

    @contextmanager
    def taking(self) -> Iterator[None]:
        began = time.monotonic()
        yield
        self._pause_s = min(2 * self._pause_s, self._every_s)
        self._due_at = began + max(self._pause_s, (time.monotonic() - began) / MAX_SHARE)


def snapshot(state: object) -> bytes:
    return msgspec.msgpack.encode(state, enc_hook=_array_to_bytes)


def restore(content: bytes, kind: type[State]) -> State:
    return msgspec.msgpack.decode(content, type=kind, dec_hook=lambda _, array: np.load(io.BytesIO(array)))


def _array_to_bytes(array: np.ndarray) -> bytes:
    content = io.BytesIO()
    np.save(content, array, allow_pickle=False)
    return content.getvalue()
