"""Checks a site's cameras, and its servers if it has any, and prints what it finds."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import cv2
import numpy as np

from pipeline.console import printable, results
from pipeline.live.check.findings import Finding
from pipeline.printing.text import counted
from pipeline.site.addresses import address, expanded, is_stream
from pipeline.site.file import Camera, Site
from pipeline.site.recordings import find_recordings
from workers.camera.stills import still_of
from workers.engines.engine import Engine
from workers.errors import InputError
from workers.sources.stream import read_within_s, shown
from workers.sources.trial import try_camera
from workers.sources.video import Video

AT_ONCE = 8


def check_site(site: Site, folder: Path, snapshots: Path, engine: Engine) -> int:
    """Returns how many faults it found."""
    faults = 0
    with ThreadPoolExecutor(AT_ONCE) as pool:
        trials = [(f"camera {name}", pool.submit(_camera, name, each, folder)) for name, each in site.cameras.items()]
        if site.store or site.kafka:
            # Their libraries are slow to load, and many sites have neither.
            from pipeline.live.check.servers import check_kafka, check_store

            if site.store:
                trials.append(("store", pool.submit(check_store, site.store)))
            if site.kafka:
                trials.append(("Kafka", pool.submit(check_kafka, site, site.kafka, folder)))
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
        picture = cv2.imdecode(np.frombuffer(trial.picture, np.uint8), cv2.IMREAD_COLOR)
        fps, problems = trial.claimed_fps, []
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
