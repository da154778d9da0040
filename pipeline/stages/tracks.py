"""`crosscam track`: MOTChallenge text. The detector keeps `run`'s schedule, and boxes are interpolated."""

import math
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from pipeline.console import progress_bars, say
from pipeline.signals import on_stop_signal
from pipeline.site.addresses import address
from pipeline.site.paths import existing_source
from pipeline.site.slices import cut
from topology.arrays import Floats
from workers.boxes import sizes
from workers.camera.feed import follow
from workers.camera.schedule import CALM_S, USUAL_S
from workers.camera.tracker import Track
from workers.camera.trail import boxes_at, extended
from workers.errors import InputError
from workers.rig import Setup, start
from workers.sources.reader import Reader
from workers.sources.stream import BROKE_OFF, TOO_SLOW, StreamReader, shown
from workers.sources.stretch import Stretch, StretchReader

LINE = "{:.0f},{:.0f},{:.1f},{:.1f},{:.1f},{:.1f},{:.3f},-1,-1,-1\n"


def mot_lines(source: str, seconds: float | None, setup: Setup) -> Iterator[str]:
    """In the order of frames."""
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
    numbers, times_s = np.array(list(frames_s)), np.array(list(frames_s.values()))
    tables = [
        _rows(track, identity, numbers, times_s, reader.size or (1, 1))
        for identity, track in enumerate(sorted(tracks, key=lambda track: track.born), 1)
    ]
    table = np.concatenate([np.empty((0, 7)), *tables])
    for row in table[np.argsort(table[:, 0], kind="stable")]:
        yield LINE.format(*row.tolist())


def _rows(track: Track, identity: int, numbers: Floats, times_s: Floats, size: tuple[int, int]) -> Floats:
    """One for each of those frames that shows the track."""
    # On average a vehicle is in view for half an interval before its first detection and after its last.
    after_s = CALM_S if times_s[-1] - track.seen_s < CALM_S else USUAL_S / 2
    trail = extended(np.array(track.trail), USUAL_S / 2, after_s)
    frames = np.arange(*np.searchsorted(times_s, trail[[0, -1], 0]))
    boxes = boxes_at(trail, times_s[frames]).clip(0, 1) * np.tile(size, 2)
    identities, scores = np.full(len(frames), identity), np.full(len(frames), track.score_sum / track.hits)
    rows: Floats = np.c_[numbers[frames], identities, boxes[:, :2], sizes(boxes), scores]
    return rows[sizes(boxes).min(1) >= 1]


def _reader(source: str, seconds: float | None) -> tuple[Reader, float]:
    """With how long it will read for."""
    if "://" not in source:
        stretch = Stretch.of_file(existing_source(source))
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
