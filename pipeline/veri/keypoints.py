"""Wang et al.'s keypoints and orientations for VeRi-776, and Huang et al.'s tables 3 and 5, which score KPC by them."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pipeline.pictures import read_picture
from pipeline.veri.folder import Split, file_name, read_lines
from pipeline.veri.looks import Looks
from topology.arrays import Floats, Mask
from topology.sighting import POSES
from workers.boxes import Image
from workers.engines.described import KEYPOINTS
from workers.errors import InputError

ORIENTATIONS = ("front", "rear", "left", "left front", "left rear", "right", "right front", "right rear")
NUMBERS = re.compile(r"((-?\d{1,6}(\.\d*)? ){40})?[0-7]")
CELLS, RADII = 64, (5, 3)
"""Table 3 counts a keypoint as found within so many cells of a heat map of that side."""


@dataclass(frozen=True, slots=True)
class Marks:
    """One picture's labels."""

    pixels: Floats
    """Rows of x and y. Both are -1 for a hidden keypoint."""
    orientation: int

    @property
    def pose(self) -> int:
        """Front and rear reach 60 degrees to each side (Table 2), so they take in the four oblique orientations."""
        return POSES.index(ORIENTATIONS[self.orientation].split()[-1])

    def keypoints_in(self, picture: Image) -> Floats:
        """Rows of x and y, as fractions of the picture, and whether the keypoint is visible."""
        return np.c_[self.pixels / picture.shape[1::-1], (self.pixels >= 0).all(1)]


@dataclass(frozen=True, slots=True)
class KpcScore:
    """In per cent. A figure is None where nothing could be counted."""

    keypoints: dict[str, float | None]
    precision: dict[str, float | None]
    recall: dict[str, float | None]


def read_marks(path: Path, split: Split) -> dict[int, Marks]:
    """By the row of the split. A line that gives only an orientation has every keypoint hidden."""
    rows, marks = {name: row for row, name in enumerate(split.names)}, {}
    for number, (name, *values) in read_lines(path).items():
        if not NUMBERS.fullmatch(" ".join(values)):
            raise InputError(
                f"{path}, line {number}: give a picture's name first, then x and y of {KEYPOINTS} keypoints or of "
                "none, and its orientation, 0 to 7, last."
            )
        if (row := rows.get(file_name(name))) is not None:
            pixels = np.array(values[:-1] or [-1] * 2 * KEYPOINTS, float).reshape(KEYPOINTS, 2)
            marks[row] = Marks(pixels, int(values[-1]))
    if not marks:
        raise InputError(f"{path} names no picture of {split.folder.name}. Give that split's orientations.")
    return marks


def orientation_shares(marks: dict[int, Marks], pictures: int) -> Floats:
    """Pictures x orientations. A picture without a label has all alike."""
    shares = np.full((pictures, len(ORIENTATIONS)), 1 / len(ORIENTATIONS))
    shares[list(marks)] = np.eye(len(ORIENTATIONS))[[each.orientation for each in marks.values()]]
    return shares


def score_kpc(marks: dict[int, Marks], split: Split, looks: Looks) -> KpcScore | None:
    if looks.poses is None:
        return None
    misses = np.empty(0) if looks.keypoints is None else _misses(marks, split, looks.keypoints)
    true, found = np.array([each.pose for each in marks.values()]), looks.poses[list(marks)].argmax(1)
    return KpcScore(
        {f"r{radius}": _per_cent(misses <= radius) for radius in RADII},
        {pose: _per_cent(true[found == number] == number) for number, pose in enumerate(POSES)},
        {pose: _per_cent(found[true == number] == number) for number, pose in enumerate(POSES)},
    )


def _misses(marks: dict[int, Marks], split: Split, found: Floats) -> Floats:
    """How many cells from its label each visible keypoint was found."""
    true = np.array([each.keypoints_in(read_picture(split.folder / split.names[row])) for row, each in marks.items()])
    return CELLS * np.linalg.norm(found[list(marks), :, :2] - true[..., :2], axis=2)[true[..., 2] > 0]


def _per_cent(right: Mask) -> float | None:
    return round(100 * float(right.mean()), 2) if len(right) else None
