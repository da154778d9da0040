"""Lays a tally out as series of counts, in which an interval with no vehicles has its zero."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from pipeline.answers.books import Books, cell
from pipeline.answers.keeping.tally import Tally, run_starts
from topology.arrays import Floats, Indices, taken

Way = tuple[str, str]
"""A line and a direction, or two arms."""
Cell = tuple[float, float, Way, str | None, tuple[int | None, float | None]]
"""An interval's ends, a way, a class, the vehicles and the coverage."""


@dataclass(slots=True)
class Series:
    """One camera's vehicles in each interval, by way and class."""

    books: Books
    edges: Indices
    by_class: bool
    vehicles: dict[tuple[Way, str | None], Indices] = field(default_factory=dict)

    def add(self, tally: Tally, way_of: Callable[[int, int, int], Way]) -> None:
        """`way_of` takes a source, a target and a step."""
        tally = tally if self.by_class else tally.without_classes()
        tally = taken(tally, np.argsort(tally.keys))
        firsts = run_starts(tally.keys)
        keys = taken(tally, firsts)
        fields = zip(*(each.tolist() for each in (keys.classes, keys.sources, keys.targets, keys.steps)), strict=True)
        for (first, until), (label, *key) in zip(pairwise([*firsts.tolist(), len(tally)]), fields, strict=True):
            name = (way_of(*key), self.books.class_name(label) if self.by_class else None)
            counts = np.bincount(tally.times[first:until], tally.counts[first:until], len(self.edges) - 1)
            self.vehicles[name] = self.vehicles.get(name, 0) + counts.astype(np.intp)

    def cells(self, expected: dict[Way, Floats], classes: list[str], coverage: Floats) -> Iterator[Cell]:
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
        for interval, span_s in enumerate(pairwise((self.edges * 60.0).tolist())):
            for column, (way, name, vehicles, covered) in enumerate(columns):
                if column < len(listed) or vehicles[interval]:
                    yield (*span_s, way, name, cell(vehicles[interval], covered[interval]))


def by_camera(tally: Tally) -> dict[int, Tally]:
    """A camera with no vehicles has an empty one."""
    tally = taken(tally, np.argsort(tally.cameras, kind="stable"))
    bounds = pairwise([*run_starts(tally.cameras).tolist(), len(tally)])
    parts = {int(tally.cameras[first]): taken(tally, slice(first, until)) for first, until in bounds}
    return defaultdict(lambda: taken(tally, slice(0)), parts)


def classes_in(books: Books, ever: Tally) -> list[str]:
    """Those that are asked about, or else all that the camera has ever seen."""
    labels = books.classes if books.question.classes else np.unique(ever.classes).tolist()
    return sorted({books.class_name(label) for label in labels or [0]})
