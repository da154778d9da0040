"""Checks a site's PostgreSQL and Kafka."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from kafka import KafkaAdminClient, errors

from pipeline.kafka.broker import Broker
from pipeline.kafka.topics import check_districts, create_topic, missing_rights, needs, partitions_of, retention_faults
from pipeline.live.check.findings import Finding
from pipeline.printing.text import counted
from pipeline.site.file import Site
from pipeline.site.services import Kafka
from pipeline.store.database import check_encoding, reach_postgres
from pipeline.store.versions import is_blank
from workers.errors import InputError


def check_store(url: str) -> list[Finding]:
    with closing(reach_postgres(url)) as store, store.reading() as connection:
        if not is_blank(connection):
            return [Finding("store", f"{store.name} holds a run.")]
        check_encoding(connection, store.name)
        if not connection.exec_driver_sql("SELECT has_schema_privilege(current_schema(), 'CREATE')").scalar():
            raise InputError(f"This user may not create tables in {store.name}. Make it the database's owner.")
        return [Finding("store", f"{store.name} is ready for a new run.")]


def check_kafka(site: Site, kafka: Kafka, folder: Path) -> list[Finding]:
    broker = Broker.of(kafka, folder)
    with broker.explaining(), closing(KafkaAdminClient(**broker.options)) as admin:
        reached = Finding("Kafka", f"{broker.name} answers, by {broker.options['security_protocol']}.")
        return [reached, *_topics(admin, broker, site), *_groups(admin, broker)]


def _topics(admin: KafkaAdminClient, broker: Broker, site: Site) -> Iterator[Finding]:
    for need in needs(broker, site):
        subject = f"topic {need.name}"
        try:
            if not (partitions := partitions_of(admin, need.name)):
                create_topic(admin, need, only_ask=True)
                yield Finding(subject, "It doesn't exist yet, and will be created.")
                continue
            if need.name == broker.topics.sightings:
                check_districts(broker, site, partitions)
            faults = [
                Finding(subject, text, is_fault=True)
                for text in (*missing_rights(admin, need), *retention_faults(admin, need))
            ]
            yield from faults or [Finding(subject, f"It has {counted(partitions, 'partition')}.")]
        except InputError as error:
            yield Finding(subject, str(error), is_fault=True)


def _groups(admin: KafkaAdminClient, broker: Broker) -> Iterator[Finding]:
    for group in (broker.workers_group, broker.matchers_group):
        try:
            facts = admin.describe_groups([group])[group]
        except errors.GroupAuthorizationFailedError:
            yield Finding(f"group {group}", "This Kafka user may not join it. Ask for the right Read.", is_fault=True)
        except errors.CoordinatorNotAvailableError:
            yield Finding(f"group {group}", "This Kafka has no groups yet.")
        else:
            yield Finding(f"group {group}", f"It has {counted(len(facts['members']), 'member')}.")
