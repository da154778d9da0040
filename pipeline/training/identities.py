"""The descriptor's batches: two crops each of rendered vehicles, labelled vehicles and real tracks."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pipeline.pictures import PICTURE_SUFFIXES, files_under, read_picture
from pipeline.simulator.portrait import portray
from pipeline.simulator.vehicles import Vehicle, population
from pipeline.simulator.viewpoint import Light
from pipeline.training.degrade import FADED_SHARE, degrade, fade, relight
from pipeline.training.scenes import FIRST_TOWN_SEED
from topology.arrays import Floats
from topology.sighting import POSES
from workers.boxes import Boxes, Image, sizes
from workers.engines.described import KEYPOINTS
from workers.engines.resizing import cut_out, resized, whole_pixels
from workers.errors import InputError

POPULATIONS, POPULATION_SIZE = 80, 50
PORTRAIT_PX = 112
MIRRORED_POSES = [0, 1, 3, 2]
MIRRORED_KEYPOINTS = [2, 3, 0, 1, 5, 4, 7, 6, 8, 9, 11, 10, 13, 12, 15, 14, 17, 16, 18, 19]


@dataclass(frozen=True, slots=True)
class Crop:
    picture: Image
    pose: Floats
    """All zero where it isn't known."""
    keypoints: Floats | None = None
    """Rows of x and y, as fractions of the crop, and whether the keypoint is visible."""

    def mirrored(self) -> "Crop":
        keypoints = None if self.keypoints is None else self.keypoints[MIRRORED_KEYPOINTS] * (-1, 1, 1) + (1, 0, 0)
        return Crop(self.picture[:, ::-1], self.pose[MIRRORED_POSES], keypoints)


Identity = list[Crop | Callable[[], Crop]]
"""One vehicle's crops, or what reads each of them."""


class Mix(NamedTuple):
    """Vehicles in a batch: rendered, and from each folder of real crops."""

    rendered: int
    real: int
    repainted_share: float = 0.5
    """Of the real ones."""

    def scaled_to(self, crops: int, folders: int) -> "Mix":
        """With about so many crops in all."""
        scale = crops / 2 / (self.rendered + folders * self.real)
        return self._replace(rendered=math.ceil(self.rendered * scale), real=math.ceil(self.real * scale))


def read_identities(folder: Path) -> list[Identity]:
    """Pictures named VEHICLE_ANYTHING are one vehicle's. One in a folder named for a pose has that pose."""
    crops: dict[str, list[Crop]] = defaultdict(list)
    for path in files_under([folder], PICTURE_SUFFIXES):
        pose = np.array([float(path.parent.name == name) for name in POSES])
        crops[path.stem.rpartition("_")[0] or path.stem].append(Crop(read_picture(path), pose))
    identities: list[Identity] = [list(group) for group in crops.values() if len(group) > 1 or group[0].pose.any()]
    if not identities:
        raise InputError(f"{folder} has no vehicle with two pictures. Name them like car17_a.jpg and car17_b.jpg.")
    return identities


class Identities:
    def __init__(self, real: list[list[Identity]], backdrops: list[Image], mix: Mix, crop_px: int) -> None:
        self._real, self._backdrops, self._mix, self._crop_px = real, backdrops, mix, crop_px
        rng = np.random.default_rng(FIRST_TOWN_SEED)
        self._populations = [population(rng, POPULATION_SIZE) for _ in range(POPULATIONS if mix.rendered else 0)]
        self.vehicle_count = len(self._populations) * POPULATION_SIZE + sum(map(len, real))

    def batch(self, rng: np.random.Generator) -> tuple[list[int], list[Crop]]:
        """Two crops in a row of each vehicle, and for each crop its vehicle's number."""
        numbers, crops = self._rendered_pairs(rng) if self._mix.rendered else ([], [])
        first = len(self._populations) * POPULATION_SIZE
        for identities in self._real:
            for index in rng.permutation(len(identities))[: self._mix.real].tolist():
                numbers.append(first + index)
                crops += self._real_pair(identities[index], rng)
            first += len(identities)
        return np.repeat(numbers, 2).tolist(), crops

    def _rendered_pairs(self, rng: np.random.Generator) -> tuple[list[int], list[Crop]]:
        """They come from one population, so that some look alike."""
        number = int(rng.integers(POPULATIONS))
        chosen = rng.permutation(POPULATION_SIZE)[: self._mix.rendered].tolist()
        crops = [self._rendered(self._populations[number][index], rng) for index in chosen for _ in range(2)]
        return [number * POPULATION_SIZE + index for index in chosen], crops

    def _real_pair(self, identity: Identity, rng: np.random.Generator) -> list[Crop]:
        # Repainting both pictures alike makes a new vehicle of a known one.
        channels = rng.permutation(3).tolist() if rng.random() < self._mix.repainted_share else [0, 1, 2]
        views = (identity[view] for view in rng.choice(len(identity), 2, replace=len(identity) == 1))
        return [self._varied(view if isinstance(view, Crop) else view(), channels, rng) for view in views]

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
        limits = np.array(crop.picture.shape[1::-1])
        low, high = whole_pixels(_jittered(np.r_[0.0, 0, limits], rng), limits)
        picture, keypoints = cut_out(crop.picture, np.r_[low, high])[..., channels], crop.keypoints
        if keypoints is not None:
            keypoints = np.c_[(keypoints[:, :2] * limits - low) / (high - low), keypoints[:, 2]]
        # Red lamps are what tells a rear, so a crop whose red has moved teaches no pose.
        varied = Crop(picture, crop.pose * (channels[2] == 2), keypoints)
        varied = varied.mirrored() if rng.random() < 0.5 else varied
        return replace(varied, picture=self._spoiled(np.ascontiguousarray(varied.picture), rng, rng.uniform(0.35, 1)))

    def _spoiled(self, picture: Image, rng: np.random.Generator, resolution: float) -> Image:
        side = self._crop_px
        picture = resized(picture, side, side)
        if rng.random() < 0.3:
            width, height = rng.integers(10, side // 2, 2)
            left, top = rng.integers(0, (side - width, side - height))
            picture[top : top + height, left : left + width] = self._backdrop(rng, side)[:height, :width]
        picture = fade(relight(picture, rng, 1.0), rng) if rng.random() < FADED_SHARE else relight(picture, rng, 0.55)
        return degrade(picture, rng, resolution)

    def _backdrop(self, rng: np.random.Generator, size: int) -> Image:
        picture = self._backdrops[rng.integers(len(self._backdrops))]
        limits = np.array(picture.shape[1::-1])
        span = limits.min() * rng.uniform(0.1, 0.4)
        corner = rng.uniform(limits * (0, 0.3), limits - span)
        return resized(cut_out(picture, np.r_[corner, corner + span]), size, size)


def _jittered(box: Boxes, rng: np.random.Generator) -> Boxes:
    return box + rng.normal(0, 0.045, 4) * np.tile(sizes(box), 2)
