"""Scores sightings and journeys against what the simulator filmed."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from topology.arrays import Floats
from topology.sighting import Sighting
from workers.boxes import areas, centres, sizes
from workers.camera.passes import trail_of
from workers.camera.trail import boxes_at

# A pass must be found if the vehicle is half visible and fills this share of the frame, for this long, and moves
# its own length meanwhile. Any other pass counts only if it was found.
CLEAR_AREA, CLEAR_S = 0.04**2, 1.0
SAME_BOX_OVERLAP = 0.5
Vehicle = TypeVar("Vehicle", int, str)


@dataclass(frozen=True, slots=True)
class Score:
    passes: int
    sightings: int
    idf1: float
    """Over passes: the share that agree under the best pairing of vehicles with journeys. Misses and doubles count."""
    links: int
    right_links: int


def score(truths: dict[str, Floats], sightings: list[Sighting], journey_of: dict[str, str]) -> Score:
    """`truths` has each camera's rows of Unix time, box, vehicle and visible share. Sightings are in order of time."""
    vehicles = [vehicle_in(truths[each.camera], trail_of(each)) for each in sightings]
    found = {
        (journey_of[each.id], each.camera, vehicle)
        for each, vehicle in zip(sightings, vehicles, strict=True)
        if vehicle is not None
    }
    passes = {(camera, vehicle) for camera, truth in truths.items() for vehicle in clear_passes(truth)}
    passes |= {(camera, vehicle) for _, camera, vehicle in found}
    agreed = best_pairing(Counter((journey, vehicle) for journey, _, vehicle in found))
    links = [
        vehicles[later] is not None and vehicles[earlier] == vehicles[later]
        for earlier, later in links_of([journey_of[each.id] for each in sightings])
    ]
    return Score(len(passes), len(sightings), 2 * agreed / max(len(passes) + len(sightings), 1), len(links), sum(links))


def links_of(journeys: Sequence[Hashable]) -> set[tuple[int, int]]:
    """The places of each two sightings that follow one another in a journey."""
    last: dict[Hashable, int] = {}
    links = set()
    for place, journey in enumerate(journeys):
        if journey in last:
            links.add((last[journey], place))
        last[journey] = place
    return links


def clear_passes(truth: Floats, zoom: int = 1) -> list[int]:
    clear = truth[(truth[:, 6] >= 0.5) & (areas(truth[:, 1:5]) * zoom**2 >= CLEAR_AREA)]
    passes = []
    for vehicle in np.unique(clear[:, 5]).astype(int).tolist():
        times_s, boxes = clear[clear[:, 5] == vehicle, 0], clear[clear[:, 5] == vehicle, 1:5]
        if np.ptp(times_s) >= CLEAR_S and (np.ptp(centres(boxes), axis=0) / sizes(boxes).mean(0)).max() >= 1:
            passes.append(vehicle)
    return passes


def vehicle_in(truth: Floats, trail: Floats) -> int | None:
    """The vehicle that the trail was on for the longest."""
    rows = truth[np.searchsorted(truth[:, 0], trail[0, 0]) : np.searchsorted(truth[:, 0], trail[-1, 0], "right")]
    boxes, true_boxes = boxes_at(trail, rows[:, 0]), rows[:, 1:5]
    shared = (np.minimum(boxes, true_boxes)[:, 2:] - np.maximum(boxes, true_boxes)[:, :2]).clip(0).prod(1)
    on = rows[shared >= SAME_BOX_OVERLAP * (areas(boxes) + areas(true_boxes) - shared), 5].astype(int)
    return int(np.bincount(on).argmax()) if len(on) else None


def best_pairing(together: Counter[tuple[str, Vehicle]]) -> int:
    """The largest total of counts in which no journey and no vehicle is used twice."""
    if not together:
        return 0
    rows, columns = (np.unique(side, return_inverse=True)[1] for side in zip(*together, strict=True))
    # Each journey also gets a column of its own, so that it may stay unpaired. Every entry is one more than its count.
    spare, counts = np.arange(rows.max() + 1), np.array(list(together.values()))
    places = (np.r_[rows, spare].astype(np.int32), np.r_[columns, columns.max() + 1 + spare].astype(np.int32))
    table = csr_array((np.r_[counts, 0 * spare] + 1.0, places))
    return int(table[min_weight_full_bipartite_matching(table, maximize=True)].sum()) - len(spare)
