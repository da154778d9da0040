"""Gathers what several threads ask of a network into batches."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

DEADLINE_S = 0.02
"""No picture waits longer than this for company."""
PRESENT_S = 1.0
"""A thread that asked this recently is expected to ask again."""

Item = TypeVar("Item")
Rows = NDArray[np.float32]
Launch = Callable[[list[Item]], Callable[[], Rows]]
"""Starts a batch and returns at once, with a function that waits for its rows."""


@dataclass(slots=True)
class _Batch(Generic[Item]):
    items: list[Item] = field(default_factory=list)
    launched: Future[Callable[[], Rows]] = field(default_factory=Future)


class Batcher(Generic[Item]):
    """A batch leaves when it is full, when half of the threads wait for it, or at its deadline.

    So a lone thread never waits, and of many, half decode while the others' batch runs. It has no thread of its own.
    """

    def __init__(self, launch: Launch[Item], size: int, deadline_s: float = DEADLINE_S) -> None:
        self._launch, self._size, self._deadline_s = launch, size, deadline_s
        self._open: _Batch[Item] = _Batch()
        self._changed = threading.Condition()
        self._heard_at: dict[int, float] = {}

    def ask(self, item: Item) -> Rows:
        """That item's own row of the result."""
        with self._changed:
            batch, place = self._open, len(self._open.items)
            batch.items.append(item)
            if len(batch.items) < min(self._size, self._threads_present() / 2):
                self._changed.wait_for(batch.launched.done, self._deadline_s)
            if not batch.launched.done():
                self._send()
        return batch.launched.result()()[place]

    def _threads_present(self) -> int:
        now = self._heard_at[threading.get_ident()] = time.monotonic()
        self._heard_at = {thread: at for thread, at in self._heard_at.items() if now - at < PRESENT_S}
        return len(self._heard_at)

    def _send(self) -> None:
        batch, self._open = self._open, _Batch()
        try:
            batch.launched.set_result(self._launch(batch.items))
        except Exception as error:
            batch.launched.set_exception(error)
        self._changed.notify_all()
