"""Journeys in the AI City Challenge's format for multi-camera tracking: a box for every vehicle in every frame."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import numpy as np
from sqlalchemy import Connection

from pipeline.store.journeys import journey_rows
from pipeline.store.log import decode_sighting
from pipeline.store.selections import Selection
from pipeline.store.stretches import stored_stretches
from topology.sighting import Sighting
from workers.camera.passes import trail_of
from workers.camera.trail import boxes_at
from workers.errors import InputError
from workers.sources.stretch import Stretch
from workers.sources.video import VideoFacts, probe


@dataclass(frozen=True, slots=True)
class _Footage:
    number: int
    first_frame_s: float
    facts: VideoFacts


def ai_city_tracks(store: Connection, wanted: Selection) -> Iterator[str]:
    """Lines of: camera, journey, frame, left, top, width, height, -1, -1."""
    footage = _footage([each.stretch for each in stored_stretches(store)])
    journeys = groupby(journey_rows(store, wanted, records=True), attrgetter("journey"))
    for number, (_, rows) in enumerate(journeys, 1):
        yield "".join(line for row in rows for line in _lines(decode_sighting(row.record), number, footage[row.camera]))


def camera_numbers(names: list[str]) -> dict[str, int]:
    """The number in each one's name, as in c041, if that tells them all apart. Otherwise from 1, by name."""
    found = [re.findall("[0-9]{1,9}", name) for name in names]
    numbers = [int(each[-1]) for each in found if each]
    return dict(zip(names, numbers if len(set(numbers)) == len(names) else range(1, len(names) + 1), strict=True))


def _footage(stretches: list[Stretch]) -> dict[str, _Footage]:
    if not stretches:
        raise InputError("AI City's format needs frames and pixels, which only a run on recordings has. Export CSV.")
    firsts = {each.camera: each for each in sorted(stretches, key=attrgetter("start_s"), reverse=True)}
    return {
        camera: _Footage(number, firsts[camera].start_s + piece.offset_s, probe(Path(piece.path)))
        for camera, number in camera_numbers(sorted(firsts)).items()
        for piece in firsts[camera].pieces[:1]
    }


def _lines(sighting: Sighting, journey: int, footage: _Footage) -> Iterator[str]:
    facts = footage.facts
    first, last = ((at_s - footage.first_frame_s) * facts.fps for at_s in (sighting.start, sighting.end))
    frames = np.arange(math.ceil(first - 0.1), math.floor(last + 0.1) + 1)
    boxes = boxes_at(trail_of(sighting), footage.first_frame_s + frames / facts.fps).clip(0, 1)
    pixels = (boxes * np.tile([facts.width, facts.height], 2)).round().astype(int).tolist()
    for frame, (left, top, right, bottom) in zip(frames.tolist(), pixels, strict=True):
        yield f"{footage.number} {journey} {frame + 1} {left} {top} {right - left} {bottom - top} -1 -1\n"
