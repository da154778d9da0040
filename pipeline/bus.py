"""The in-process bus: one ordered, bounded log from the camera worker's threads to one reader."""

import threading
from typing import Generic, TypeVar

Entry = TypeVar("Entry")
CAPACITY = 512


class Bus(Generic[Entry]):
    def __init__(self, capacity: int = CAPACITY) -> None:
        self._capacity = capacity
        self._entries: list[Entry] = []
        self._changed = threading.Condition()
        self._closed = False

    def __len__(self) -> int:
        return len(self._entries)

    def publish(self, entry: Entry) -> None:
        """Waits while the bus is full. Once it is closed, nobody is left to read, so this raises."""
        with self._changed:
            self._changed.wait_for(lambda: len(self._entries) < self._capacity or self._closed)
            if self._closed:
                raise BrokenPipeError("the bus is closed")
            self._entries.append(entry)
            self._changed.notify_all()

    def take(self, wait_s: float) -> list[Entry] | None:
        """All that arrives within that time, or sooner if the bus fills. None once it is closed and empty."""
        with self._changed:
            self._changed.wait_for(lambda: len(self._entries) >= self._capacity or self._closed, wait_s)
            entries, self._entries = self._entries, []
            self._changed.notify_all()
            return None if self._closed and not entries else entries

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
