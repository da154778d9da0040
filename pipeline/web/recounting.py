"""Applies changed markings to what is stored, in a thread, as that can take minutes."""

import threading
import time

from pipeline.runs.matching import apply_markings
from pipeline.store.database import Store
from workers.errors import InputError

RETRY_S = 5.0


class Recounter:
    def __init__(self, store: Store) -> None:
        self._store, self._changing = store, threading.Lock()
        self._wanted = self.busy = False

    def start(self) -> None:
        """If it is at work already, it goes round once more."""
        with self._changing:
            self._wanted = True
            if not self.busy:
                self.busy = True
                threading.Thread(target=self._work, name="recount", daemon=True).start()

    def _work(self) -> None:
        while self._goes_on():
            try:
                apply_markings(self._store)
            except InputError:
                # Another command has the run for now, or the store is out of reach.
                self._wanted = True
                time.sleep(RETRY_S)

    def _goes_on(self) -> bool:
        with self._changing:
            self.busy, self._wanted = self._wanted, False
            return self.busy
