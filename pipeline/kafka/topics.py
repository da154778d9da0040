"""The four topics: creates those that are missing, and leaves those that exist as they are."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass

from kafka import KafkaAdminClient, errors
from kafka.admin import ConfigResource, ConfigResourceType

from pipeline.kafka.broker import Broker
from pipeline.site.file import Site
from pipeline.units import HOUR_S
from workers.errors import InputError

CAMERA_SLOTS = 64
"""Cameras are spread by name over the partitions of an empty topic, and the workers' group deals those out."""
SEGMENTS = 24
"""Kafka erases a whole segment once its last record is old enough, so a period is cut into this many."""


@dataclass(frozen=True, slots=True)
class Need:
    name: str
    partitions: int
    keep_s: float | None
    """None for a topic that holds nothing."""
    rights: tuple[str, ...]

    @property
    def settings(self) -> dict[str, str]:
        if not self.keep_s:
            return {}
        segment_ms = int(1000 * self.keep_s / SEGMENTS)
        retention_ms = segment_ms * (SEGMENTS - 1)
        return {"cleanup.policy": "delete", "retention.ms": str(retention_ms), "segment.ms": str(segment_ms)}

    def __str__(self) -> str:
        return ", ".join([f"{self.partitions} partitions", *(f"{key}={value}" for key, value in self.settings.items())])


def needs(broker: Broker, site: Site) -> list[Need]:
    topics, retention = broker.topics, site.retention
    return [
        Need(topics.sightings, site.districts, retention.looks_s, ("Read", "Write")),
        Need(topics.dead_letters, 1, retention.looks_s, ("Write",)),
        Need(topics.journeys, site.districts, retention.journeys_s, ("Write",)),
        Need(topics.cameras, CAMERA_SLOTS, None, ("Read",)),
    ]


@dataclass(frozen=True, slots=True)
class Layout:
    """What a site's Kafka turned out to have."""

    cluster: str
    sightings_id: str
    """It changes if the topic is deleted and made again."""
    districts: int
    slots: int
    journey_partitions: int


def prepare_topics(broker: Broker, site: Site) -> Layout:
    with broker.explaining(), closing(KafkaAdminClient(**broker.options)) as admin:
        for need in needs(broker, site):
            if not partitions_of(admin, need.name):
                create_topic(admin, need)
                admin.wait_for_topics([need.name])
        sightings, cameras = broker.topics.sightings, broker.topics.cameras
        layout = Layout(
            cluster=admin.describe_cluster()["cluster_id"],
            sightings_id=f"{sightings} {admin.describe_topics([sightings])[0].get('topic_id')}",
            districts=partitions_of(admin, sightings),
            slots=partitions_of(admin, cameras),
            journey_partitions=partitions_of(admin, broker.topics.journeys),
        )
    check_districts(broker, site, layout.districts)
    return layout


def check_districts(broker: Broker, site: Site, partitions: int) -> None:
    if partitions < site.districts:
        raise InputError(
            f"District {site.districts - 1} needs {site.districts} partitions, and {broker.topics.sightings} has "
            f"{partitions}. Add them with kafka-topics.sh --alter, and restart."
        )


def partitions_of(admin: KafkaAdminClient, topic: str) -> int:
    """0 if it doesn't exist."""
    (facts,) = admin.describe_topics([topic])
    if facts["error_code"] == errors.TopicAuthorizationFailedError.errno:
        raise InputError(f"This Kafka user may not use the topic {topic}. Ask for the rights in docs/kafka.md.")
    return len(facts["partitions"])


def missing_rights(admin: KafkaAdminClient, need: Need) -> Iterator[str]:
    (facts,) = admin.describe_topics([need.name])
    for right in need.rights:
        if right.upper() not in facts["authorized_operations"]:
            yield f"This Kafka user lacks the right {right} on it."


def retention_faults(admin: KafkaAdminClient, need: Need) -> Iterator[str]:
    """How an existing topic would keep records too long, or lose them."""
    if not need.keep_s:
        return
    resource = ConfigResource(ConfigResourceType.TOPIC, need.name)
    found = admin.describe_configs([resource], config_filter="all").get("topic", {}).get(need.name)
    if not found:
        yield "Its retention can't be read without the right DescribeConfigs."
        return
    retention_ms, segment_ms = (int(found[name]["value"]) for name in ("retention.ms", "segment.ms"))
    if "compact" in found["cleanup.policy"]["value"]:
        yield "It is compacted, which would lose records. Set cleanup.policy=delete."
    if retention_ms < 0 or retention_ms + segment_ms > 1000 * need.keep_s:
        yield (
            f"It can keep a record for longer than {need.keep_s / HOUR_S:g} hours. "
            f"Set retention.ms={need.settings['retention.ms']} and segment.ms={need.settings['segment.ms']}."
        )


def create_topic(admin: KafkaAdminClient, need: Need, *, only_ask: bool = False) -> None:
    try:
        # Another process of the site may be starting too.
        with suppress(errors.TopicAlreadyExistsError):
            admin.create_topics(
                {need.name: {"num_partitions": need.partitions, "configs": need.settings}}, validate_only=only_ask
            )
    except (errors.TopicAuthorizationFailedError, errors.ClusterAuthorizationFailedError, errors.PolicyViolationError):
        raise InputError(
            f"The topic {need.name} doesn't exist, and this Kafka user may not create it. Ask for it, with {need}."
        ) from None
