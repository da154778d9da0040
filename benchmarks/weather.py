"""Whole runs on simulated cameras, vehicles and weather that training never saw. Each weather has the same traffic."""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.measure import CROSSCAM, measure
from benchmarks.speed import count_errors
from benchmarks.street import read_run, record
from pipeline.evaluation.truth import score
from pipeline.simulator import high_street
from pipeline.simulator.film import Appearance, Film, Town
from pipeline.simulator.viewpoint import Light, Viewpoint
from pipeline.simulator.weather import WEATHERS, Weather
from workers.boxes import Image
from workers.camera.passes import trail_of
from workers.engines.weights import SHIPPED_WEIGHTS

SEED, DURATION_S, FPS, SIZE = 31, 240, 8, (640, 360)
CAMERAS = {
    "first": Viewpoint((-20, 7, 9), (-41, 0, 0), 55),
    "second": Viewpoint((30, -8, 11), (50, 1, 0), 60),
    "third": Viewpoint((170, -7, 10), (150, 0, 0), 57),
    "fourth": Viewpoint((226, 6, 12), (246, -1, 0), 62),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the videos are kept; they are filmed if they aren't there")
    parser.add_argument("--weights", type=Path, default=SHIPPED_WEIGHTS)
    parser.add_argument("--cores", type=int, default=2)
    options = parser.parse_args()
    if not (options.folder / "truth.npz").exists():
        _film(options.folder)
    truths = dict(np.load(options.folder / "truth.npz"))
    for weather in WEATHERS:
        with tempfile.TemporaryDirectory() as run:
            settings = ("--out", run, "--weights", options.weights, "--cores", options.cores)
            measure(CROSSCAM, "run", options.folder / weather, *settings)
            sightings, journey_of = read_run(Path(run))
        scored = score(truths, sightings, journey_of)
        trails = [[trail_of(each) for each in sightings if each.camera == camera] for camera in truths]
        print(f"{weather}: IDF1 {100 * scored.idf1:.1f}, {scored.right_links} of {scored.links} links right")
        print(f"  {count_errors(list(truths.values()), trails)}", flush=True)


def _film(folder: Path) -> None:
    town, rng = (
        Town.build(high_street.STREETS, SEED, DURATION_S, high_street.PER_LANE_HOUR),
        np.random.default_rng(SEED),
    )

    def spoil(film: Film, weather: Weather, picture: Image, time_s: float, shown: list[Appearance]) -> Image:
        return weather.over(picture, film.nearness, film.vehicle_lamps(time_s, shown) if weather.lamps_lit else [], rng)

    truths = {}
    for camera, viewpoint in CAMERAS.items():
        film = Film(town, viewpoint, Light.random(rng), SIZE)
        spoils = {folder / name: partial(spoil, film, weather) for name, weather in WEATHERS.items()}
        truths[camera] = record(film, camera, DURATION_S, FPS, spoils)
    np.savez(folder / "truth.npz", **truths)


if __name__ == "__main__":
    main()
