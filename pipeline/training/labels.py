"""The teacher's opinions on disk, and the labels that follow from them."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from workers.boxes import CLASSES, Detections, areas, intersections, overlaps

SAME_VEHICLE_OVERLAP = 0.55
SURE_SCORE = 0.7
"""From here up a box is a vehicle. Below it the student is told nothing about that place."""
DOUBTFUL_SCORE = 0.25


class Opinion(msgspec.Struct, frozen=True):
    """What the teacher saw in one picture, as it is or mirrored. Boxes are in the unmirrored picture."""

    picture: str
    mirrored: bool
    boxes: list[list[float]]
    class_shares: list[list[float]]


@dataclass(frozen=True, slots=True)
class LabelledPicture:
    path: Path
    vehicles: Detections


def read_opinions(folder: Path) -> list[Opinion]:
    decoder = msgspec.json.Decoder(Opinion)
    return [opinion for path in sorted(folder.glob("*.jsonl")) for opinion in decoder.decode_lines(path.read_bytes())]


def read_labels(folder: Path) -> list[LabelledPicture]:
    by_picture = defaultdict(list)
    for opinion in read_opinions(folder):
        by_picture[opinion.picture].append(opinion)
    return [LabelledPicture(Path(path), agree(opinions)) for path, opinions in sorted(by_picture.items())]


def agree(opinions: list[Opinion]) -> Detections:
    """One box per vehicle, whose score is the mean over the opinions of the best that each gave it."""
    boxes = np.array([box for opinion in opinions for box in opinion.boxes]).reshape(-1, 4)
    shares = np.array([row for opinion in opinions for row in opinion.class_shares]).reshape(-1, len(CLASSES))
    author = np.repeat(np.arange(len(opinions)), [len(opinion.boxes) for opinion in opinions])
    scores, alike = shares.sum(1), overlaps(boxes, boxes) >= SAME_VEHICLE_OVERLAP
    free, rows = np.ones(len(boxes), bool), []
    for best in np.argsort(-scores):
        group = free & alike[best]
        if not (free[best] and group.any()):
            continue
        free &= ~group
        score = np.mean([scores[group & (author == index)].max(initial=0) for index in range(len(opinions))])
        box = np.average(boxes[group], axis=0, weights=scores[group] ** 4)
        rows.append([*box, score, *shares[group].sum(0) / shares[group].sum()])
    table = np.array(rows).reshape(-1, 5 + len(CLASSES))
    table = table[table[:, 4] >= DOUBTFUL_SCORE]
    return _doubt_crowds(Detections(table[:, :4], table[:, 4], table[:, 5:]))


def _doubt_crowds(found: Detections) -> Detections:
    """The teacher sometimes draws one box round a whole queue, as its own training labels do."""
    inside = intersections(found.boxes, found.boxes) > 0.9 * areas(found.boxes)
    crowd = (inside & (found.scores >= SURE_SCORE)).sum(1) > 3
    return Detections(found.boxes, np.where(crowd, DOUBTFUL_SCORE, found.scores), found.class_shares)
