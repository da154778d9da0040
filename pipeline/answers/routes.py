"""How each route is doing at one moment, against its usual time for that weekday and hour."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum

import numpy as np
from sqlalchemy import Connection

from pipeline.answers.clocks import ClockHistory
from pipeline.answers.percentiles import Percentiles, percentiles
from pipeline.answers.question import Question, grids
from pipeline.answers.reader import TotalsReader
from pipeline.totals.catalogue import Label, LabelKind
from pipeline.totals.levels import HOUR
from pipeline.totals.table import Kind, Totals
from topology.arrays import Indices

RECENT_S = 600
LEAST_USUAL_VEHICLES, LEAST_SLOW_VEHICLES = 10, 5
SLOW_OVER_MEDIAN, SLOW_MARGIN_S = 1.5, 20.0
"""A slow route's median is this far above both so many usual medians and the usual p85."""
P85_OVER_MEDIAN = 2.0
"""The hours around hold the jam itself, which soon fills their p85, so that is taken to be at most this."""


class Basis(StrEnum):
    """What a usual time comes from: the first of these that has enough vehicles."""

    WEEKDAY = "this weekday and hour"
    HOUR = "this hour on other days"
    AROUND = "the hours around"


DAYS_BACK = {Basis.WEEKDAY: range(7, 57, 7), Basis.HOUR: range(1, 7)}
HOURS_AROUND = 3


@dataclass(frozen=True, slots=True)
class Usual:
    """Of the vehicles that passed no other camera between."""

    from_s: float
    until_s: float
    median_s: float
    p85_s: float
    vehicles: int
    basis: Basis


@dataclass(frozen=True, slots=True)
class RouteState:
    source: str
    target: str
    vehicles: int
    """Those that arrived in the minutes before, with no camera between."""
    median_s: float | None
    usual: Usual | None
    delay_s: float | None
    slow: bool
    verified: bool
    """Whether the times are corrected for the clocks. The delay is sound either way."""


def route_states(store: Connection, at_s: float, recent_s: int = RECENT_S) -> list[RouteState]:
    """Every route that has recent vehicles or a usual time, in the order of their cameras' names."""
    reader = TotalsReader.open(store, Question(max(at_s - recent_s, 0), max(at_s, 1), None))
    edges, name = next(reader.windows()), reader.catalogue.name
    recent = {(each.source, each.target): each for each in percentiles(reader.read(Kind.HOPS, edges))}
    hour = next(grids(int(edges[-1]) - 1, int(edges[-1]), HOUR, reader.zone, 1))
    usual = {(source, target): each for (source, target, _), each in _usual(reader, reader.cameras, hour).items()}
    clocks, states = ClockHistory(store, at_s, at_s).at(at_s), []
    for pair in recent.keys() | usual.keys():
        now, (then, basis) = recent.get(pair), usual.get(pair, (None, Basis.AROUND))
        if now and then and basis is Basis.AROUND and then.vehicles - now.vehicles < LEAST_USUAL_VEHICLES:
            # In a short run, the hours around hold little but the very vehicles that would be compared with them.
            then = None
        source, target = map(name, pair)
        error_s = (then or recent[pair]).clock_error_s(clocks, source, target)
        shown = _shown(then, basis, hour, error_s or 0) if then else None
        median_s = round(now.median_s - (error_s or 0), 1) if now else None
        delay_s = round(now.median_s - then.median_s, 1) if now and then else None
        slow = bool(now and shown and median_s and now.vehicles >= LEAST_SLOW_VEHICLES and _is_slow(median_s, shown))
        states.append(
            RouteState(source, target, now.vehicles if now else 0, median_s, shown, delay_s, slow, error_s is not None)
        )
    return sorted(states, key=lambda state: (state.source, state.target))


def usual_times(store: Connection, source: str, target: str, from_s: float, until_s: float) -> Iterator[Usual]:
    """Hour by hour, for the hours that have one. A run of ten minutes or less has nothing to compare with."""
    reader = TotalsReader.open(store, Question(from_s, until_s, 3600, (source, target)))
    if sum(last_s - first_s for first_s, last_s in reader.catalogue.eras) <= RECENT_S:
        return
    first, last = (reader.catalogue.number(Label(LabelKind.CAMERA, name)) for name in (source, target))
    for hours in grids(int(from_s // 60), math.ceil(until_s / 60), HOUR, reader.zone, 7):
        history = ClockHistory(store, int(hours[0]) * 60, int(hours[-1]) * 60)
        for (_, _, hour), (times, basis) in sorted(_usual(reader, [last], hours, first).items()):
            error_s = times.clock_error_s(history.at(int(hours[hour]) * 60), source, target)
            yield _shown(times, basis, hours, error_s or 0)


def _is_slow(median_s: float, usual: Usual) -> bool:
    most_s = P85_OVER_MEDIAN * usual.median_s if usual.basis is Basis.AROUND else usual.p85_s
    return median_s > max(SLOW_OVER_MEDIAN * usual.median_s, min(usual.p85_s, most_s)) + SLOW_MARGIN_S


def _shown(times: Percentiles, basis: Basis, hours: Indices, error_s: float) -> Usual:
    from_s, until_s = (hours[times.interval : times.interval + 2] * 60.0).tolist()
    median_s, p85_s = round(times.median_s - error_s, 1), round(times.p85_s - error_s, 1)
    return Usual(from_s, until_s, median_s, p85_s, times.vehicles, basis)


def _usual(
    reader: TotalsReader, targets: list[int], hours: Indices, source: int | None = None
) -> dict[tuple[int, int, int], tuple[Percentiles, Basis]]:
    """By source, target and the number of the hour."""
    found: dict[tuple[int, int, int], tuple[Percentiles, Basis]] = {}
    for basis in Basis:
        if basis is Basis.AROUND:
            totals = _hours_around(reader, targets, hours, source)
        else:
            earlier = (_days_before(reader, hours, days) for days in DAYS_BACK[basis])
            totals = Totals.joined([reader.read(Kind.HOPS, edges, targets, source) for edges in earlier])
        for times in percentiles(totals):
            if times.vehicles >= LEAST_USUAL_VEHICLES:
                found.setdefault((times.source, times.target, times.interval), (times, basis))
    return found


def _hours_around(reader: TotalsReader, targets: list[int], hours: Indices, source: int | None) -> Totals:
    """Each hour gets the vehicles of those on either side of it, too."""
    steps = np.arange(1, HOURS_AROUND + 1) * HOUR
    totals = reader.read(Kind.HOPS, np.r_[hours[0] - steps[::-1], hours, hours[-1] + steps], targets, source)
    shifted = [replace(totals, times=totals.times - shift) for shift in range(2 * HOURS_AROUND + 1)]
    return Totals.joined([each.where((each.times >= 0) & (each.times < len(hours) - 1)) for each in shifted])


def _days_before(reader: TotalsReader, edges: Indices, days: int) -> Indices:
    """By the clock on the wall."""
    moments = (datetime.fromtimestamp(edge * 60, reader.zone) - timedelta(days) for edge in edges.tolist())
    return np.maximum.accumulate([int(moment.timestamp() // 60) for moment in moments])
