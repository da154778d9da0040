"""`crosscam adapt` on the demo's street, filmed by cameras whose colours are all wrong, each in its own way."""

import argparse
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks.measure import CROSSCAM, measure
from benchmarks.street import read_run, record
from pipeline.evaluation.truth import score
from pipeline.simulator import high_street
from pipeline.simulator.film import Film, Town
from pipeline.simulator.viewpoint import Light
from topology.arrays import Floats
from workers.boxes import Image

TAUGHT, TESTED = (21, 480), (22, 240)
"""A seed, and seconds of footage."""
SIZE = (640, 360)
COLOURS = {
    "west-end": [[0.5, 0, 0.5], [0.5, 0.5, 0], [0, 0.5, 0.5]],
    "library": [[0.3, 0.25, 0.2], [0.2, 0.35, 0.2], [0.2, 0.25, 0.3]],
    "market": [[0.3, 0.1, 0], [0, 0.8, 0.1], [0, 0.1, 1.2]],
    "station": [[0.8, 0.5, 0], [0, 0.7, 0.5], [0.5, 0, 0.7]],
}
"""From blue, green and red to the same: a turned hue, a dim grey, sodium light, and a hue turned the other way."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new one, for the videos and the runs")
    parser.add_argument("--cores", type=int, default=2)
    options = parser.parse_args()
    folder, cores = options.folder, ("--cores", options.cores)
    _film(folder / "taught", *TAUGHT)
    measure(CROSSCAM, "run", folder / "taught", "--out", folder / "run", *cores)
    adapting = measure(CROSSCAM, "adapt", folder / "run", *cores)
    print(f"{adapting.output}{adapting.seconds:.0f} s and {adapting.peak_mb:.0f} MB", flush=True)
    truths = _film(folder / "tested", *TESTED)
    for name, weights in (("before", ()), ("after", ("--weights", folder / "run/adapted"))):
        measure(CROSSCAM, "run", folder / "tested", "--out", folder / name, *weights, *cores)
        print(f"On other traffic, {name}: {score(truths, *read_run(folder / name))}", flush=True)


def _film(folder: Path, seed: int, duration_s: int) -> dict[str, Floats]:
    def spoil(camera: str, picture: Image, *_: object) -> Image:
        return cv2.transform(cv2.GaussianBlur(picture, (0, 0), 0.8), np.array(COLOURS[camera]))

    town, truths = Town.build(high_street.STREETS, seed, duration_s, high_street.PER_LANE_HOUR), {}
    for camera, viewpoint in high_street.CAMERAS.items():
        film = Film(town, viewpoint, Light(), SIZE)
        truths[camera] = record(film, camera, duration_s, high_street.FPS, {folder: partial(spoil, camera)})
    return truths


if __name__ == "__main__":
    main()
