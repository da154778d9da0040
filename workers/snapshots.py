"""A worker's state as bytes. Unlike a pickle, a snapshot from someone else's run can't run code."""

import io
from typing import TypeVar

import msgspec
import numpy as np

State = TypeVar("State")


def snapshot(state: object) -> bytes:
    return msgspec.msgpack.encode(state, enc_hook=_array_to_bytes)


def restore(content: bytes, kind: type[State]) -> State:
    return msgspec.msgpack.decode(content, type=kind, dec_hook=lambda _, array: np.load(io.BytesIO(array)))


def _array_to_bytes(array: np.ndarray) -> bytes:
    content = io.BytesIO()
    np.save(content, array, allow_pickle=False)
    return content.getvalue()
