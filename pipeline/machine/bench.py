"""`crosscam bench`: plays many copies of the user's footage through the camera workers, and keeps nothing."""

import math
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import cycle, islice

from pipeline.console import progress_bars, results
from pipeline.processes.recordings import Entry, working
from pipeline.processes.shares import feeds_in_flight
from topology.sighting import Sighting
from workers.camera.messages import Effort, Job, Started
from workers.errors import InputError
from workers.rig import Setup
from workers.sources.stretch import Stretch

MAX_PIECES, ENDLESS_S = 5000, 86_400.0
WARM_UP_S = 3.0
"""After every feed has begun."""
SAFE_LOAD = 0.8
"""Leaves room for busier traffic, the matcher and the store."""


@dataclass(frozen=True, slots=True)
class Capacity:
    feeds: int
    effort: Effort
    sightings: int
    elapsed_s: float

    @property
    def cameras(self) -> float:
        return self.effort.footage_s / self.elapsed_s

    @property
    def frames_per_s(self) -> float:
        return self.effort.frames_decoded / self.elapsed_s


def print_capacity(stretches: list[Stretch], setup: Setup, seconds: float) -> None:
    found = measure_capacity(stretches, setup, seconds)
    results.print(
        f"{found.feeds} feeds for {found.elapsed_s:.0f} s: {found.frames_per_s:,.0f} frames a second decoded, "
        f"{found.effort.frames_examined / found.elapsed_s:,.0f} examined, "
        f"and {found.sightings / found.elapsed_s:,.1f} sightings.\n"
        f"At full load this machine keeps up with {found.cameras:,.1f} such cameras. "
        f"Plan for {int(SAFE_LOAD * found.cameras):,}.",
        soft_wrap=True,
    )


def measure_capacity(stretches: list[Stretch], setup: Setup, seconds: float) -> Capacity:
    """Of more cameras than the workers open at once, an even sample is taken."""
    feeds = feeds_in_flight(setup)
    sample = islice(cycle(stretches[:: max(1, len(stretches) // feeds)]), feeds)
    jobs = [Job(number, _endless(stretch), None) for number, stretch in enumerate(sample)]
    stopping, effort, sightings, elapsed_s = threading.Event(), Effort(), 0, 0.0
    with progress_bars() as bars, working(jobs, setup, stopping) as published:
        bar, batches = bars.add_task("Warming up", total=seconds), map(_checked, published)
        feeds, began = _warm_up(batches, feeds), time.monotonic()
        for entries in batches:
            if not stopping.is_set():
                effort = sum((message for _, message in entries if isinstance(message, Effort)), effort)
                sightings += sum(isinstance(message, Sighting) for _, message in entries)
                bars.update(bar, completed=(elapsed_s := time.monotonic() - began), description="Measuring")
            if elapsed_s >= seconds and effort.footage_s:
                stopping.set()
    if not effort.footage_s:
        raise InputError("That footage ran out before it could be timed. Give longer recordings.")
    return Capacity(feeds, effort, sightings, elapsed_s)


def _warm_up(batches: Iterator[list[Entry]], jobs: int) -> int:
    """Returns how many of the jobs the workers have opened."""
    begun, warm_at = set(), math.inf
    for entries in batches:
        jobs -= sum(message.jobs_waiting for _, message in entries if isinstance(message, Started))
        begun |= {number for number, message in entries if isinstance(message, Effort)}
        if len(begun) >= jobs:
            warm_at = min(warm_at, time.monotonic() + WARM_UP_S)
        if time.monotonic() >= warm_at:
            break
    return jobs


def _checked(entries: list[Entry]) -> list[Entry]:
    if errors := [message for _, message in entries if isinstance(message, OSError)]:
        raise errors[0]
    return entries


def _endless(stretch: Stretch) -> Stretch:
    """All start together, so that the workers keep them abreast."""
    times = max(1, min(int(ENDLESS_S / stretch.duration_s), MAX_PIECES // len(stretch.pieces)))
    pieces = [
        replace(piece, offset_s=piece.offset_s + turn * stretch.duration_s)
        for turn in range(times)
        for piece in stretch.pieces
    ]
    return replace(stretch, start_s=0.0, pieces=tuple(pieces))
