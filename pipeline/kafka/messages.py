"""Records as Kafka carries them. docs/kafka.md describes them for other programs."""

from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from topology.sighting import Heartbeat, Record, Sighting
from workers.camera.status import Status

MAX_BYTES = 1_000_000
"""About Kafka's usual limit, which a compressed record can get round."""
DEAD_LETTER_BYTES = 900_000
MAX_REASON = 1000
"""In characters."""
MAX_WORKER_BYTES, MAX_GENERATION_DIGITS = 500, 18
_KINDS = {Heartbeat: b"heartbeat", Status: b"status"}
_DECODERS = {
    kind: msgspec.json.Decoder(struct, strict=False).decode
    for struct, kind in {Sighting: b"sighting", **_KINDS}.items()
}


class Owner(NamedTuple):
    """The worker that made a record."""

    worker: str
    generation: int
    """Of the workers' group, when it last gave this worker the camera."""


Entry = tuple[Record | Status, Owner | None]


class Message(Struct, frozen=True, array_like=True, gc=False):
    topic: str
    value: bytes
    headers: list[tuple[str, bytes]] = []
    partition: int | None = None
    key: bytes | None = None
    timestamp_ms: int | None = None


def message_of(topic: str, district: int, record: Record | Status, owner: Owner | None = None) -> Message:
    headers = [] if isinstance(record, Sighting) else [("kind", _KINDS[type(record)])]
    if owner:
        headers += [("worker", owner.worker.encode()), ("generation", b"%d" % owner.generation)]
    return Message(topic, msgspec.json.encode(record), headers, district)


def entry_of(value: bytes | None, header_list: list[tuple[str, bytes | None]]) -> Entry:
    """Raises ValueError, with the reason, if it is malformed."""
    if value and len(value) > MAX_BYTES:
        raise ValueError(f"it is longer than {MAX_BYTES:,} bytes")
    headers = {name: content or b"" for name, content in header_list}
    if not (decode := _DECODERS.get(headers.get("kind", b"sighting"))):
        raise ValueError("the header `kind` must be sighting, heartbeat or status")
    try:
        record = decode(value or b"")
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(str(error)) from None
    return record, _owner_of(headers) if "generation" in headers else None


def _owner_of(headers: dict[str, bytes]) -> Owner:
    worker, generation = headers.get("worker", b""), headers["generation"]
    if not generation.isdigit() or len(generation) > MAX_GENERATION_DIGITS:
        raise ValueError("the header `generation` must be a whole number")
    if not 0 < len(worker) <= MAX_WORKER_BYTES:
        raise ValueError(f"the header `generation` needs the header `worker`, of at most {MAX_WORKER_BYTES} bytes")
    return Owner(worker.decode(), int(generation))


def dead_letter(topic: str, message: Any, reason: str) -> Message:
    """It keeps the record's own timestamp, so it is erased when that would have been."""
    source = f"{message.topic}/{message.partition}/{message.offset}"
    headers = [("error", reason[:MAX_REASON].encode(errors="replace")), ("source", source.encode())]
    return Message(
        topic, (message.value or b"")[:DEAD_LETTER_BYTES], headers, timestamp_ms=max(message.timestamp, 0) or None
    )
