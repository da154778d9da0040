"""From what the user typed to every camera's timeline, with all that can be wrong found before work starts."""

import math
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from pipeline.site.addresses import expanded
from pipeline.site.file import read_site, site_file_among
from pipeline.site.grouping import group_cameras
from pipeline.site.guests import Guests, guests_of
from pipeline.site.markings import Markings
from pipeline.site.paths import typed_path
from pipeline.site.recordings import Recording, find_recordings
from pipeline.site.slices import cut, parse_moment
from pipeline.site.timeline import Clock, Timeline, lay_out
from topology.hints import Hint
from topology.sighting import LATEST_S
from workers.errors import InputError
from workers.sources.stretch import Stretch

ASSUMED_DAY = (2000, 1, 1)
"""Where no camera has a time, footage starts at midnight on this day, so that times of day read as time elapsed."""


@dataclass(frozen=True, slots=True)
class Survey:
    zone: ZoneInfo
    timelines: list[Timeline]
    hints: list[Hint]
    notes: list[str]
    guests: Guests = (None, None)
    markings: dict[str, Markings] = field(default_factory=dict)
    zones: dict[str, list[str]] = field(default_factory=dict)

    @property
    def stretches(self) -> list[Stretch]:
        return [stretch for timeline in self.timelines for stretch in timeline.stretches]

    def between(self, from_text: str | None, until_text: str | None) -> "Survey":
        """The slice that --from and --until ask for."""
        first_s = min(stretch.start_s for stretch in self.stretches)
        last_s = max(stretch.start_s + stretch.duration_s for stretch in self.stretches)
        from_s = parse_moment(from_text, first_s, last_s, self.zone) if from_text else -math.inf
        until_s = parse_moment(until_text, first_s, last_s, self.zone) if until_text else math.inf
        timelines = [
            replace(timeline, stretches=[part for each in timeline.stretches if (part := cut(each, from_s, until_s))])
            for timeline in self.timelines
        ]
        if not any(timeline.stretches for timeline in timelines):
            first, last = (f"{datetime.fromtimestamp(at, self.zone):%Y-%m-%d %H:%M:%S}" for at in (first_s, last_s))
            raise InputError(f"--from and --until leave no footage. It runs from {first} to {last}.")
        return replace(self, timelines=timelines)


def plan_survey(sources: list[str], zone: ZoneInfo | None) -> Survey:
    site_file = site_file_among(sources)
    survey = _from_site(site_file, zone) if site_file else _from_videos(sources, zone or ZoneInfo("UTC"))
    known_s = [timeline.stretches[0].start_s for timeline in survey.timelines if timeline.clock is not Clock.ASSUMED]
    assumed_s = min(known_s, default=datetime(*ASSUMED_DAY, tzinfo=survey.zone).timestamp())
    timelines = [each.starting_at(assumed_s) if each.clock is Clock.ASSUMED else each for each in survey.timelines]
    for each in timelines:
        if not 0 <= each.stretches[0].start_s <= each.stretches[-1].start_s < LATEST_S / 2:
            raise InputError(
                f"The clock of {each.camera} is before 1970 or far in the future. Set its `start` in a site file."
            )
    return replace(
        survey, timelines=timelines, notes=survey.notes + [note for each in timelines for note in each.notes]
    )


def _from_site(path: Path, zone: ZoneInfo | None) -> Survey:
    site, timelines, notes = read_site(path), [], []
    zone = zone or site.timezone
    for name, camera in site.cameras.items():
        try:
            found = find_recordings(expanded(camera.source), path.parent)
            timelines.append(lay_out(name, found.recordings, zone, camera.start))
        except InputError as error:
            raise InputError(f"{path}, camera {name}: {error}") from None
        notes += found.problems
    return Survey(zone, timelines, site.hints(), notes, guests_of(site, path), site.markings(), site.zones)


def _from_videos(sources: list[str], zone: ZoneInfo) -> Survey:
    loose: dict[Path, Recording] = {}
    in_folders: dict[Path, Recording] = {}
    notes = []
    for source in dict.fromkeys(sources):
        found = find_recordings(source)
        chosen = in_folders if typed_path(source, Path()).is_dir() else loose
        chosen.update({each.path.resolve(): each for each in found.recordings})
        notes += found.problems
    cameras = group_cameras([each for path, each in loose.items() if path not in in_folders], list(in_folders.values()))
    return Survey(zone, [lay_out(name, recordings, zone, None) for name, recordings in cameras.items()], [], notes)
