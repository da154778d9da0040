"""Crops of a run's sightings, cut from its recordings again, and grouped into vehicles by its confident links."""

import math
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby

import numpy as np
from sqlalchemy import Connection

from pipeline.console import progress_bars
from pipeline.site.slices import cut
from pipeline.store import log
from pipeline.store.journeys import journey_rows
from pipeline.store.stretches import stored_stretches
from pipeline.totals.markings import ignored_areas
from pipeline.totals.passes import is_ignored
from topology.arrays import Floats
from workers.boxes import Detections, Image
from workers.camera.crops import Crop, place_for, qualities
from workers.camera.passes import trail_of
from workers.camera.trail import boxes_at
from workers.engines.resizing import cut_outs, resized
from workers.sources.stretch import Stretch, StretchReader

MIN_CONFIDENCE = 0.9
SPAN_S, MAX_SPANS, MAX_SIGHTINGS = 600.0, 6, 3000
"""Of a long run only the busiest spans are read again, and of a large one only a share of the vehicles is kept."""
LOOK_EVERY_S = 0.4
BACKDROP_SIZE = (640, 360)


@dataclass(slots=True)
class Sample:
    """One sighting."""

    camera: str
    trail: Floats
    crops: list[Crop] = field(default_factory=list)

    @property
    def end_s(self) -> float:
        return float(self.trail[-1, 0])


Vehicle = list[Sample]


def gather(store: Connection, crop_px: int, cores: int) -> tuple[list[Vehicle], list[Image]]:
    """The vehicles, in the order in which they were last seen, and some whole frames."""
    spans = Counter(row.end // SPAN_S for row in journey_rows(store))
    chosen = sorted(span for span, _ in spans.most_common(MAX_SPANS))
    ignored = ignored_areas(store)
    samples = {
        each.id: Sample(each.camera, trail_of(each))
        for page in log.in_time_order(store)
        for each in page
        if each.end // SPAN_S in chosen and not is_ignored(each, ignored)
    }
    vehicles = _vehicles(store, samples)[:: max(1, math.ceil(len(samples) / MAX_SIGHTINGS))]
    parts = [
        part
        for stored in stored_stretches(store)
        for span in chosen
        if (part := cut(stored.stretch, span * SPAN_S, (span + 1) * SPAN_S))
    ]
    wanted = {id(sample) for vehicle in vehicles for sample in vehicle}
    with ThreadPoolExecutor(cores) as pool, progress_bars() as bars:
        cutting = pool.map(partial(_cut_crops, list(samples.values()), wanted, crop_px), parts)
        frames = [frame for some in bars.track(cutting, len(parts), description="Reading") for frame in some]
    vehicles = [[sample for sample in vehicle if sample.crops] for vehicle in vehicles]
    return sorted(filter(None, vehicles), key=lambda vehicle: vehicle[-1].end_s), frames


def _vehicles(store: Connection, samples: dict[str, Sample]) -> list[Vehicle]:
    """A journey is cut at each doubtful link."""
    vehicles: list[Vehicle] = []
    for _, rows in groupby(journey_rows(store), key=lambda row: row.journey):
        for row in rows:
            if (row.confidence or 0) < MIN_CONFIDENCE:
                vehicles.append([])
            vehicles[-1] += [samples[row.sighting]] if row.sighting in samples else []
    return list(filter(None, vehicles))


def _cut_crops(samples: list[Sample], wanted: set[int], crop_px: int, part: Stretch) -> list[Image]:
    """By the camera worker's own rules. A sighting belongs to the part in which it ends. Returns one frame."""
    own = [each for each in samples if each.camera == part.camera and 0 <= each.end_s - part.start_s < part.duration_s]
    frames: list[Image] = []
    reader, due_s = StretchReader(part), 0.0
    while timed := reader.read(due_s):
        due_s, now_s = timed.time_s + LOOK_EVERY_S, part.start_s + timed.time_s
        frames = frames or [resized(timed.picture, *BACKDROP_SIZE)]
        if not (shown := [each for each in own if each.trail[0, 0] <= now_s <= each.end_s]):
            continue
        boxes = np.concatenate([boxes_at(each.trail, np.array([now_s])) for each in shown])
        found = Detections(boxes, np.ones(len(boxes)), np.ones((len(boxes), 1)))
        for sample, box, quality in zip(shown, boxes, qualities(found).tolist(), strict=True):
            if id(sample) in wanted and (index := place_for(sample.crops, now_s, quality)) is not None:
                (picture,) = cut_outs(timed.picture, box[None], crop_px, crop_px)
                sample.crops[index : index + 1] = [Crop(picture, now_s, quality, 1.0)]
    return frames
