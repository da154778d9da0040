"""Gives each moment of a camera to one worker, so that a cut-off worker and its successor never both count a vehicle.

Time belongs to whichever worker's records for it come first in the log. The later generation also holds a little way
ahead of its records, so that the two can't keep cutting in on one another. It is a pure function of the log.
"""

from dataclasses import dataclass, field

import msgspec

from pipeline.kafka.messages import Owner
from topology.sighting import Heartbeat, Record, Sighting

LEASE_S = 30.0
"""Three heartbeats. It must end, as Kafka counts generations from 1 again in a group that has been empty."""
MAX_TURNS = 16
"""For each camera. Beyond that, the two oldest are merged."""
NOBODY = ""
"""Has a turn that was merged from those of two workers."""


@dataclass(slots=True)
class Turn:
    """A time in which one worker had a camera."""

    worker: str
    generation: int
    from_s: float
    until_s: float


@dataclass(slots=True)
class Ownership:
    cameras: dict[str, list[Turn]] = field(default_factory=dict)
    """In the order of time. Those of two workers never overlap."""

    def admit(self, record: Record, owner: Owner) -> list[Record]:
        """The sighting or nothing; or what parts of the heartbeat are the owner's."""
        turns = self.cameras.setdefault(record.camera, [])
        taken = [
            (each.from_s, each.until_s + LEASE_S * (each.generation > owner.generation))
            for each in turns
            if each.worker != owner.worker
        ]
        if isinstance(record, Sighting):
            if any(record.start <= until_s and from_s <= record.end for from_s, until_s in taken):
                return []
            _extend(turns, owner, record.start, record.end)
            return [record]
        parts = _free_parts(record, taken)
        for part in parts:
            _extend(turns, owner, part.watched_from, part.watched_until)
        return [*parts]


def _free_parts(heartbeat: Heartbeat, taken: list[tuple[float, float]]) -> list[Heartbeat]:
    parts, at_s = [], heartbeat.watched_from
    for from_s, until_s in [*taken, (heartbeat.watched_until, 0.0)]:
        if at_s < (end_s := min(from_s, heartbeat.watched_until)):
            parts.append(msgspec.structs.replace(heartbeat, watched_from=at_s, watched_until=end_s))
        at_s = max(at_s, until_s)
    return parts


def _extend(turns: list[Turn], owner: Owner, from_s: float, until_s: float) -> None:
    joined: list[Turn] = []
    for each in sorted([*turns, Turn(*owner, from_s, until_s)], key=lambda each: (each.from_s, each.until_s)):
        if joined and _continues(joined[-1], each):
            joined[-1] = _merged(joined[-1], each)
        else:
            joined.append(each)
    turns[:] = joined if len(joined) <= MAX_TURNS else [_merged(*joined[:2]), *joined[2:]]


def _continues(first: Turn, second: Turn) -> bool:
    """Between two generations, a gap may have been another worker's, whose records are still to come."""
    reach_s = LEASE_S if first.generation == second.generation else 0
    return first.worker == second.worker and second.from_s <= first.until_s + reach_s


def _merged(first: Turn, second: Turn) -> Turn:
    worker = first.worker if first.worker == second.worker else NOBODY
    return Turn(worker, max(first.generation, second.generation), first.from_s, max(first.until_s, second.until_s))
