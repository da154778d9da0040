"""Films the demo's street through cameras that spoil the picture, and scores whole runs on that footage."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from pipeline.runs.demo import BEGINS
from pipeline.simulator.film import Appearance, Film
from pipeline.store import log
from pipeline.store.folder import reading
from pipeline.store.journeys import journey_rows
from topology.arrays import Floats
from topology.sighting import Sighting
from workers.boxes import Image
from workers.sources.video import open_writer

Spoil = Callable[[Image, float, list[Appearance]], Image]


def record(film: Film, camera: str, duration_s: float, fps: int, spoils: dict[Path, Spoil]) -> Floats:
    """Writes one video in each folder, and returns their truth."""
    name, truth = f"{camera}_{BEGINS:%Y-%m-%d_%H-%M-%S}.mp4", []
    for folder in spoils:
        folder.mkdir(parents=True, exist_ok=True)
    writers = [open_writer(folder / name, fps, film.size) for folder in spoils]
    for time_s in np.arange(0, duration_s, 1 / fps).tolist():
        picture, appearances = film.frame(time_s)
        for writer, spoil in zip(writers, spoils.values(), strict=True):
            writer.write(spoil(picture, time_s, appearances))
        truth += film.truth(BEGINS.timestamp() + time_s, appearances)
    for writer in writers:
        writer.release()
    return np.array(truth)


def read_run(run: Path) -> tuple[list[Sighting], dict[str, str]]:
    """Its sightings in the order of time, and the journey of each."""
    with reading(run) as store:
        sightings = [sighting for page in log.in_time_order(store) for sighting in page]
        return sightings, {row.sighting: row.journey for row in journey_rows(store)}
