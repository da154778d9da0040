"""The descriptor's batches: two crops each of rendered vehicles, labelled vehicles and real tracks."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pipeline.pictures import PICTURE_SUFFIXES, files_under, read_picture
from pipeline.simulator.portrait import portray
from pipeline.simulator.vehicles import Vehicle, population
from pipeline.simulator.viewpoint import Light
from pipeline.training.degrade import degrade, relight
from pipeline.training.scenes import FIRST_TOWN_SEED
from topology.arrays import Floats
from topology.sighting import POSES
from workers.boxes import Boxes, Image, sizes
from workers.engines.described import KEYPOINTS
from workers.engines.resizing import cut_out, resized
from workers.errors import InputError

POPULATIONS, POPULATION_SIZE = 80, 50
PORTRAIT_PX = 112


@dataclass(frozen=True, slots=True)
class Crop:
    picture: Image
    pose: Floats
    """All zero where it isn't known."""
    keypoints: Floats | None = None
    """Rows of x and y, as fractions of the crop, and whether the keypoint is visible."""


class Mix(NamedTuple):
    """Vehicles in a batch: rendered, and from each folder of real crops."""

    rendered: int
    real: int


def read_identities(folder: Path) -> list[list[Crop]]:
    """Pictures named VEHICLE_ANYTHING are one vehicle's. One in a folder named for a pose has that pose."""
    crops = defaultdict(list)
    for path in files_under([folder], PICTURE_SUFFIXES):
        pose = np.array([float(path.parent.name == name) for name in POSES])
        crops[path.stem.rpartition("_")[0] or path.stem].append(Crop(read_picture(path), pose))
    identities = [group for group in crops.values() if len(group) > 1 or group[0].pose.any()]
    if not identities:
        raise InputError(f"{folder} has no vehicle with two pictures. Name them like car17_a.jpg and car17_b.jpg.")
    return identities


class Identities:
    def __init__(self, real: list[list[list[Crop]]], backdrops: list[Image], mix: Mix, crop_px: int) -> None:
        self._real, self._backdrops, self._mix, self._crop_px = real, backdrops, mix, crop_px
        rng = np.random.default_rng(FIRST_TOWN_SEED)
        self._populations = [population(rng, POPULATION_SIZE) for _ in range(POPULATIONS)]

    def batch(self, rng: np.random.Generator, times: int = 1) -> list[Crop]:
        """Crops 2n and 2n + 1 are one vehicle. Rendered ones come from one population, so that some look alike."""
        vehicles = self._populations[rng.integers(POPULATIONS)]
        chosen = rng.choice(POPULATION_SIZE, times * self._mix.rendered, replace=False)
        crops = [self._rendered(vehicles[index], rng) for index in chosen for _ in range(2)]
        for identities in self._real:
            for index in rng.permutation(len(identities))[: times * self._mix.real]:
                # Repainting both pictures alike makes a new vehicle of a known one.
                channels = rng.permutation(3) if rng.random() < 0.5 else np.arange(3)
                views = rng.choice(len(identities[index]), 2, replace=len(identities[index]) == 1)
                crops += [self._varied(identities[index][view], channels.tolist(), rng) for view in views]
        return crops

    def _rendered(self, vehicle: Vehicle, rng: np.random.Generator) -> Crop:
        bearing = rng.uniform(0, 2 * np.pi) if rng.random() < 0.6 else rng.normal(rng.choice([0, np.pi]), 0.4)
        elevation = rng.uniform(0.12, 0.7) if rng.random() < 0.9 else rng.uniform(0.7, 1.5)
        distance_m = vehicle.body.length + rng.uniform(5, 35)
        portrait = portray(vehicle, self._backdrop(rng, PORTRAIT_PX), bearing, elevation, distance_m, Light.random(rng))
        box = _jittered(portrait.box, rng).clip(0, PORTRAIT_PX).round()
        keypoints = np.c_[(portrait.keypoints - box[:2]) / sizes(box), portrait.visible]
        picture = self._spoiled(cut_out(portrait.picture, box), rng, rng.uniform(0.25, 0.9))
        return Crop(picture, portrait.pose, keypoints.reshape(KEYPOINTS, 3))

    def _varied(self, crop: Crop, channels: list[int], rng: np.random.Generator) -> Crop:
        height, width = crop.picture.shape[:2]
        picture, pose = (
            cut_out(crop.picture, _jittered(np.array([0.0, 0, width, height]), rng))[..., channels],
            crop.pose,
        )
        # Red lamps are what tells a rear, so a crop whose red has moved teaches no pose.
        pose = pose * (channels[2] == 2)
        if rng.random() < 0.5:
            picture, pose = picture[:, ::-1], pose[[0, 1, 3, 2]]
        return Crop(self._spoiled(np.ascontiguousarray(picture), rng, rng.uniform(0.35, 1)), pose)

    def _spoiled(self, picture: Image, rng: np.random.Generator, resolution: float) -> Image:
        side = self._crop_px
        picture = resized(picture, side, side)
        if rng.random() < 0.3:
            width, height = rng.integers(10, side // 2, 2)
            left, top = rng.integers(0, (side - width, side - height))
            picture[top : top + height, left : left + width] = self._backdrop(rng, side)[:height, :width]
        return degrade(relight(picture, rng, 0.55), rng, resolution)

    def _backdrop(self, rng: np.random.Generator, size: int) -> Image:
        picture = self._backdrops[rng.integers(len(self._backdrops))]
        limits = np.array(picture.shape[1::-1])
        span = limits.min() * rng.uniform(0.1, 0.4)
        corner = rng.uniform(limits * (0, 0.3), limits - span)
        return resized(cut_out(picture, np.r_[corner, corner + span]), size, size)


def _jittered(box: Boxes, rng: np.random.Generator) -> Boxes:
    return box + rng.normal(0, 0.045, 4) * np.tile(sizes(box), 2)
