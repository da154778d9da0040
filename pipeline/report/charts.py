"""Charts of a figure through time. Where there is no figure, the line has a gap."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from xml.etree.ElementTree import Element
from zoneinfo import ZoneInfo

from markupsafe import Markup

from pipeline.answers.question import grids
from pipeline.report import svg
from pipeline.units import DAY_S

LEFT, RIGHT, TOP, BOTTOM = 46.0, 20.0, 10.0, 24.0
TICK_MINUTES = (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, *(1440 * days for days in (1, 2, 7, 14, 28, 56, 91, 364)))
TICK_PX = 80
COLOURS = 6


@dataclass(frozen=True, slots=True)
class Point:
    from_s: float
    until_s: float
    value: float
    upper: tuple[float, ...] = ()
    """The tops of the bands above it."""


@dataclass(frozen=True, slots=True)
class Axis:
    from_s: float
    until_s: float
    zone: ZoneInfo


def chart(series: Sequence[Sequence[Point]], axis: Axis, label: str, width: float = 460, height: float = 170) -> Markup:
    drawing = svg.canvas(width, height, label)
    values = [0, 1, *(value for points in series for point in points for value in (point.value, *point.upper))]
    step = _round_step((max(values) - min(values)) / 4)
    lowest, highest = math.floor(min(values) / step), math.ceil(max(values) / step)

    def place(time_s: float, value: float) -> complex:
        along, up = (time_s - axis.from_s) / (axis.until_s - axis.from_s), (value / step - lowest) / (highest - lowest)
        return complex(LEFT + along * (width - LEFT - RIGHT), height - BOTTOM - up * (height - TOP - BOTTOM))

    for value in (number * step for number in range(lowest, highest + 1)):
        start = place(axis.from_s, value)
        svg.shape(
            drawing, "polyline", "grid" if value else "base", points=svg.points(start, place(axis.until_s, value))
        )
        svg.text(drawing, "tick", start - 6 + 4j, f"{value:,}", "end")
    for time_s, words in _ticks(axis, int(width // TICK_PX)):
        at = place(time_s, lowest * step)
        svg.shape(drawing, "polyline", "base", points=svg.points(at, at + 4j))
        svg.text(drawing, "tick", at + 17j, words)
    for number, points in enumerate(series):
        for run in _unbroken(points):
            spots = _spots(run)
            _draw(
                drawing,
                number % COLOURS,
                [[place(at_s, value) for value in (point.value, *point.upper)] for at_s, point in spots],
            )
    return svg.markup(drawing)


def _draw(drawing: Element, colour: int, columns: list[list[complex]]) -> None:
    line, *bands = zip(*columns, strict=True)
    for band in bands:
        svg.shape(drawing, "polygon", f"band c{colour}", points=svg.points(*line, *band[::-1]))
    svg.shape(drawing, "polyline", f"line c{colour}", points=svg.points(*line))


def _spots(run: list[Point]) -> list[tuple[float, Point]]:
    """The middle of each interval, and the run's two ends, so that even one interval shows."""
    middles = [((point.from_s + point.until_s) / 2, point) for point in run]
    return [(run[0].from_s, run[0]), *middles, (run[-1].until_s, run[-1])]


def _unbroken(points: Sequence[Point]) -> Iterator[list[Point]]:
    run: list[Point] = []
    for point in points:
        if run and point.from_s != run[-1].until_s:
            yield run
            run = []
        run.append(point)
    if run:
        yield run


def _round_step(least: float) -> int:
    power = 10 ** max(math.floor(math.log10(least)), 0)
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)


def _ticks(axis: Axis, most: int) -> list[tuple[float, str]]:
    first, until = int(axis.from_s // 60), int(axis.until_s // 60)
    step = next((minutes for minutes in TICK_MINUTES if minutes * most >= until - first), TICK_MINUTES[-1])
    times_s = [60.0 * edge for edge in next(grids(first, until, step, axis.zone, (until - first + step) // 1440 + 2))]
    moments = [
        (at_s, datetime.fromtimestamp(at_s, axis.zone)) for at_s in times_s if axis.from_s <= at_s <= axis.until_s
    ]
    by_day = axis.until_s - axis.from_s > DAY_S
    return [(at_s, f"{at.day} {at:%b}" if by_day and not at.hour else f"{at:%H:%M}") for at_s, at in moments]
