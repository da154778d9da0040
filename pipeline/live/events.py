"""What other programs are told of each new link. docs/kafka.md describes it for them."""

import zlib
from collections.abc import Sequence
from typing import Literal

import msgspec
from msgspec import Struct
from sqlalchemy import Connection

from pipeline.kafka.messages import Message
from pipeline.store.log import rows_by_id
from topology.journey import Link


class Stop(Struct, frozen=True, gc=False):
    sighting: str
    camera: str
    end: float


class JourneyEvent(Struct, frozen=True, gc=False, rename={"source": "from", "target": "to", "vehicle_class": "class"}):
    v: Literal[1]
    journey: str
    step: int
    source: Stop
    target: Stop
    vehicle_class: str | None
    confidence: float


def events_of(store: Connection, links: Sequence[Link]) -> list[JourneyEvent]:
    """A link whose earlier sighting has been erased has none."""
    ids = list({name for link in links for name in (link.previous, link.sighting)})
    stops, classes = {}, {}
    for name, camera, end, vehicle_class in rows_by_id(store, ids, "id", "camera", "end", "vehicle_class"):
        stops[name], classes[name] = Stop(name, camera, end), vehicle_class
    return [
        JourneyEvent(1, link.journey, link.step, source, target, classes[link.sighting], link.confidence)
        for link in links
        if (source := stops.get(link.previous)) and (target := stops.get(link.sighting))
    ]


def event_message(topic: str, partitions: int, event: JourneyEvent) -> Message:
    """One journey's events share a partition, and so keep their order. kafka-python's own hash is slow."""
    key = event.journey.encode()
    return Message(topic, msgspec.json.encode(event), partition=zlib.crc32(key) % partitions, key=key)
