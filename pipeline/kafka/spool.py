"""Messages that wait on disk for Kafka, in files that are written whole.

Workers on one machine share a spool, so whichever runs sends what a dead one left. One sent twice is stored once.
"""

import errno
import os
import re
import time
import uuid
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from pipeline import metrics
from pipeline.kafka.messages import Message

WHOLE, PARTIAL = ".messages", ".partial"
NAME = re.compile(r"(?P<written_ns>[0-9]{20})-[0-9a-f]+-(?P<keep_s>[0-9]+)-(?P<count>[0-9]+)")
ABANDONED_S = 600.0
"""A partial file of this age was left by a worker that died."""
CHECKSUM_BYTES = 4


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
                file.write(_checksum(content) + content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(partial.with_suffix(WHOLE))
        finally:
            partial.unlink(missing_ok=True)

    def files(self) -> list[Path]:
        """The oldest first."""
        return sorted(_ours(self._folder.glob(f"*{WHOLE}")))

    def size(self) -> int:
        size = 0
        for path in self.files():
            with suppress(FileNotFoundError):
                size += path.stat().st_size
        return size

    def read(self, path: Path) -> list[Message]:
        """A damaged file is counted as lost. It might name a topic that Kafka would refuse for ever."""
        try:
            stored = path.read_bytes()
        except FileNotFoundError:
            return []
        content = stored[CHECKSUM_BYTES:]
        if content and stored.startswith(_checksum(content)):
            return msgspec.msgpack.decode(content, type=list[Message])
        _lose(path, "spool_damaged")
        return []

    def expire(self) -> None:
        """Other topics' too, which nobody may ever send."""
        for path in _ours(self._folder.parent.glob(f"*/*{WHOLE}")):
            if _age_s(path) > _number(path, "keep_s"):
                _lose(path, "spool_expired")
        for path in _ours(self._folder.parent.glob(f"*/*{PARTIAL}")):
            if _age_s(path) > ABANDONED_S:
                _lose(path, "spool_damaged")


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(CHECKSUM_BYTES)


def _ours(paths: Iterable[Path]) -> list[Path]:
    return [path for path in paths if NAME.fullmatch(path.stem)]


def _number(path: Path, part: str) -> int:
    match = NAME.fullmatch(path.stem)
    assert match
    return int(match[part])


def _age_s(path: Path) -> float:
    return time.time() - _number(path, "written_ns") / 1e9


def _lose(path: Path, reason: str) -> None:
    metrics.records_lost.labels(reason).inc(_number(path, "count"))
    path.unlink(missing_ok=True)
