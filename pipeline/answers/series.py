"""Lays totals out as series of counts, in which an interval with no vehicles has its zero."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pipeline.answers.reader import TotalsReader, count_or_none, share
from pipeline.totals.table import Totals, run_starts
from topology.arrays import Floats, Indices, taken

Way = tuple[str, str]
"""A line and a direction, or two arms."""


class Cell(NamedTuple):
    from_s: float
    until_s: float
    way: Way
    vehicle_class: str | None
    vehicles: int | None
    coverage: float | None
    in_peak_hour: bool


@dataclass(slots=True)
class Series:
    """One camera's vehicles in each interval, by way and class."""

    reader: TotalsReader
    edges: Indices
    by_class: bool
    vehicles: dict[tuple[Way, str | None], Indices] = field(default_factory=dict)

    def add(self, totals: Totals, way_of: Callable[[int, int, int], Way]) -> None:
        """`way_of` takes a source, a target and a step."""
        totals = totals if self.by_class else totals.without_classes()
        totals = taken(totals, np.argsort(totals.keys))
        firsts = run_starts(totals.keys)
        keys = taken(totals, firsts)
        fields = zip(*(each.tolist() for each in (keys.classes, keys.sources, keys.targets, keys.steps)), strict=True)
        for (first, until), (label, source, target, step) in zip(
            pairwise([*firsts.tolist(), len(totals)]), fields, strict=True
        ):
            name = (way_of(source, target, step), self.reader.class_name(label) if self.by_class else None)
            counts = np.bincount(totals.times[first:until], totals.counts[first:until], len(self.edges) - 1)
            self.vehicles[name] = self.vehicles.get(name, 0) + counts.astype(np.intp)

    def cells(
        self, expected: dict[Way, Floats], classes: list[str], coverage: Floats, peak_minutes_s: set[float]
    ) -> Iterator[Cell]:
        """Interval by interval. `expected` has the coverage of each way that is listed even where it has no vehicles.

        Any other, such as a line that has been removed, is listed only where it has some.
        """
        names: list[str | None] = list(classes) if self.by_class else [None]
        listed = [(way, name) for way in expected for name in names]
        others = sorted(self.vehicles.keys() - set(listed), key=str)
        nothing = np.zeros(len(coverage), np.intp)
        columns = [
            (way, name, self.vehicles.get((way, name), nothing).tolist(), expected.get(way, coverage).tolist())
            for way, name in listed + others
        ]
        for interval, (from_s, until_s) in enumerate(pairwise((self.edges * 60.0).tolist())):
            in_peak_hour = from_s in peak_minutes_s and until_s - 60 in peak_minutes_s
            for column, (way, name, vehicles, covered) in enumerate(columns):
                if column < len(listed) or vehicles[interval]:
                    count = count_or_none(vehicles[interval], covered[interval])
                    yield Cell(from_s, until_s, way, name, count, share(covered[interval]), in_peak_hour)


def by_camera(totals: Totals) -> dict[int, Totals]:
    """A camera with no vehicles has an empty one."""
    totals = taken(totals, np.argsort(totals.cameras, kind="stable"))
    bounds = pairwise([*run_starts(totals.cameras).tolist(), len(totals)])
    parts = {int(totals.cameras[first]): taken(totals, slice(first, until)) for first, until in bounds}
    return defaultdict(lambda: taken(totals, slice(0)), parts)


def classes_in(reader: TotalsReader, ever: Totals) -> list[str]:
    """Those that are asked about, or else all that the camera has ever seen."""
    labels = reader.classes if reader.question.classes else np.unique(ever.classes).tolist()
    return sorted({reader.class_name(label) for label in labels or [0]})
