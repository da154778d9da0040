"""Reads the vehicles of any intervals from the stored levels, through as few rows as will do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy import Connection

from pipeline.store.totals import joined_spans, load_packed
from pipeline.totals.catalogue import Catalogue
from pipeline.totals.levels import DAY, LEVELS, ceiling, floor, unpacked
from pipeline.totals.table import Kind, Totals
from topology.arrays import Indices

LEAST_DAYS = 3
"""From so many intervals of a day or more, it pays to go by way of the UTC days."""


@dataclass(frozen=True, slots=True)
class LevelReader:
    store: Connection
    catalogue: Catalogue
    kind: Kind
    cameras: Sequence[int]
    source: int | None = None

    def read(self, edges: Indices) -> Totals:
        """Between those minutes, with the number of its interval for each time. Rows may repeat, or cancel."""
        if len(edges) > LEAST_DAYS and np.diff(edges)[1:-1].min() > DAY / 2 and (edges % DAY).any():
            return self._by_local_days(edges)
        level = max(level for level, (_, slot) in enumerate(LEVELS) if not (edges[1:-1] % slot).any())
        totals = self._within([(int(edges[0]), int(edges[-1]))], level)
        return replace(totals, times=_intervals(edges, totals.times) if len(edges) > 2 else np.zeros_like(totals.times))

    def _by_local_days(self, edges: Indices) -> Totals:
        """Rolled-up days are those of UTC. So read the nearest, and move the hours between the two midnights."""
        midnights = floor(edges + DAY // 2, DAY)
        slivers = joined_spans(map(tuple, np.sort(np.c_[edges, midnights]).tolist()), 0)
        moved = self._within(
            [(int(first), int(until)) for first, until in slivers], 0 if (edges[1:-1] % LEVELS[1].slot).any() else 1
        )
        added, removed = (replace(moved, times=_intervals(each, moved.times)) for each in (edges, midnights))
        change = Totals.joined([added, -removed])
        return Totals.joined(
            [self.read(midnights), change.where((change.times >= 0) & (change.times < len(edges) - 1))]
        )

    def _within(self, spans: list[tuple[int, int]], coarsest: int) -> Totals:
        """The spans are in order, and apart."""
        pieces, parts = [piece for span in spans for piece in _cover(self.catalogue, coarsest, *span)], []
        for level in {level for level, _, _ in pieces} if self.cameras else ():
            period, slot = LEVELS[level]
            bounds = [(first, until) for its_level, first, until in pieces if its_level == level]
            periods = joined_spans([(floor(first, period), ceiling(until, period)) for first, until in bounds], 0)
            rows = [
                row
                for first, until in periods
                for row in load_packed(self.store, self.kind, level, self.cameras, int(first), int(until))
            ]
            part = unpacked(level, rows, self.source)
            parts.append(part.where(_intervals(np.ravel(bounds), part.times) % 2 == 0) if slot < period else part)
        return Totals.joined(parts)


def _intervals(edges: Indices, minutes: Indices) -> Indices:
    return np.searchsorted(edges, minutes, "right") - 1


def _cover(catalogue: Catalogue, level: int, first: int, until: int) -> list[tuple[int, int, int]]:
    """Levels and their spans: the middle from this level, and the ends from finer ones."""
    if first >= until or not level:
        return [(0, first, until)] if first < until else []
    period, slot = LEVELS[level]
    inner = ceiling(first, slot), min(floor(until, slot), floor(catalogue.rolled, period))
    if inner[0] >= inner[1]:
        return _cover(catalogue, level - 1, first, until)
    return [
        *_cover(catalogue, level - 1, first, inner[0]),
        (level, *inner),
        *_cover(catalogue, level - 1, inner[1], until),
    ]
