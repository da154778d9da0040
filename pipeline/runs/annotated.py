"""Videos with every stored sighting drawn on them. One journey has one number and one colour on all cameras."""

import re
import threading
import zlib
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from sqlalchemy import Connection

from pipeline.console import progress_bars, say
from pipeline.site.survey import Survey
from pipeline.site.timeline import Timeline
from pipeline.store import log
from pipeline.store.journeys import journey_rows
from pipeline.store.layout import ANNOTATED_FOLDER
from topology.arrays import Floats
from workers.boxes import Image
from workers.camera.passes import trail_of
from workers.camera.trail import boxes_at
from workers.engines.resizing import resized
from workers.sources.stretch import StretchReader
from workers.sources.video import open_writer, probe

WIDTHS_PX = (704, 1280)
"""Smaller videos are enlarged, so that the labels can be read, and larger ones are shrunk."""
COLOURS = (
    (80, 220, 60),
    (255, 170, 40),
    (40, 200, 255),
    (220, 110, 255),
    (255, 240, 80),
    (90, 130, 255),
    (170, 255, 200),
)


@dataclass(frozen=True, slots=True)
class _Mark:
    trail: Floats
    journey: int
    text: str


def annotate(store: Connection, folder: Path, survey: Survey, cores: int) -> None:
    numbers: dict[str, int] = {}
    journey_of = {row.sighting: numbers.setdefault(row.journey, len(numbers) + 1) for row in journey_rows(store)}
    marks: dict[str, list[_Mark]] = {timeline.camera: [] for timeline in survey.timelines}
    for sighting in (each for page in log.in_time_order(store) for each in page):
        journey = journey_of[sighting.id]
        marks[sighting.camera].append(_Mark(trail_of(sighting), journey, f"{journey} {sighting.vehicle_class}"))
    (folder / ANNOTATED_FOLDER).mkdir(exist_ok=True)
    stopping = threading.Event()
    with ThreadPoolExecutor(cores) as pool, progress_bars() as bars:
        bar = bars.add_task("Annotating", total=sum(each.duration_s for each in survey.stretches))
        write = partial(_write, advance=partial(bars.advance, bar), stopping=stopping)
        videos = [
            pool.submit(write, _video_path(folder, each.camera), each, marks[each.camera])
            for each in survey.timelines
            if each.stretches
        ]
        try:
            for video in videos:
                video.result()
        finally:
            stopping.set()
    say(f"Annotated videos are in {folder / ANNOTATED_FOLDER}")


def remove_annotated(folder: Path, cameras: set[str]) -> None:
    for camera in cameras:
        _video_path(folder, camera).unlink(missing_ok=True)


def _video_path(folder: Path, camera: str) -> Path:
    return folder / ANNOTATED_FOLDER / file_name(camera, ".mp4")


def file_name(camera: str, suffix: str) -> str:
    """Safe on every system. A name that had to change gets a checksum, so that no two cameras share one."""
    safe = re.sub(r"[^\w-]", "_", camera)[:60]
    return (safe if safe == camera else f"{safe}-{zlib.crc32(camera.encode()):08x}") + suffix


def _write(
    path: Path, timeline: Timeline, marks: list[_Mark], advance: Callable[[float], None], stopping: threading.Event
) -> None:
    facts = probe(Path(timeline.stretches[0].pieces[0].path))
    width = int(np.clip(facts.width, *WIDTHS_PX)) // 2 * 2
    size = (width, max(2, round(facts.height * width / facts.width / 2) * 2))
    partial_path = path.with_name(f".{path.name}")
    writer = open_writer(partial_path, round(facts.fps, 2), size)
    coming, shown = deque(sorted(marks, key=lambda mark: mark.trail[0, 0])), []
    for stretch in timeline.stretches:
        reader, done_s = StretchReader(stretch), 0.0
        while not stopping.is_set() and (timed := reader.read(0)):
            now_s = round(stretch.start_s + timed.time_s, 3)
            while coming and coming[0].trail[0, 0] <= now_s:
                shown.append(coming.popleft())
            shown = [mark for mark in shown if mark.trail[-1, 0] >= now_s - 0.001]
            picture = resized(timed.picture, *size)
            for mark in shown:
                _draw(picture, mark, now_s)
            writer.write(picture)
            advance(timed.time_s - done_s)
            done_s = timed.time_s
        advance(stretch.duration_s - done_s)
    writer.release()
    if not stopping.is_set():
        partial_path.replace(path)


def _draw(picture: Image, mark: _Mark, now_s: float) -> None:
    scale, colour = np.tile(picture.shape[1::-1], 2), COLOURS[mark.journey % len(COLOURS)]
    past = np.r_[mark.trail[mark.trail[:, 0] < now_s, 1:], boxes_at(mark.trail, np.array([now_s]))] * scale
    left, top, right, bottom = past[-1].round().astype(int).tolist()
    feet = np.c_[(past[:, 0] + past[:, 2]) / 2, past[:, 3]].round().astype(np.int32)
    cv2.polylines(picture, [feet], False, colour, 1, cv2.LINE_AA)
    cv2.rectangle(picture, (left, top), (right, bottom), colour, 2)
    (width, height), _ = cv2.getTextSize(mark.text, cv2.FONT_HERSHEY_SIMPLEX, 0.45, 1)
    top = max(top, height + 4)
    cv2.rectangle(picture, (left - 1, top - height - 4), (left + width + 4, top), colour, cv2.FILLED)
    cv2.putText(picture, mark.text, (left + 2, top - 3), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (0, 0, 0), 1, cv2.LINE_AA)
