"""`crosscam run` on eight 1080p videos, against decoding alone and against the usual recipe."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import msgspec
import numpy as np

from benchmarks.footage import DURATION_S, FPS, lengthen, make_videos
from benchmarks.measure import CROSSCAM, Measured, measure
from pipeline.evaluation.truth import clear_passes, vehicle_in
from topology.arrays import Floats
from topology.sighting import Sighting
from workers.camera.passes import is_travel, trail_of

REPEATS = 3
SECONDS_PER_DAY = 86_400


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the videos are kept; they are filmed if they aren't there")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--brief", action="store_true", help="one turn of decoding and of `run`, and nothing else")
    parser.add_argument("--cores", type=int, default=2)
    options = parser.parse_args()
    videos = make_videos(options.folder / f"seed{options.seed}", options.seed)
    truths, frames = [np.load(path.with_suffix(".npy")) for path in videos], len(videos) * DURATION_S * FPS
    megabits = sum(path.stat().st_size for path in videos) * 8e-6 / len(videos) / DURATION_S
    in_view = sum((truth[:, 6] >= 0.5).sum() for truth in truths) / frames
    print(f"{frames:,} frames at {megabits:.1f} Mbit/s, with {in_view:.1f} vehicles in view besides parked ones")

    def baseline(name: str) -> Measured:
        return measure(sys.executable, "-m", "benchmarks.baselines", name, options.cores, *videos)

    with tempfile.TemporaryDirectory() as scratch:

        def run(name: str, paths: list[Path]) -> Measured:
            return measure(CROSSCAM, "run", *paths, "--out", Path(scratch, name), "--cores", options.cores)

        # Turn and turn about, so that a busy spell on the machine slows both.
        turns = [(baseline("decoding"), run(f"run{turn}", videos)) for turn in range(1 if options.brief else REPEATS)]
        decoding, ours = (
            sorted(each, key=lambda one: one.seconds)[len(turns) // 2] for each in zip(*turns, strict=True)
        )
        exported = measure(CROSSCAM, "export", Path(scratch, "run0"), "sightings").output
        _print_rate("decoding alone", decoding, frames, decoding)
        _print_rate("crosscam run", ours, frames, decoding)
        print("  each turn:", *(f"{alone.seconds / whole.seconds:.2f}" for alone, whole in turns))
        print("  counts:", count_errors(truths, trails_by_camera(exported, videos)))
        if options.brief:
            return
        recipe = baseline("recipe")
        _print_rate("the usual recipe", recipe, frames, decoding)
        trails = [
            [np.array(trail) for trail in camera if is_travel(np.array(trail))] for camera in json.loads(recipe.output)
        ]
        print("  counts:", count_errors(truths, trails))
        print(f"crosscam run is {recipe.seconds / ours.seconds:.1f} times as fast as the recipe")
        longer = run("longer", [lengthen(path, 10, Path(scratch, "videos")) for path in videos])
        _print_rate("ten times as long", longer, 10 * frames, Measured(10 * decoding.seconds, 0, ""))


def trails_by_camera(exported: str, videos: list[Path]) -> list[list[Floats]]:
    sightings = msgspec.json.Decoder(Sighting).decode_lines(exported)
    midnight = np.array([sightings[0].start // SECONDS_PER_DAY * SECONDS_PER_DAY, 0, 0, 0, 0])
    return [[trail_of(each) - midnight for each in sightings if each.camera == path.stem] for path in videos]


def count_errors(truths: list[Floats], trails: list[list[Floats]], zoom: int = 1) -> str:
    passes = missed = extra = 0
    for truth, found in zip(truths, trails, strict=True):
        vehicles, clear = [vehicle_in(truth, trail) for trail in found], set(clear_passes(truth, zoom))
        passes += len((clear | set(vehicles)) - {None})
        missed += len(clear - set(vehicles))
        extra += len(vehicles) - len(set(vehicles) - {None})
    return f"{sum(map(len, trails))} counted for {passes} passes: {missed} missed, {extra} doubled or false"


def _print_rate(name: str, measured: Measured, frames: int, decoding: Measured) -> None:
    share = decoding.seconds / measured.seconds
    print(
        f"{name}: {frames / measured.seconds:.0f} frames/s, {share:.2f} of decoding, {measured.peak_mb:.0f} MB",
        flush=True,
    )


if __name__ == "__main__":
    main()
