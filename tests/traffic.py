"""Made-up sightings with a known truth. A sighting's id is VEHICLE@CAMERA, and then a stroke for each return."""

import zlib

import msgspec
import numpy as np

from topology.sighting import Sighting

EPOCH_S = 1_772_434_800
DOWN, UP = [(0.5, 0.1), (0.5, 0.9)], [(0.5, 0.9), (0.5, 0.1)]


def corridor(
    seed=0,
    vehicles=120,
    cameras=("a", "b", "c"),
    duration_s=600,
    hop_s=40,
    noise=0.7,
    model="test",
    prefix="",
    from_s=0,
    path=DOWN,
):
    """Every vehicle passes each camera in turn. Sightings come in the order of their ends."""
    rng = np.random.default_rng(seed)
    tints = [np.random.default_rng(zlib.crc32(camera.encode())).normal(0, 0.5, 64) for camera in cameras]
    sightings = []
    for vehicle in range(vehicles):
        end_s, looks = EPOCH_S + from_s + rng.uniform(0, duration_s), rng.normal(size=64)
        for place, (camera, tint) in enumerate(zip(cameras, tints, strict=True)):
            embedding = (looks + tint + rng.normal(0, noise, 64)).astype("<f2").tobytes()
            fields = {"camera": camera, "start": round(end_s - 3, 2), "end": round(end_s, 2), "model": model}
            name = f"{prefix}{vehicle}@{camera}" + "'" * list(cameras[:place]).count(camera)
            sightings.append(Sighting(v=1, id=name, path=path, embedding=embedding, **fields))
            end_s += hop_s * (0.9 + rng.exponential(0.1))
    return in_order(sightings)


def two_way(cameras="abc", **options):
    return in_order(
        corridor(1, cameras=cameras, **options) + corridor(2, cameras=cameras[::-1], prefix="r", path=UP, **options)
    )


def shifted(sighting, ahead_s):
    return msgspec.structs.replace(sighting, start=sighting.start + ahead_s, end=sighting.end + ahead_s)


def with_clock(sightings, camera, ahead_s):
    return in_order(shifted(each, ahead_s) if each.camera == camera else each for each in sightings)


def in_order(sightings):
    return sorted(sightings, key=lambda sighting: (sighting.end, sighting.id))


def vehicle_of(sighting_id):
    return sighting_id.partition("@")[0]


def in_changing_light(sightings, lasting_s, strength, seed=0):
    """The light tints every vehicle at every camera alike, and is another after about so long."""
    rng, lit, last_s = np.random.default_rng(seed), [], 0
    tints, light = rng.normal(0, strength / 2, (4, 64)), np.zeros(4)
    for each in sightings:
        kept, last_s = np.exp((last_s - each.end) / lasting_s), each.end
        light = kept * light + np.sqrt(1 - kept**2) * rng.normal(size=4)
        lit.append(msgspec.structs.replace(each, embedding=(each.looks() + light @ tints).astype("<f2").tobytes()))
    return lit
