"""What a run found, in a screenful."""

import shlex
from pathlib import Path

from sqlalchemy import Connection, func, select

from pipeline.answers.question import Question
from pipeline.answers.travel_times import travel_times
from pipeline.console import printable, results, say
from pipeline.printing.text import CLOCKS_NOTE, counted, duration, table
from pipeline.store.journeys import count_journeys
from pipeline.store.log import count_sightings, in_time_order, stray_cameras
from pipeline.store.schema import heartbeats, sightings
from pipeline.store.settings import get_setting
from pipeline.store.stretches import stored_stretches
from pipeline.units import DAY_S
from workers.camera.messages import Effort


def print_summary(store: Connection, folder: Path, notes: list[str]) -> None:
    results.print(table(("Camera", ">Watched", ">Sightings"), _cameras(store)))
    if hops := _hops(store):
        results.print(table(("From", "To", ">Vehicles", ">Median time", "Status"), hops))
        results.print(CLOCKS_NOTE, soft_wrap=True)
    else:
        results.print(_why_no_links(store), soft_wrap=True)
    for note in notes + _time_notes(store) + [problem for each in stored_stretches(store) for problem in each.problems]:
        results.print(printable(note), soft_wrap=True)
    seen, journeys = counted(count_sightings(store), "sighting"), counted(count_journeys(store), "journey")
    results.print(f"{seen}, and {journeys} past two or more cameras.")
    run = shlex.quote(str(folder))
    results.print(printable(f"Next: crosscam serve {run}, or crosscam report {run} --to report.html"), soft_wrap=True)


def print_speed(effort: Effort, elapsed_s: float) -> None:
    if not effort.frames_decoded:
        say("No footage needed watching: the stored sightings were used.")
        return
    say(
        f"Watched {duration(effort.footage_s)} of footage in {elapsed_s:.1f} s: "
        f"{effort.frames_decoded / elapsed_s:,.0f} frames a second, "
        f"of which the detector examined {effort.frames_examined / effort.frames_decoded:.0%}."
    )


def _cameras(store: Connection) -> list[tuple[str, str, str]]:
    counts = dict(store.execute(select(sightings.c.camera, func.count()).group_by("camera")).all())
    span_s = func.sum(heartbeats.c.watched_until - heartbeats.c.watched_from)
    watched_s = dict(store.execute(select(heartbeats.c.camera, span_s).group_by("camera")).all())
    return [
        (camera, duration(watched_s[camera]) if camera in watched_s else "unknown", f"{counts.get(camera, 0):,}")
        for camera in sorted(counts.keys() | watched_s.keys())
    ]


def _hops(store: Connection) -> list[tuple[str, ...]]:
    """The busiest first."""
    hops = sorted(travel_times(store, Question(interval_s=None), direct=True), key=lambda hop: -hop.vehicles)
    return [
        (
            hop.source,
            hop.target,
            f"{hop.vehicles:,}",
            f"{hop.median_s:.1f} s",
            "verified" if hop.verified else "unverified",
        )
        for hop in hops
    ]


def _why_no_links(store: Connection) -> str:
    if bare := sum(not each.embedding for page in in_time_order(store) for each in page):
        return f"No links. Linking needs an `embedding`, which is missing from {counted(bare, 'sighting')}."
    return "No links. A route is found once about fifteen vehicles have taken it."


def _time_notes(store: Connection) -> list[str]:
    notes = [
        f"Check the clock of {stray.camera}: its sightings begin {_roughly(abs(stray.ahead_s))} "
        f"{'after' if stray.ahead_s > 0 else 'before'} the other cameras', and can't be linked to theirs."
        for stray in stray_cameras(store)
    ]
    if late := get_setting(store, "late"):
        notes.append(f"{counted(late, 'sighting')} came too late to link. Without --live, the order doesn't matter.")
    return notes


def _roughly(seconds: float) -> str:
    return counted(round(seconds / DAY_S), "day") if seconds >= DAY_S else duration(seconds)
