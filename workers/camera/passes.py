"""Which tracks are a vehicle's pass."""

import math
from dataclasses import dataclass

import numpy as np

from topology.arrays import Floats
from topology.sighting import Sighting
from workers.boxes import Boxes, areas, at_border, centres, sizes
from workers.camera.crops import Crop
from workers.camera.tracker import Track
from workers.camera.trail import boxes_at

MIN_AREA, MIN_CUT_AREA = 0.035**2, 0.05**2
"""The share of the frame, or of a close-up, that a vehicle must fill while it moves, if it is whole and if the border
cuts it. Smaller ones come and go, and would count twice."""
MIN_TRAVEL = 0.8
"""In the vehicle's own widths or heights. Being half hidden shifts a parked vehicle's box by less."""
MIN_GROWTH = 2.5
"""In both width and height. Being hidden cuts only one of them by so much."""


@dataclass(frozen=True, slots=True)
class Pass:
    track: Track
    crops: list[Crop]
    cut_short: bool
    """The footage ended with the vehicle in view."""


def is_a_pass(track: Track) -> bool:
    """Flickers, specks and parked vehicles are not."""
    return track.confirmed and is_travel(driven(track), track.zoom)


def is_travel(trail: Floats, zoom: int = 1) -> bool:
    boxes = trail[areas(trail[:, 1:]) * zoom**2 >= np.where(at_border(trail[:, 1:]), MIN_CUT_AREA, MIN_AREA), 1:]
    return len(boxes) > 1 and (_travel(centres(boxes), boxes) >= MIN_TRAVEL or _drives_at_the_camera(boxes))


def _drives_at_the_camera(boxes: Boxes) -> bool:
    """Or straight away from it. From a low camera, its centre then hardly moves."""
    grows = (sizes(boxes).max(0) >= MIN_GROWTH * sizes(boxes).min(0)).all()
    return bool(grows and _travel(np.c_[centres(boxes)[:, 0], boxes[:, 3]], boxes) >= MIN_TRAVEL)


def _travel(points: Floats, boxes: Boxes) -> float:
    return math.hypot(*np.ptp(points, axis=0) / np.median(sizes(boxes), axis=0))


def trail_of(sighting: Sighting) -> Floats:
    """The trail, in Unix time, of a sighting that a camera worker made."""
    feet, extents = np.array(sighting.path), np.array(sighting.box_sizes)
    return np.c_[sighting.start + np.array(sighting.path_s), feet - extents * (0.5, 1), feet + extents * (0.5, 0)]


def driven(track: Track) -> Floats:
    """The trail, up to the moment when the vehicle parked, if it did."""
    trail, stopped_s = np.array(track.trail), np.array([track.standing_since_s])
    return (
        np.r_[trail[trail[:, 0] < stopped_s], np.c_[stopped_s, boxes_at(trail, stopped_s)]] if track.parked else trail
    )
