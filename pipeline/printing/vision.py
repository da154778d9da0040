"""The camera side on its own, as `detect`, `embed` and `track` print it."""

import math
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np

from pipeline.console import progress_bars, say
from pipeline.pictures import read_picture
from pipeline.signals import on_stop_signal
from pipeline.site.addresses import address
from pipeline.site.slices import cut
from workers.boxes import sizes
from workers.camera.feed import follow
from workers.camera.schedule import CALM_S, USUAL_S
from workers.camera.trail import boxes_at, extended
from workers.engines.closeups import detect_closely
from workers.engines.engine import WHOLE_FRAME, Engine
from workers.errors import InputError
from workers.rig import Setup, start
from workers.sources.reader import Reader
from workers.sources.stream import BROKE_OFF, TOO_SLOW, StreamReader, shown
from workers.sources.stretch import Stretch, StretchReader


def detection_record(engine: Engine, name: str, min_score: float) -> dict[str, object]:
    picture = read_picture(Path(name))
    found, (height, width) = detect_closely(engine, engine.load(picture), min_score), picture.shape[:2]
    boxes = (found.boxes * [width, height, width, height]).round(1).tolist()
    vehicles = [
        {"box": box, "score": score, "class": engine.classes[column]}
        for box, score, column in zip(boxes, found.scores.round(4).tolist(), found.class_shares.argmax(1), strict=True)
    ]
    return {"image": name, "width": width, "height": height, "vehicles": vehicles}


def description_record(engine: Engine, name: str) -> dict[str, object]:
    picture = read_picture(Path(name))
    described = engine.describe(engine.crop(engine.load(picture), WHOLE_FRAME))
    return {
        "image": name,
        "model": engine.weights.model,
        "embedding": described.embeddings[0].astype(float).round(5).tolist(),
        "pose": described.poses[0].round(4).tolist(),
        "keypoints": (described.keypoints[0] * (*picture.shape[1::-1], 1)).round(2).tolist(),
    }


def mot_lines(source: str, seconds: float | None, setup: Setup) -> Iterator[str]:
    """MOTChallenge text, in the order of frames. The detector keeps `run`'s schedule, and boxes are interpolated."""
    reader, duration_s = _reader(source, seconds)
    say(str(rig := start(setup)))
    frames_s: dict[int, float] = {}
    reader = replace(reader, threads=rig.cores, hardware=rig.hardware, on_notice=say, on_frame=frames_s.__setitem__)
    tracks = []
    # A stream can't be read again, so Ctrl-C ends it early, and what was seen is printed.
    stopping = on_stop_signal(reader.stopping.set) if isinstance(reader, StreamReader) else nullcontext()
    with stopping, progress_bars() as bars:
        bar = bars.add_task("Tracking", total=duration_s)
        for time_s, ended in follow(reader, rig.engine):
            tracks += [each.track for each in ended if each.track.confirmed]
            bars.update(bar, completed=time_s)
    for problem in reader.place.problems:
        say(problem)
    numbers, times_s, tables = np.array(list(frames_s)), np.array(list(frames_s.values())), [np.empty((0, 7))]
    for number, track in enumerate(sorted(tracks, key=lambda track: track.born), 1):
        # On average a vehicle is in view for half an interval before its first detection and after its last.
        after_s = CALM_S if times_s[-1] - track.seen_s < CALM_S else USUAL_S / 2
        trail = extended(np.array(track.trail), USUAL_S / 2, after_s)
        frames = np.arange(*np.searchsorted(times_s, trail[[0, -1], 0]))
        boxes = boxes_at(trail, times_s[frames]).clip(0, 1) * np.tile(reader.size or (1, 1), 2)
        inside = sizes(boxes).min(1) >= 1
        frames, boxes = frames[inside], boxes[inside]
        ones = np.ones(len(frames))
        tables.append(
            np.c_[numbers[frames], number * ones, boxes[:, :2], sizes(boxes), track.score_sum / track.hits * ones]
        )
    table = np.concatenate(tables)
    for row in table[np.argsort(table[:, 0], kind="stable")]:
        yield "{:.0f},{:.0f},{:.1f},{:.1f},{:.1f},{:.1f},{:.3f},-1,-1,-1\n".format(*row.tolist())


def _reader(source: str, seconds: float | None) -> tuple[Reader, float]:
    """With how long it will read for."""
    if "://" not in source:
        stretch = Stretch.of_file(Path(source))
        stretch = cut(stretch, 0, seconds or math.inf) or stretch
        return StretchReader(stretch), stretch.duration_s
    if not seconds:
        raise InputError("A stream has no end. Say with --seconds how long to follow it.")
    url, came = address(source), False

    def on_break(reason: str) -> None:
        nonlocal came
        if not (came := came or reason in (BROKE_OFF, TOO_SLOW)):
            raise InputError(f"{shown(url)}: {reason}")
        say(f"{shown(url)}: {reason} Reconnecting.")

    return StreamReader(url=url, duration_s=seconds, on_break=on_break), seconds
