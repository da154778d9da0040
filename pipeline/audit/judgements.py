"""What the user is asked in the audit, and their stored answers."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, select

from pipeline.answers.reader import extent
from pipeline.site.markings import Markings
from pipeline.store.rows import put_row
from pipeline.store.schema import judgements, links, sightings
from pipeline.totals.markings import BLANK, stored_markings
from workers.errors import InputError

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
    _save(store, Task.COUNT, minute_name(item.camera, item.from_s), verdict=vehicles, **facts)


def stored_judgements(store: Connection, task: Task) -> dict[str, dict[str, Any]]:
    query = select(judgements.c.subject, judgements.c.judgement).where(judgements.c.kind == task.value)
    return dict(store.execute(query).all())


def still_drawn(markings: dict[str, Markings], count: dict[str, Any]) -> bool:
    """Whether the line of a judged count is where it was."""
    line = markings.get(count["camera"], BLANK).lines.get(count["line"])
    return count["points"] == (line and [list(point) for point in line.points])


def _save(store: Connection, task: Task, subject: str, **judgement: object) -> None:
    put_row(store, judgements, kind=task.value, subject=subject, judgement=judgement)


def minute_name(camera: str, from_s: float) -> str:
    return f"{from_s:.0f} {camera}"


def _previous(store: Connection, sighting: str) -> str | None:
    return store.scalar(select(links.c.previous).where(links.c.sighting == sighting))
