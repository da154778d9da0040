"""How well a descriptor tells apart the vehicles that were held aside, by looks alone."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.stats import binomtest

from pipeline.adapting.samples import Sample, Vehicle
from topology.arrays import Mask, unit_rows
from workers.engines.engine import Engine

MIN_PAIRS = 30
MAX_CHANCE = 0.1
"""That so many more pairs would be mended than spoilt by a descriptor that is no better."""


@dataclass(frozen=True, slots=True)
class Trial:
    """Each of a pair must pick the other from all those of its camera that were held aside."""

    samples: list[Sample]
    pairs: list[tuple[int, int]]
    across_cameras: bool

    @classmethod
    def of(cls, vehicles: list[Vehicle]) -> "Trial":
        """With too few links, a track's earliest and latest crops stand in for two cameras."""
        across_cameras = sum(len(vehicle) - 1 for vehicle in vehicles) >= MIN_PAIRS
        if not across_cameras:
            vehicles = [_halves(sample) for vehicle in vehicles for sample in vehicle if len(sample.crops) > 1]
        ends = np.cumsum([0, *map(len, vehicles)]).tolist()
        pairs = [pair for first, last in pairwise(ends) for pair in pairwise(range(first, last))]
        return cls([sample for vehicle in vehicles for sample in vehicle], pairs, across_cameras)

    def errors(self, engine: Engine) -> Mask:
        looks = unit_rows(np.array([_looks(engine, sample) for sample in self.samples], np.float32))
        cameras = np.unique([sample.camera for sample in self.samples], return_inverse=True)[1]
        for camera in set(cameras.tolist()):
            looks[cameras == camera] -= looks[cameras == camera].mean(0)
        looks = unit_rows(looks)
        askers, answers = np.array(self.pairs + [pair[::-1] for pair in self.pairs]).T
        rivals = (cameras == cameras[answers, None]) & (np.arange(len(looks)) != askers[:, None])
        return np.where(rivals, looks[askers] @ looks.T, -np.inf).argmax(1) != answers


def is_better(before: Mask, after: Mask) -> bool:
    """A pair's two questions are no independent trials, so they have one vote."""
    gains = (before.astype(int) - after).reshape(2, -1).sum(0)
    mended, spoilt = int((gains > 0).sum()), int((gains < 0).sum())
    return mended > spoilt and binomtest(mended, mended + spoilt, alternative="greater").pvalue <= MAX_CHANCE


def _halves(sample: Sample) -> Vehicle:
    first, *_, last = sorted(sample.crops, key=lambda crop: crop.time_s)
    return [Sample(f"{sample.camera} {half}", sample.trail, [crop]) for half, crop in enumerate((first, last))]


def _looks(engine: Engine, sample: Sample) -> np.ndarray:
    described = engine.describe([crop.picture for crop in sample.crops])
    return np.array([crop.quality for crop in sample.crops]) @ described.embeddings
