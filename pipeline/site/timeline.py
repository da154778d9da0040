"""Puts one camera's recordings in order of time, each moment once."""

import math
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from zoneinfo import ZoneInfo

from pipeline.site.folders import name_order
from pipeline.site.recordings import Recording
from workers.errors import InputError
from workers.sources.stretch import Piece, Stretch

AMPLE_FPS = 3
SLACK_S = 2.0
"""Files that meet within this follow on with no gap."""


class Clock(StrEnum):
    GIVEN = "site file"
    NAMES = "file names"
    HEADERS = "file headers, unverified"
    ASSUMED = "assumed, unverified"


@dataclass(frozen=True, slots=True)
class Timeline:
    camera: str
    clock: Clock
    stretches: list[Stretch]
    notes: list[str]

    def starting_at(self, start_s: float) -> "Timeline":
        shift_s = start_s - self.stretches[0].start_s
        return replace(
            self, stretches=[replace(each, start_s=round(each.start_s + shift_s, 3)) for each in self.stretches]
        )


def lay_out(camera: str, recordings: list[Recording], zone: ZoneInfo, start: datetime | None) -> Timeline:
    """With no times to go by, the timeline starts at 0."""
    clock, stamped = _stamped(sorted(recordings, key=lambda each: name_order(each.path)), zone)
    stretches: list[tuple[float, list[Piece]]] = []
    seen: dict[str, Recording] = {}
    _refuse_bare_streams(recordings)
    notes, end_s = _notes_on_rates(camera, recordings), -math.inf
    for stamp_s, recording in stamped:
        duration_s, from_s = recording.facts.duration_s, 0.0
        # Chapters of one recording often carry the same time in their headers, so only names can show an overlap.
        if recording.name_stamp and stamp_s + max(recording.name_stamp.precision_s, SLACK_S) < end_s:
            from_s = round(end_s - stamp_s, 3)
            part = "" if from_s > duration_s - SLACK_S else f"The first {from_s:.0f} s of "
            notes.append(f"{part}{recording.path} is left out: another file of {camera} covers that time.")
            if not part:
                continue
        if clock is not Clock.NAMES and seen.setdefault(recording.fingerprint, recording) is not recording:
            notes.append(f"{recording.path} is left out: it is a copy of {seen[recording.fingerprint].path.name}.")
            continue
        if stamp_s > end_s + SLACK_S:
            stretches.append((round(stamp_s, 3), []))
            end_s = stretches[-1][0]
        start_s, pieces = stretches[-1]
        offset_s = round(pieces[-1].offset_s + pieces[-1].until_s - from_s, 3) if pieces else 0.0
        pieces.append(Piece(str(recording.path), recording.fingerprint, offset_s, from_s, duration_s, runs_to_end=True))
        end_s = start_s + offset_s + duration_s
    timeline = Timeline(
        camera, clock, [Stretch(camera, start_s, tuple(pieces)) for start_s, pieces in stretches], notes
    )
    return replace(timeline.starting_at(unix_time(start, zone)), clock=Clock.GIVEN) if start else timeline


def _refuse_bare_streams(recordings: list[Recording]) -> None:
    if bare := next((each for each in recordings if each.facts.is_bare), None):
        raise InputError(
            f"{bare.path} has no time stamps, so its times would be a guess. "
            "If it has N frames a second, run `ffmpeg -r N -i FILE FILE.mp4`, and use that file."
        )


def _notes_on_rates(camera: str, recordings: list[Recording]) -> list[str]:
    if (fps := min(each.facts.fps for each in recordings)) < AMPLE_FPS:
        return [f"{camera} has only {fps:.2g} frames a second, so it will miss vehicles. Tracking needs {AMPLE_FPS}."]
    return []


def unix_time(moment: datetime, zone: ZoneInfo) -> float:
    first, *others = _readings(moment, zone)
    if others:
        raise InputError(
            f"{moment} came twice or not at all in {zone}, as the clocks changed. Add its offset, like +01:00."
        )
    return first


def _readings(moment: datetime, zone: ZoneInfo) -> list[float]:
    """The Unix times that it may mean: two in the hour when the clocks change."""
    return sorted({moment.replace(tzinfo=moment.tzinfo or zone, fold=fold).timestamp() for fold in (0, 1)})


def _stamped(recordings: list[Recording], zone: ZoneInfo) -> tuple[Clock, list[tuple[float, Recording]]]:
    named = [(_readings(each.name_stamp.moment, zone), each) for each in recordings if each.name_stamp]
    if len(named) == len(recordings):
        return Clock.NAMES, _through_clock_changes(named)
    if named:
        odd = next(each for each in recordings if not each.name_stamp)
        raise InputError(
            f"{odd.path} has no time in its name, unlike {named[0][1].path.name}. Rename it, or move it away."
        )
    headed = [(each.facts.created_s, each) for each in recordings if each.facts.created_s]
    if len(headed) == len(recordings):
        return Clock.HEADERS, sorted(headed, key=lambda stamped: stamped[0])
    return Clock.ASSUMED, [(0.0, each) for each in recordings]


def _through_clock_changes(named: list[tuple[list[float], Recording]]) -> list[tuple[float, Recording]]:
    """A name in the repeated hour means the earliest time at which the camera wasn't already recording."""
    placed = [(readings[0], each) for readings, each in named if len(readings) == 1]
    doubtful = [(readings, each) for readings, each in named if len(readings) > 1]
    # Only the files that reach into that hour matter, and a survey may have very many others.
    earliest_s = min((readings[0] for readings, _ in doubtful), default=math.inf)
    latest_s = max((readings[-1] for readings, _ in doubtful), default=-math.inf)
    spans = [(start_s, start_s + each.facts.duration_s - SLACK_S) for start_s, each in placed]
    spans = [(first, last) for first, last in spans if first <= latest_s and last >= earliest_s]
    choices = sorted((reading, index) for index, (readings, _) in enumerate(doubtful) for reading in readings)
    starts_s: dict[int, float] = {}
    for reading, index in choices:
        if index not in starts_s and not any(first <= reading < last for first, last in reversed(spans)):
            starts_s[index] = reading
            spans.append((reading, reading + doubtful[index][1].facts.duration_s - SLACK_S))
    placed += [(starts_s.get(index, readings[0]), each) for index, (readings, each) in enumerate(doubtful)]
    return sorted(placed, key=lambda stamped: (stamped[0], -stamped[1].facts.width, -stamped[1].facts.duration_s))
