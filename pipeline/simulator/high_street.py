"""The site that the demo films: one main street with three signalled junctions, and four cameras along it."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from pipeline.simulator.film import Film, Town
from pipeline.simulator.streets import Streets
from pipeline.simulator.viewpoint import Light, Viewpoint
from topology.arrays import Floats
from workers.boxes import Image
from workers.sources.video import open_writer

STREETS = Streets(columns=3, rows=1)
PER_LANE_HOUR = 420
CAMERAS = {
    "west-end": Viewpoint((-54, -5.5, 11), (-29.5, -1, 0), 54),
    "library": Viewpoint((76, 8, 10), (59, -1, 0), 58),
    "market": Viewpoint((152, -12, 12), (143, 1, 0), 72),
    "station": Viewpoint((270, -3, 11), (249, 0, 0), 50),
}
SIZE, FPS = (960, 540), 10


def set_up(seed: int, duration_s: float) -> dict[str, Film]:
    town = Town.build(STREETS, seed, duration_s, PER_LANE_HOUR)
    return {name: Film(town, viewpoint, Light(), SIZE) for name, viewpoint in CAMERAS.items()}


def captioned(picture: Image, caption: str, time_s: float) -> Image:
    picture[-26:, :300] //= 3
    text = f"SIMULATED   {caption}   {time_s:.1f} s"
    cv2.putText(picture, text, (8, len(picture) - 8), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255,) * 3)
    return picture


def record(film: Film, path: Path, caption: str, span_s: tuple[float, float], on_frame: Callable[[], None]) -> Floats:
    """Write a video. Returns its truth, as `Film.truth` gives it."""
    writer, truth = open_writer(path, FPS, film.size), []
    for frame in range(round(span_s[0] * FPS), round(span_s[1] * FPS)):
        picture, appearances = film.frame(frame / FPS)
        writer.write(captioned(picture, caption, frame / FPS))
        truth += film.truth(frame / FPS, appearances)
        on_frame()
    writer.release()
    return np.array(truth).reshape(-1, 7)
