"""Turns the tracks that a frame has ended into sightings, with one call of the descriptor."""

import cv2
import msgspec
import numpy as np

from topology.sighting import Sighting
from workers.camera.passes import Pass, is_a_pass, sighting_of
from workers.engines.engine import Engine


def sightings_of(
    ended: list[Pass], camera: str, origin_s: float, engine: Engine, *, with_samples: bool = False
) -> list[Sighting]:
    if not (passes := [each for each in ended if is_a_pass(each.track)]):
        return []
    described, first, sightings = engine.describe([crop.picture for each in passes for crop in each.crops]), 0, []
    for passed in passes:
        own, first = described[first : first + len(passed.crops)], first + len(passed.crops)
        sighting = sighting_of(passed, own, camera, origin_s, engine)
        sightings.append(msgspec.structs.replace(sighting, samples=_samples(passed)) if with_samples else sighting)
    return sightings


def _samples(passed: Pass) -> list[bytes]:
    return [cv2.imencode(".jpg", np.asarray(crop.picture))[1].tobytes() for crop in passed.crops]
