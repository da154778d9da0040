"""Free labels from video: frames for the teacher, and tracks whose crops are each one vehicle."""

import zlib
from pathlib import Path

import numpy as np

from pipeline.console import progress_bars
from pipeline.pictures import PICTURE_SUFFIXES, files_under, write_picture
from pipeline.site.folders import VIDEO_SUFFIXES
from workers.boxes import Boxes, areas, centres, sizes
from workers.camera.feed import follow
from workers.camera.passes import Pass, is_a_pass
from workers.engines.cpu import CpuEngine
from workers.engines.weights import Weights
from workers.errors import InputError
from workers.sources.stretch import Stretch, StretchReader

FRAME_EVERY_S = 6.0
MIN_AREA = 0.06**2
"""The share of the frame that a vehicle must reach for its crops to show anything."""
MIN_QUALITY_SHARE = 0.35
"""Of the track's best crop."""


def gather_pictures(sources: list[Path], frames: Path) -> list[Path]:
    """The pictures among the sources, and frames of the videos, which are saved in that folder."""
    pictures = files_under(sources, PICTURE_SUFFIXES)
    for path in files_under(sources, VIDEO_SUFFIXES):
        reader, due_s = StretchReader(Stretch.of_file(path)), 0.0
        while timed := reader.read(due_s):
            pictures.append(frames.absolute() / f"{_name(path)}-{round(timed.time_s * 1000)}.png")
            write_picture(pictures[-1], timed.picture)
            due_s = timed.time_s + FRAME_EVERY_S
    if not pictures:
        raise InputError("Those sources hold no pictures or videos.")
    return pictures


def harvest_tracks(sources: list[Path], weights: Path, folder: Path) -> int:
    """Save crops as `identities.read_identities` reads them. Returns the number of vehicles."""
    engine, kept = CpuEngine(Weights(weights)), 0
    with progress_bars() as bars:
        for path in bars.track(files_under(sources, VIDEO_SUFFIXES), description="Tracking"):
            for _, ended in follow(StretchReader(Stretch.of_file(path)), engine):
                kept += sum(_keep(passed, folder, _name(path)) for passed in ended if is_a_pass(passed.track))
    return kept


def pose_of_travel(boxes: Boxes) -> str:
    """A vehicle that drives down the picture shows its front. Sideways motion says less, as views are oblique."""
    right, down = (centres(boxes[-1]) - centres(boxes[0])) / sizes(boxes).mean(0)
    return "unknown" if abs(down) < 1.5 * abs(right) else "front" if down > 0 else "rear"


def _keep(passed: Pass, folder: Path, video: str) -> bool:
    boxes, best = np.array(passed.track.trail)[:, 1:], max(crop.quality for crop in passed.crops)
    crops = [crop for crop in passed.crops if crop.quality > MIN_QUALITY_SHARE * best]
    if len(crops) < 2 or areas(boxes).max() < MIN_AREA:
        return False
    pose, (born_s, rank) = pose_of_travel(boxes), passed.track.born
    for number, crop in enumerate(crops):
        write_picture(folder / pose / f"{video}-{round(born_s * 1000)}-{rank}_{number}.png", np.asarray(crop.picture))
    return True


def _name(video: Path) -> str:
    return f"{video.stem}-{zlib.crc32(str(video).encode()):08x}"
