"""VeRi-776's training split as the descriptor's identities. Its 38,000 pictures are read as they are needed."""

from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np

from pipeline.pictures import read_picture
from pipeline.training.identities import Crop, Identity
from pipeline.veri.folder import read_veri
from pipeline.veri.keypoints import Marks, read_marks
from pipeline.veri.looks import picture_paths
from topology.sighting import POSES
from workers.errors import InputError

KEYPOINT_FILE = "keypoint_train.txt"


def read_veri_identities(folder: Path) -> list[Identity]:
    split = read_veri(folder).train
    if not (folder / KEYPOINT_FILE).exists():
        raise InputError(
            f"{folder} has no {KEYPOINT_FILE}. Copy it there from github.com/Zhongdao/VehicleReIDKeyPointData."
        )
    marks = read_marks(folder / KEYPOINT_FILE, split)
    identities: dict[int, Identity] = defaultdict(list)
    for row, path in enumerate(picture_paths([split])):
        identities[split.vehicles[row]].append(partial(_crop, path, marks.get(row)))
    return list(identities.values())


def _crop(path: Path, marks: Marks | None) -> Crop:
    picture = read_picture(path)
    if marks is None:
        return Crop(picture, np.zeros(len(POSES)))
    keypoints = marks.keypoints_in(picture)
    return Crop(picture, np.eye(len(POSES))[marks.pose], keypoints if keypoints[:, 2].any() else None)
