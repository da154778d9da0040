"""The audit: random samples for the user to judge, and their judgements. estimates.py says what they show."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
from sqlalchemy import Connection, select

from pipeline.answers.question import Question
from pipeline.answers.reader import extent
from pipeline.answers.travel_times import travel_times
from pipeline.site.markings import Markings
from pipeline.store.batches import first_position
from pipeline.store.log import decode_sighting, last_position
from pipeline.store.rows import put_row
from pipeline.store.schema import judgements, links, sightings
from pipeline.store.settings import get_setting
from pipeline.store.stretches import stored_stretches
from pipeline.totals.markings import BLANK, ignored_areas, stored_markings
from pipeline.totals.passes import is_ignored
from topology.arrays import unit_rows
from topology.sighting import Sighting
from topology.travel_time import MAX_TRAVEL_S
from workers.errors import InputError
from workers.matcher import space_of

DRAWS, DRAWS_AT_ONCE = 5000, 100
CANDIDATES, MOST_RIVALS = 6, 2000
COUNTED_S = 60
MOST_COUNTED = 10_000


class Task(StrEnum):
    LINK = "link"
    UNLINKED = "unlinked"
    COUNT = "count"


@dataclass(frozen=True, slots=True)
class LinkItem:
    """Are these one vehicle? Both are ids of sightings."""

    sighting: str
    previous: str


@dataclass(frozen=True, slots=True)
class UnlinkedItem:
    """This sighting begins a journey. Is it one of these earlier ones? The likeliest is first."""

    sighting: str
    candidates: list[str]


@dataclass(frozen=True, slots=True)
class CountItem:
    """How many vehicles cross this line, either way, in this minute of a recording?"""

    camera: str
    line: str
    """If it is empty: how many leave the picture?"""
    from_s: float
    until_s: float


def next_link(store: Connection) -> LinkItem | None:
    """None if there is nothing left that has pictures."""
    for sighting, previous in _drawn(store, Task.LINK):
        record = previous and store.scalar(select(sightings.c.record).where(sightings.c.id == previous))
        if previous and record and decode_sighting(record).thumbnail:
            return LinkItem(sighting.id, previous)
    return None


def next_unlinked(store: Connection) -> UnlinkedItem | None:
    """One with no candidates is as much a part of the sample as any: judge it as "none"."""
    ignored = ignored_areas(store)
    decided_s = np.inf if get_setting(store, "matched") else (extent(store).until_s or 0) - MAX_TRAVEL_S
    for sighting, previous in _drawn(store, Task.UNLINKED):
        if not previous and sighting.embedding and sighting.end < decided_s and not is_ignored(sighting, ignored):
            return UnlinkedItem(sighting.id, _candidates(store, sighting))
    return None


def next_count(store: Connection) -> CountItem | None:
    """None on a run that has no recordings, or no whole minute of them left."""
    markings = stored_markings(store)
    done = {name for name, each in stored_judgements(store, Task.COUNT).items() if still_drawn(markings, each)}
    watched = [(each.stretch.camera, each.stretch.start_s, each.done_s, each) for each in stored_stretches(store)]
    minutes = [
        (camera, minute * COUNTED_S)
        for camera, start_s, done_s, each in watched
        for minute in range(
            -int(-start_s // COUNTED_S),
            int((start_s + (each.stretch.duration_s if each.finished else done_s)) // COUNTED_S),
        )
    ]
    rng = _random(Task.COUNT, len(done))
    for camera, from_s in (minutes[place] for place in rng.permutation(len(minutes))):
        if _minute_name(camera, from_s) not in done:
            lines = list(markings.get(camera, BLANK).lines) or [""]
            return CountItem(camera, lines[rng.integers(len(lines))], from_s, from_s + COUNTED_S)
    return None


def judge_link(store: Connection, item: LinkItem, same: bool | None) -> None:
    """None means that the pictures don't tell. Judging again replaces the judgement."""
    if _previous(store, item.sighting) != item.previous:
        raise InputError("Those two sightings are not linked. Ask for the next pair.")
    _save(store, Task.LINK, item.sighting, previous=item.previous, verdict=same)


def judge_unlinked(store: Connection, sighting: str, found: bool | None) -> None:
    """`found` says whether one of the candidates is the same vehicle, and is None if the pictures don't tell."""
    if _previous(store, sighting) or not store.scalar(select(sightings.c.id).where(sightings.c.id == sighting)):
        raise InputError("That is not an unlinked sighting. Ask for the next one.")
    _save(store, Task.UNLINKED, sighting, verdict=found)


def judge_count(store: Connection, item: CountItem, vehicles: int | None) -> None:
    """None means that it can't be counted."""
    drawn = stored_markings(store).get(item.camera, BLANK)
    if item.camera not in extent(store).cameras or item.line not in (drawn.lines or [""]) or item.from_s % COUNTED_S:
        raise InputError("That is not a minute of this run, or its lines have changed. Ask for the next one.")
    if vehicles is not None and not 0 <= vehicles <= MOST_COUNTED:
        raise InputError(f"A count must be from 0 to {MOST_COUNTED:,}.")
    points = drawn.lines[item.line].points if item.line else None
    facts = {"camera": item.camera, "line": item.line, "points": points, "from_s": item.from_s}
    _save(store, Task.COUNT, _minute_name(item.camera, item.from_s), verdict=vehicles, **facts)


def stored_judgements(store: Connection, task: Task) -> dict[str, dict[str, Any]]:
    query = select(judgements.c.subject, judgements.c.judgement).where(judgements.c.kind == task.value)
    return dict(store.execute(query).all())


def still_drawn(markings: dict[str, Markings], count: dict[str, Any]) -> bool:
    """Whether the line of a judged count is where it was."""
    line = markings.get(count["camera"], BLANK).lines.get(count["line"])
    return count["points"] == (line and [list(point) for point in line.points])


def _save(store: Connection, task: Task, subject: str, **judgement: object) -> None:
    put_row(store, judgements, kind=task.value, subject=subject, judgement=judgement)


def _minute_name(camera: str, from_s: float) -> str:
    return f"{from_s:.0f} {camera}"


def _previous(store: Connection, sighting: str) -> str | None:
    return store.scalar(select(links.c.previous).where(links.c.sighting == sighting))


def _random(task: Task, judged: int) -> np.random.Generator:
    """Asking again gives the same item, so a hard one can't be passed over without saying so."""
    return np.random.default_rng([list(Task).index(task), judged])


def _drawn(store: Connection, task: Task) -> Iterator[tuple[Sighting, str | None]]:
    """Sightings that have a picture and aren't judged, each as likely as any other, with the one before each."""
    done, first = stored_judgements(store, task), first_position(store)
    count = last_position(store) - first + 1
    positions = (first + _random(task, len(done)).choice(count, min(count, DRAWS), replace=False)).tolist()
    query = select(sightings.c.position, sightings.c.record, links.c.previous).outerjoin(
        links, links.c.sighting == sightings.c.id
    )
    for at in range(0, len(positions), DRAWS_AT_ONCE):
        batch = positions[at : at + DRAWS_AT_ONCE]
        rows = {row.position: row for row in store.execute(query.where(sightings.c.position.in_(batch)))}
        for row in (rows[position] for position in batch if position in rows):
            if (sighting := decode_sighting(row.record)).thumbnail and sighting.id not in done:
                yield sighting, row.previous


def _candidates(store: Connection, sighting: Sighting) -> list[str]:
    """The sightings that look most like it, of those that left a camera before this one at about the right time."""
    around = Question(max(sighting.end - 3600, 0), sighting.end + 3600, None)
    rivals, looks = [], []
    for route in travel_times(store, around, target=sighting.camera, direct=True):
        # Only wrong clocks make a usual time negative.
        least_s = route.median_s / 3 if route.median_s > 0 else route.median_s - 20
        from_s, until_s = (
            sighting.end - 1.5 * route.p95_s - 60,
            sighting.end - least_s,
        )
        query = select(sightings.c.record).where(
            sightings.c.camera == route.source, sightings.c.end.between(from_s, until_s)
        )
        seen = [
            each
            for each in map(decode_sighting, store.scalars(query.limit(MOST_RIVALS)))
            if each.thumbnail and each.id != sighting.id and space_of(each) == space_of(sighting)
        ]
        rivals += seen
        looks += [each.looks() for each in seen]
    if not rivals:
        return []
    every = unit_rows(np.array([sighting.looks(), *looks]))
    every = unit_rows(every - every.mean(0) * (len(every) > CANDIDATES))
    return [rivals[place].id for place in np.argsort(-every[1:] @ every[0], kind="stable")[:CANDIDATES]]
