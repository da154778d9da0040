"""Made-up sightings with a known truth. A sighting's id is VEHICLE@CAMERA."""

import numpy as np

from topology.sighting import Sighting

EPOCH_S = 1_772_434_800


def corridor(
    seed=0, vehicles=120, cameras=("a", "b", "c"), duration_s=600, hop_s=40, noise=0.7, model="test", prefix=""
):
    """Every vehicle passes each camera in turn. Sightings come in the order of their ends."""
    rng = np.random.default_rng(seed)
    tints = rng.normal(0, 0.5, (len(cameras), 64))
    sightings = []
    for vehicle in range(vehicles):
        end_s, looks = EPOCH_S + rng.uniform(0, duration_s), rng.normal(size=64)
        for camera, tint in zip(cameras, tints, strict=True):
            embedding = (looks + tint + rng.normal(0, noise, 64)).astype("<f2").tobytes()
            fields = {"camera": camera, "start": round(end_s - 3, 2), "end": round(end_s, 2), "model": model}
            path = [(0.5, 0.1), (0.5, 0.9)]
            sightings.append(Sighting(v=1, id=f"{prefix}{vehicle}@{camera}", path=path, embedding=embedding, **fields))
            end_s += hop_s * rng.uniform(0.85, 1.2)
    return in_order(sightings)


def in_order(sightings):
    return sorted(sightings, key=lambda sighting: (sighting.end, sighting.id))


def vehicle_of(sighting_id):
    return sighting_id.partition("@")[0]
