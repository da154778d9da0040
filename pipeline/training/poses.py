"""Real vehicles whose pose is known. Renders alone don't teach what a real front or rear looks like."""

import csv
from pathlib import Path

import numpy as np

from pipeline.pictures import read_picture, write_picture
from workers.engines.resizing import cut_out
from workers.errors import InputError

LABELS = Path(__file__).with_name("poses.csv")
"""Model-labelled boxes and poses in the public stills that docs/models.md lists."""


def cut_poses(stills: Path, folder: Path) -> int:
    """Saves each vehicle under folder/USE/POSE, where USE is `train` or `test`. Returns how many there are."""
    with LABELS.open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if (stills / row["picture"]).exists()]
    if not rows:
        raise InputError(
            f"{stills} has none of the pictures that {LABELS} names. Give the folder of the public stills."
        )
    for number, row in enumerate(rows):
        box = np.array([float(row[edge]) for edge in ("left", "top", "right", "bottom")])
        crop = cut_out(read_picture(stills / row["picture"]), box)
        write_picture(folder / row["use"] / row["pose"] / f"{number}.png", crop)
    return len(rows)
