"""Cuts real clips into two separate views, runs on those as two cameras, and compares with tracks in the whole frame.

The whole frame's tracks are crosscam's own, so the truth is model-labelled. They also test the pose: a vehicle that
drives down the picture shows its front.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from benchmarks.measure import CROSSCAM, measure
from benchmarks.street import read_run
from pipeline.evaluation.truth import links_of, vehicle_in
from pipeline.site.stamps import stamp_in_name
from pipeline.training.footage import pose_of_travel
from topology.arrays import Floats
from topology.sighting import POSES, Sighting
from workers.boxes import Boxes
from workers.camera.passes import trail_of
from workers.camera.trail import boxes_at
from workers.engines.resizing import cut_out
from workers.engines.weights import SHIPPED_WEIGHTS

GAP = 0.04
"""The share of the frame between the two views, which neither sees."""
TRUTH_EVERY_S = 0.1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "clips", type=Path, nargs="+", help="of one camera; if several, with their times in their names"
    )
    parser.add_argument("--weights", type=Path, default=SHIPPED_WEIGHTS)
    parser.add_argument("--cores", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:

        def run(name: str, views: dict[str, Boxes]) -> tuple[list[Sighting], dict[str, str]]:
            for view, window in views.items():
                for clip in options.clips:
                    _write_view(clip, window, Path(scratch, name, view))
            settings = ("--weights", options.weights, "--cores", options.cores)
            measure(CROSSCAM, "run", Path(scratch, name), "--out", Path(scratch, f"{name}-run"), *settings)
            return read_run(Path(scratch, f"{name}-run"))

        whole, _ = run("whole", {"whole": np.array([0.0, 0, 1, 1])})
        views = _two_views(whole)
        _print_links(_truth(whole), views, *run("split", views))
    _print_poses(whole)


def _two_views(whole: list[Sighting]) -> dict[str, Boxes]:
    """On each side of the line, level or upright, that the most vehicles cross with room to spare."""

    def crossings(axis: int, at: float) -> int:
        places = [np.array(each.path)[:, axis] for each in whole]
        return sum(each.min() < at - 2 * GAP and at + 4 * GAP < each.max() for each in places)

    axis, at = max(((axis, at / 20) for axis in (0, 1) for at in range(6, 15)), key=lambda line: crossings(*line))
    first, second = np.array([0.0, 0, 1, 1]), np.array([0.0, 0, 1, 1])
    first[axis + 2], second[axis] = at - GAP / 2, at + GAP / 2
    return {"first": first, "second": second}


def _write_view(clip: Path, window: Boxes, folder: Path) -> None:
    source, pictures = cv2.VideoCapture(str(clip)), []
    while (picture := source.read()[1]) is not None:
        pictures.append(cut_out(picture, (window * np.tile(picture.shape[1::-1], 2) / 2).round() * 2))
    folder.mkdir(parents=True, exist_ok=True)
    name = clip.stem if stamp_in_name(clip.stem) else "2026-03-02_07-00-00"
    codec, fps = cv2.VideoWriter.fourcc(*"MJPG"), source.get(cv2.CAP_PROP_FPS)
    writer = cv2.VideoWriter(str(folder / f"{name}.avi"), cv2.CAP_OPENCV_MJPEG, codec, fps, pictures[0].shape[1::-1])
    for picture in pictures:
        writer.write(np.ascontiguousarray(picture))
    writer.release()


def _truth(whole: list[Sighting]) -> Floats:
    """Rows of time, box and vehicle."""
    rows = []
    for number, sighting in enumerate(whole):
        times_s = np.arange(sighting.start, sighting.end, TRUTH_EVERY_S)
        rows += [[at, *box, number] for at, box in zip(times_s, boxes_at(trail_of(sighting), times_s), strict=True)]
    return np.array(sorted(rows))


def _print_links(truth: Floats, views: dict[str, Boxes], sightings: list[Sighting], journey_of: dict[str, str]) -> None:
    vehicles = []
    for sighting in sightings:
        trail, (corner, far_corner) = trail_of(sighting), views[sighting.camera].reshape(2, 2)
        trail[:, 1:] = np.tile(corner, 2) + trail[:, 1:] * np.tile(far_corner - corner, 2)
        vehicles.append(vehicle_in(truth, trail))
    first, second = (
        {vehicle: each.looks() for vehicle, each in zip(vehicles, sightings, strict=True) if each.camera == view}
        for view in views
    )
    in_both = first.keys() & second.keys() - {None}
    found = sum(max(second, key=lambda other: first[each] @ second[other]) == each for each in in_both)
    print(f"{len(in_both)} vehicles were sighted in both views. Looks alone pick {found} of them among {len(second)}.")
    links = [(vehicles[one], vehicles[other]) for one, other in links_of([journey_of[each.id] for each in sightings])]
    judged = [link for link in links if None not in link]
    print(
        f"Of {len(links)} links, "
        f"{sum(one == other for one, other in judged)} agree with the whole frame, "
        f"{sum(one != other for one, other in judged)} don't, and {len(links) - len(judged)} have an end that it lacks."
    )


def _print_poses(whole: list[Sighting]) -> None:
    called = Counter((pose_of_travel(trail_of(each)[:, 1:]), POSES[np.argmax(each.pose)]) for each in whole)
    for pose in ("front", "rear"):
        print(f"{pose}: {called[pose, pose]} of {sum(called[pose, other] for other in POSES)} tracks are called so")


if __name__ == "__main__":
    main()
