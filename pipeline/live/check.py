"""`crosscam check`: opens each of a site's cameras and servers, and says what is wrong. It changes none of them."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import cv2
import numpy as np
from kafka import KafkaAdminClient, errors

from pipeline.console import printable, results
from pipeline.kafka.broker import Broker
from pipeline.kafka.topics import check_districts, create_topic, missing_rights, needs, partitions_of, retention_faults
from pipeline.printing.text import counted
from pipeline.site.addresses import address, expanded, is_stream
from pipeline.site.file import Camera, Site
from pipeline.site.recordings import find_recordings
from pipeline.site.services import Kafka
from pipeline.store.database import reach_postgres
from pipeline.store.versions import is_blank
from workers.boxes import Image
from workers.camera.status import still_of
from workers.engines.engine import Engine
from workers.errors import InputError
from workers.sources.stream import read_within_s, shown
from workers.sources.trial import try_camera
from workers.sources.video import Video

AT_ONCE = 8


class Finding(NamedTuple):
    subject: str
    text: str
    is_fault: bool = False
    picture: Image | None = None


def check_site(site: Site, folder: Path, snapshots: Path, engine: Engine) -> int:
    """Returns how many faults it found."""
    faults = 0
    with ThreadPoolExecutor(AT_ONCE) as pool:
        trials = [(f"camera {name}", pool.submit(_camera, name, each, folder)) for name, each in site.cameras.items()]
        trials += [("store", pool.submit(_store, site.store))] if site.store else []
        trials += [("Kafka", pool.submit(_kafka, site, site.kafka, folder))] if site.kafka else []
        while trials:
            subject, trial = trials.pop(0)
            try:
                findings = trial.result()
            except (InputError, OSError) as error:
                findings = [Finding(subject, str(error), is_fault=True)]
            for finding in findings:
                faults += finding.is_fault
                _print(finding, snapshots, engine)
    return faults


def _print(finding: Finding, snapshots: Path, engine: Engine) -> None:
    text = finding.text
    if (picture := finding.picture) is not None:
        still, boxes = still_of(engine, engine.load(picture), picture.shape[1] / picture.shape[0])
        path = snapshots / f"{_file_name(finding.subject.removeprefix('camera '))}.jpg"
        snapshots.mkdir(parents=True, exist_ok=True)
        path.write_bytes(still)
        text += f", with {counted(len(boxes), 'vehicle')} in view. See {path}"
    results.print(printable(f"{'FAULT' if finding.is_fault else 'ok':5} {finding.subject}: {text}"), soft_wrap=True)


def _file_name(camera: str) -> str:
    return "".join(each if each.isalnum() or each in "-_ " else quote(each, safe="") for each in camera)[:200]


def _camera(name: str, camera: Camera, folder: Path) -> list[Finding]:
    if is_stream(camera.source):
        read_within_s(url := address(camera.source))
        if (trial := try_camera(url)).problem:
            raise InputError(f"{shown(url)}: {trial.problem}")
        picture, fps, problems = (
            cv2.imdecode(np.frombuffer(trial.picture, np.uint8), cv2.IMREAD_COLOR),
            trial.claimed_fps,
            [],
        )
    else:
        found = find_recordings(expanded(camera.source), folder)
        (video := Video(found.recordings[0].path)).grab()
        picture, fps, problems = video.capture.retrieve()[1], found.recordings[0].facts.fps, found.problems
    assert picture is not None
    facts = f"{picture.shape[1]} x {picture.shape[0]}, and says {fps:.3g} frames a second"
    subject = f"camera {name}"
    return [
        Finding(subject, facts, picture=picture.view(np.uint8)),
        *(Finding(subject, each, is_fault=True) for each in problems),
    ]


def _store(url: str) -> list[Finding]:
    with closing(reach_postgres(url)) as store, store.reading() as connection:
        if not is_blank(connection):
            return [Finding("store", f"{store.name} holds a run.")]
        if not connection.exec_driver_sql("SELECT has_schema_privilege(current_schema(), 'CREATE')").scalar():
            raise InputError(f"This user may not create tables in {store.name}. Make it the database's owner.")
        return [Finding("store", f"{store.name} is ready for a new run.")]


def _kafka(site: Site, kafka: Kafka, folder: Path) -> list[Finding]:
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
