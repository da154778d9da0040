"""Applies changed markings to what is stored, in a thread, as that can take minutes."""

import threading
import time

import structlog

from pipeline.runs.matching import apply_markings
from pipeline.store.database import Store
from workers.errors import InputError

RETRY_S = 15.0
log = structlog.get_logger()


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
            except Exception as error:
                # Most often another command has the run for now, or the store is out of reach.
                log.warning(f"The markings can't be applied yet. {error}", exc_info=not isinstance(error, InputError))
                self._wanted = True
                time.sleep(RETRY_S)

    def _goes_on(self) -> bool:
        with self._changing:
            self.busy, self._wanted = self._wanted, False
            return self.busy
