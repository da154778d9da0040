"""Turns the tracks that a frame has ended into sightings, with one call of the descriptor."""

import cv2
import msgspec
import numpy as np

from topology.arrays import Floats
from topology.sighting import Sighting, sighting_id
from workers.boxes import centres, sizes
from workers.camera.crops import Crop
from workers.camera.passes import Pass, driven, is_a_pass
from workers.camera.trail import simplified
from workers.engines.engine import Descriptions, Engine

PATH_TOLERANCE, MAX_PATH_POINTS = 0.1, 32
THUMBNAIL_PX = 48
"""A plate is then at most a dozen pixels wide."""


def sightings_of(
    ended: list[Pass], camera: str, origin_s: float, engine: Engine, *, with_samples: bool = False
) -> list[Sighting]:
    if not (passes := [each for each in ended if is_a_pass(each.track)]):
        return []
    described = engine.describe([crop.picture for each in passes for crop in each.crops])
    first, sightings = 0, []
    for passed in passes:
        sighting = _sighting_of(passed, described[first : first + len(passed.crops)], camera, origin_s, engine)
        sightings.append(msgspec.structs.replace(sighting, samples=_samples(passed)) if with_samples else sighting)
        first += len(passed.crops)
    return sightings


def _sighting_of(passed: Pass, described: Descriptions, camera: str, origin_s: float, engine: Engine) -> Sighting:
    track, qualities = passed.track, np.array([crop.quality for crop in passed.crops])
    trail = simplified(driven(track), PATH_TOLERANCE, MAX_PATH_POINTS)
    embedding = qualities @ described.embeddings
    front, rear, left, right = np.average(described.poses, axis=0, weights=qualities).round(3).tolist()
    start = round(origin_s + track.born[0], 3)
    return Sighting(
        v=1,
        id=sighting_id(camera, start, track.born[1]),
        camera=camera,
        start=start,
        end=round(origin_s + float(trail[-1, 0]), 3),
        path=_pairs(np.c_[centres(trail[:, 1:])[:, 0], trail[:, 4]]),
        path_s=(trail[:, 0] - trail[0, 0]).round(3).tolist(),
        box_sizes=_pairs(sizes(trail[:, 1:])),
        vehicle_class=engine.classes[int(track.class_votes.argmax())],
        pose=(front, rear, left, right),
        model=engine.weights.model,
        embedding=(embedding / np.linalg.norm(embedding)).astype("<f2").tobytes(),
        thumbnail=_thumbnail(passed.crops[int(qualities.argmax())]),
        cut_short=passed.cut_short,
    )


def _pairs(rows: Floats) -> list[tuple[float, float]]:
    return [(x, y) for x, y in rows.round(4).tolist()]


def _thumbnail(crop: Crop) -> bytes:
    width, height = (max(1, round(THUMBNAIL_PX * min(1, share))) for share in (crop.aspect, 1 / crop.aspect))
    small = cv2.resize(np.asarray(crop.picture), (width, height), interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 80, cv2.IMWRITE_JPEG_OPTIMIZE, 1])[1].tobytes()


def _samples(passed: Pass) -> list[bytes]:
    return [cv2.imencode(".jpg", np.asarray(crop.picture))[1].tobytes() for crop in passed.crops]
