"""Records as Kafka carries them. docs/kafka.md describes them for other programs."""

import zlib
from typing import Any

import msgspec
from msgspec import Struct

from pipeline.live.district import Entry
from pipeline.live.events import JourneyEvent
from pipeline.live.tenures import Owner
from topology.sighting import Heartbeat, Record, Sighting
from workers.camera.status import Status

MAX_BYTES = 900_000
"""Kafka's usual limit is a megabyte."""
_KINDS = {Heartbeat: b"heartbeat", Status: b"status"}
_DECODERS = {
    kind: msgspec.json.Decoder(struct, strict=False).decode
    for struct, kind in {Sighting: b"sighting", **_KINDS}.items()
}


class Letter(Struct, frozen=True, array_like=True, gc=False):
    topic: str
    value: bytes
    headers: list[tuple[str, bytes]] = []
    partition: int | None = None
    key: bytes | None = None
    timestamp_ms: int | None = None


def letter_of(topic: str, district: int, record: Record | Status, owner: Owner | None = None) -> Letter:
    headers = [] if isinstance(record, Sighting) else [("kind", _KINDS[type(record)])]
    if owner:
        headers += [("worker", owner.worker.encode()), ("generation", b"%d" % owner.generation)]
    return Letter(topic, msgspec.json.encode(record), headers, district)


def entry_of(value: bytes | None, header_list: list[tuple[str, bytes | None]]) -> Entry:
    """Raises ValueError, with the reason, if it is malformed."""
    headers = {name: content or b"" for name, content in header_list}
    if not (decode := _DECODERS.get(headers.get("kind", b"sighting"))):
        raise ValueError("the header `kind` must be sighting, heartbeat or status")
    try:
        record = decode(value or b"")
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(str(error)) from None
    if "generation" not in headers:
        return record, None
    if not (
        headers["generation"].isdigit()
        and len(headers["generation"]) < 19
        and 0 < len(headers.get("worker", b"")) < 500
    ):
        raise ValueError("the header `generation` must be a whole number, and needs the header `worker`")
    return record, Owner(headers["worker"].decode(), int(headers["generation"]))


def event_letter(topic: str, partitions: int, event: JourneyEvent) -> Letter:
    """One journey's events share a partition, and so keep their order. kafka-python's own hash is slow."""
    key = event.journey.encode()
    return Letter(topic, msgspec.json.encode(event), partition=zlib.crc32(key) % partitions, key=key)


def dead_letter(topic: str, message: Any, reason: str) -> Letter:
    """It keeps the record's own timestamp, so it is erased when that would have been."""
    source = f"{message.topic}/{message.partition}/{message.offset}"
    headers = [("error", reason[:1000].encode(errors="replace")), ("source", source.encode())]
    return Letter(topic, (message.value or b"")[:MAX_BYTES], headers, timestamp_ms=max(message.timestamp, 0) or None)
