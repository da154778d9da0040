"""The descriptor on rendered vehicles and weather that training never saw, and on a folder of crops sorted by pose."""

import argparse
from pathlib import Path

import numpy as np

from pipeline.cores import claim_cores
from pipeline.pictures import PICTURE_SUFFIXES, files_under, read_picture
from pipeline.simulator.portrait import Portrait, portray
from pipeline.simulator.vehicles import Vehicle, population
from pipeline.simulator.viewpoint import Light
from pipeline.simulator.weather import WEATHERS, Weather, lamps_at
from pipeline.training.degrade import degrade
from topology.sighting import POSES
from workers.boxes import Image, sizes
from workers.engines.engine import WHOLE_FRAME, Engine
from workers.engines.weights import SHIPPED_WEIGHTS, Weights
from workers.rig import Setup, start

SEED, VEHICLES, PORTRAIT_PX, NEAR = 77, 400, 144, 5 / 64


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weights", type=Path, default=SHIPPED_WEIGHTS)
    parser.add_argument("--poses", type=Path, help="with subfolders front, rear, left or right")
    options = parser.parse_args()
    engine = start(Setup(claim_cores(1), Weights(options.weights))).engine
    print(f"{engine.weights.model}, by {engine.name}")
    portraits = portraits_of(np.random.default_rng(SEED), VEHICLES)
    for name, weather in WEATHERS.items():
        print(f"{name}: {on_renders(engine, portraits, weather)}", flush=True)
    for number, pose in enumerate(POSES if options.poses else ()):
        if paths := files_under([options.poses / pose], PICTURE_SUFFIXES):
            poses = engine.describe(
                [engine.crop(engine.load(read_picture(path)), WHOLE_FRAME)[0] for path in paths]
            ).poses
            print(f"{len(paths)} crops of a {pose}: {np.mean(poses.argmax(1) == number):.1%} right")


def portraits_of(rng: np.random.Generator, vehicles: int) -> list[Portrait]:
    """Each vehicle from two bearings at random, in other light."""
    return [_portrait(vehicle, rng) for vehicle in population(rng, vehicles) for _ in range(2)]


def on_renders(engine: Engine, portraits: list[Portrait], weather: Weather) -> str:
    """The pictures are also blurred and compressed."""
    rng = np.random.default_rng(SEED)
    frames = [engine.load(degrade(_in_weather(each, weather, rng), rng, rng.uniform(0.4, 1))) for each in portraits]
    described = engine.describe(
        [engine.crop(frame, each.box[None] / PORTRAIT_PX)[0] for frame, each in zip(frames, portraits, strict=True)]
    )
    truth = np.array([(each.keypoints - each.box[:2]) / sizes(each.box) for each in portraits])
    misses = np.linalg.norm(described.keypoints[..., :2] - truth, axis=2)[
        np.array([each.visible for each in portraits])
    ]
    poses = described.poses.argmax(1) == [each.pose.argmax() for each in portraits]
    found = (described.embeddings[::2] @ described.embeddings[1::2].T).argmax(1) == np.arange(VEHICLES)
    return (
        f"{VEHICLES} rendered vehicles: {np.mean(misses < NEAR):.1%} of visible keypoints within 5 of 64 cells, "
        f"{poses.mean():.1%} of poses right, rank-1 {found.mean():.1%}"
    )


def _in_weather(portrait: Portrait, weather: Weather, rng: np.random.Generator) -> Image:
    nearness = np.full((PORTRAIT_PX, PORTRAIT_PX), 1 / portrait.distance_m, np.float32)
    lamps = lamps_at(portrait.keypoints, portrait.visible, portrait.focal_px / portrait.distance_m)
    return weather.over(portrait.picture, nearness, lamps, rng)


def _portrait(vehicle: Vehicle, rng: np.random.Generator) -> Portrait:
    road = np.full((PORTRAIT_PX, PORTRAIT_PX, 3), rng.integers(70, 150), np.uint8)
    bearing, elevation, distance_m = rng.uniform((0, 0.15, 15), (2 * np.pi, 0.7, 40))
    return portray(vehicle, road, bearing, elevation, distance_m, Light.random(rng))


if __name__ == "__main__":
    main()
