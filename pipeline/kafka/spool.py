"""Messages that wait on disk for Kafka, in files that are written whole and named by their time, period and count.

Workers on one machine share a spool, so whichever runs sends what a dead one left. One sent twice is stored once.
"""

import errno
import os
import time
import uuid
from contextlib import suppress
from pathlib import Path

import msgspec

from pipeline import metrics
from pipeline.kafka.messages import Message

SUFFIX, PARTIAL = ".messages", ".partial"
NAMES = "[0-9]" * 20 + "-*-[0-9]*-[0-9]*"
ABANDONED_S = 600.0


class Spool:
    def __init__(self, folder: Path, max_bytes: float) -> None:
        """The folders beside it are taken to be the spools of other topics."""
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder, self._max_bytes = folder, max_bytes

    def add(self, messages: list[Message], keep_s: float) -> None:
        """Raises OSError if the spool or its disk is full."""
        content = msgspec.msgpack.encode(messages)
        if self.size() + len(content) > self._max_bytes:
            raise OSError(errno.ENOSPC, "The spool has reached `spool_mb`")
        partial = self._folder / f"{time.time_ns():020}-{uuid.uuid4().hex}-{keep_s:.0f}-{len(messages)}{PARTIAL}"
        try:
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(partial.with_suffix(SUFFIX))
        finally:
            partial.unlink(missing_ok=True)

    def files(self) -> list[Path]:
        """The oldest first."""
        return sorted(self._folder.glob(NAMES + SUFFIX))

    def size(self) -> int:
        size = 0
        for path in self.files():
            with suppress(FileNotFoundError):
                size += path.stat().st_size
        return size

    def read(self, path: Path) -> list[Message]:
        try:
            return msgspec.msgpack.decode(path.read_bytes(), type=list[Message])
        except FileNotFoundError:
            return []
        except msgspec.DecodeError:
            _lose(path, "spool_damaged")
            return []

    def expire(self) -> None:
        """Other topics' too, which nobody may ever send."""
        for path in self._folder.parent.glob(f"*/{NAMES}{SUFFIX}"):
            if _age_s(path) > int(path.stem.split("-")[-2]):
                _lose(path, "spool_expired")
        for path in self._folder.parent.glob(f"*/{NAMES}{PARTIAL}"):
            if _age_s(path) > ABANDONED_S:
                _lose(path, "spool_damaged")


def _age_s(path: Path) -> float:
    return time.time() - int(path.stem.partition("-")[0]) / 1e9


def _lose(path: Path, reason: str) -> None:
    metrics.records_lost.labels(reason).inc(int(path.stem.rpartition("-")[2]))
    path.unlink(missing_ok=True)
