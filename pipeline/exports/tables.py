"""The rows and columns of each export, whatever it is then written as."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from datetime import datetime
from functools import lru_cache, partial
from operator import attrgetter
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from pipeline.answers.counts import Count, counts
from pipeline.answers.od import Flow, flows
from pipeline.answers.question import QUARTER_S, Question
from pipeline.answers.reader import TotalsReader
from pipeline.answers.travel_times import TravelTime, travel_times
from pipeline.answers.turns import Turn, turns
from pipeline.answers.volumes import PeakHour, peak_hours
from pipeline.exports.formats import Export
from pipeline.store.journeys import journey_rows
from pipeline.store.selections import Selection
from pipeline.store.settings import time_zone
from topology.journey import REASONS

HEADINGS = {
    "from_s": "start",
    "until_s": "end",
    "vehicle_class": "class",
    "source": "from",
    "source_line": "from_line",
    "target": "to",
    "target_line": "to_line",
}
"""Every other column is named as its field is."""


@dataclass(frozen=True, slots=True)
class Request:
    question: Question = field(default_factory=Question)
    by_class: bool = True
    """Of counts and turns."""
    source: str | None = None
    target: str | None = None
    direct: bool = False
    """Of travel times."""
    zones: bool = True
    """Of origin-destination tables."""
    sumo_ids: dict[str, str] = field(default_factory=dict)
    """The ids in the user's own network, for ours."""


@dataclass(frozen=True, slots=True)
class Table:
    columns: list[str]
    rows: Iterator[tuple[Any, ...]]


def default_interval_s(what: Export) -> int | None:
    return None if what is Export.OD else QUARTER_S


def answers(store: Connection, what: Export, request: Request) -> tuple[type, Iterator[Any]]:
    """The type of the rows, and the rows."""
    question = request.question
    match what:
        case Export.COUNTS:
            return Count, counts(store, question, by_class=request.by_class)
        case Export.TURNS:
            return Turn, turns(store, question, by_class=request.by_class)
        case Export.PEAK_HOURS:
            return PeakHour, peak_hours(store, question)
        case Export.TRAVEL_TIMES:
            return TravelTime, travel_times(store, question, request.source, request.target, direct=request.direct)
        case _:
            return Flow, flows(store, question, zones=request.zones)


def table(store: Connection, what: Export, request: Request) -> Table:
    zone = time_zone(store)
    if what is Export.JOURNEYS:
        return _journeys(store, selection(store, request.question), zone)
    kind, rows = answers(store, what, request)
    names = [each.name for each in fields(kind)]
    shown, rest = lru_cache(4096)(partial(_moment, zone, "seconds")), attrgetter(*names[2:])
    return Table(
        [HEADINGS.get(name, name) for name in names],
        ((shown(row.from_s), shown(row.until_s), *rest(row)) for row in rows),
    )


def selection(store: Connection, question: Question) -> Selection:
    """The single sightings that a question is about. Its names are checked."""
    TotalsReader.open(store, question)
    return Selection(question.from_s, question.until_s, question.cameras, question.classes)


def _journeys(store: Connection, wanted: Selection, zone: ZoneInfo) -> Table:
    shown = partial(_moment, zone, "milliseconds")
    return Table(
        ["journey", "sighting", "camera", "start", "end", "confidence", "class", *REASONS],
        (
            (journey, sighting, camera, shown(start_s), shown(end_s), *rest)
            for journey, sighting, camera, start_s, end_s, *rest in journey_rows(store, wanted)
        ),
    )


def _moment(zone: ZoneInfo, precision: str, time_s: float) -> str:
    return datetime.fromtimestamp(round(time_s, 3), zone).isoformat("T", precision)
