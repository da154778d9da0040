"""Membership of a consumer group. Kafka says who is alive and when to deal again, and the leader deals."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec
from kafka import KafkaConsumer
from kafka.coordinator.assignors.abstract import AbstractPartitionAssignor
from kafka.protocol.consumer.metadata import ConsumerProtocolAssignment, ConsumerProtocolSubscription

from pipeline.kafka.broker import Broker

SETTINGS = {
    "allow_auto_create_topics": False,
    "auto_offset_reset": "earliest",
    "enable_auto_commit": False,
    "isolation_level": "read_committed",
    "metrics_enabled": False,
    "session_timeout_ms": 10_000,
    "heartbeat_interval_ms": 1000,
    "max_partition_fetch_bytes": 4_000_000,
}
LEAVE_WITHIN_MS = 2000


@dataclass(frozen=True, slots=True, eq=False)
class Assignment:
    """What one rebalance dealt this member."""

    generation: int
    partitions: frozenset[int]


class Member:
    def __init__(self, broker: Broker, group: str, topic: str, weigh: Callable[[], list[int]]) -> None:
        """`weigh` gives each partition's share of the work. The client's own list of them may be empty at first."""
        self._dealer = _Dealer(topic, weigh)
        self.consumer = KafkaConsumer(
            topic, group_id=group, partition_assignment_strategy=[self._dealer], **broker.options, **SETTINGS
        )

    @property
    def assignment(self) -> Assignment | None:
        """The last that it was dealt, which stands while the group rebalances or is out of reach."""
        return self._dealer.assignment

    def close(self) -> None:
        self.consumer.close(autocommit=False, timeout_ms=LEAVE_WITHIN_MS)


def deal(weights: Mapping[int, int], held: Mapping[str, Collection[int]]) -> dict[str, list[int]]:
    """Kafka's own assignors count partitions, but ours differ in their number of cameras, and most may have none.

    Each member keeps what it holds, and work moves only while that narrows the gap between the most and the least.
    """
    shares: dict[str, list[int]] = {member: [] for member in sorted(held)}
    holders = {partition: member for member in shares for partition in held[member]}

    def load(member: str) -> tuple[int, int]:
        return sum(weights[each] for each in shares[member]), len(shares[member])

    for partition in sorted(weights, key=lambda each: (each not in holders, -weights[each], each)):
        shares[holders.get(partition) or min(shares, key=load)].append(partition)
    while True:
        least = min(shares, key=load)
        moves = [
            (load(member)[0], weights[each], each, member)
            for member, share in shares.items()
            for each in share
            if 0 < weights[each] < load(member)[0] - load(least)[0]
        ]
        if not moves:
            break
        *_, partition, member = max(moves)
        shares[member].remove(partition)
        shares[least].append(partition)
    # Partitions with no work yet are spread too, as that is where cameras that are added will fall.
    idle = sorted(each for each in weights if not weights[each])
    busy = {member: [each for each in share if weights[each]] for member, share in shares.items()}
    return {member: share + idle[place :: len(busy)] for place, (member, share) in enumerate(busy.items())}


class _Dealer(AbstractPartitionAssignor):  # type: ignore[misc]
    """kafka-python calls it from its own thread."""

    name = "crosscam"

    def __init__(self, topic: str, weigh: Callable[[], list[int]]) -> None:
        self._topic, self._weigh = topic, weigh
        self.assignment: Assignment | None = None

    def metadata(self, topics: set[str]) -> Any:
        last = self.assignment or Assignment(0, frozenset())
        held = last.generation, sorted(last.partitions)
        return ConsumerProtocolSubscription(0, sorted(topics), msgspec.json.encode(held))

    def assign(self, cluster: Any, members: list[Any]) -> dict[str, Any]:
        claims = {
            str(each.member_id): msgspec.json.decode(each.metadata.user_data, type=tuple[int, list[int]])
            for each in members
        }
        # A member that was cut off may claim what has since gone to another.
        latest = max(generation for generation, _ in claims.values())
        held = {member: share if generation == latest else [] for member, (generation, share) in claims.items()}
        shares = deal(dict(enumerate(self._weigh())), held).items()
        return {member: ConsumerProtocolAssignment(0, [(self._topic, sorted(share))], b"") for member, share in shares}

    def on_assignment(self, assignment: Any, generation: int) -> None:
        self.assignment = Assignment(generation, frozenset(each.partition for each in assignment.partitions()))
