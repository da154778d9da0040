"""A value that is costly to make from the store, and changes slowly."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

from workers.errors import InputError

Value = TypeVar("Value")
LEAST_AGE_S, AGE_OVER_COST = 1.0, 50


class Cached(Generic[Value]):
    """Remaking it takes a fiftieth of the time at most."""

    def __init__(self, make: Callable[[], Value]) -> None:
        self._make, self._making, self._due_s = make, threading.Lock(), -math.inf
        self.last: Value | None = None

    def fresh(self) -> Value:
        """Waits while it is remade, if that is due."""
        with self._making:
            if self.last is None or time.monotonic() > self._due_s:
                began_s = time.thread_time()
                self.last = self._make()
                self._due_s = time.monotonic() + max(LEAST_AGE_S, AGE_OVER_COST * (time.thread_time() - began_s))
            return self.last

    def latest(self) -> Value:
        """Waits only for the first."""
        self.renew()
        return self.fresh() if self.last is None else self.last

    def renew(self) -> None:
        """In a thread, if it is due."""
        if time.monotonic() > self._due_s and not self._making.locked():
            threading.Thread(target=self._try_to_renew, daemon=True).start()

    def _try_to_renew(self) -> None:
        # Every request reads the store too, and will say what is wrong with it.
        with suppress(InputError):
            self.fresh()
