"""All the vehicles that each camera saw, whichever way they went, and the hour in which they were most."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sqlalchemy import Connection

from pipeline.answers.question import QUARTER_S, Question, grids
from pipeline.answers.reader import TotalsReader, count_or_none, share
from pipeline.totals.levels import DAY, HOUR, QUARTER, ceiling
from pipeline.totals.table import Kind
from topology.arrays import Indices

WHOLE_SHARE = 0.95
"""A peak hour needs this coverage in each of its quarters."""


@dataclass(frozen=True, slots=True)
class Volume:
    from_s: float
    until_s: float
    camera: str
    vehicles: int | None
    """None where the camera was down throughout."""
    coverage: float | None
    """The share of the interval that was watched. None for a camera that sends no heartbeats."""


@dataclass(frozen=True, slots=True)
class PeakHour:
    """The four quarters in a row with most vehicles, of one camera on one day."""

    from_s: float
    until_s: float
    camera: str
    vehicles: int
    peak_hour_factor: float
    """Its vehicles over four times those of its busiest quarter."""


def volumes(store: Connection, question: Question) -> Iterator[Volume]:
    reader = TotalsReader.open(store, question)
    for edges in reader.windows():
        spans_s = list(pairwise((edges * 60.0).tolist()))
        vehicles, coverage = _vehicles(reader, reader.cameras, edges), reader.coverage(reader.cameras, edges)
        for row, name in enumerate(map(reader.catalogue.name, reader.cameras)):
            cells = zip(spans_s, vehicles[row].tolist(), coverage[row].tolist(), strict=True)
            for (from_s, until_s), count, covered in cells:
                yield Volume(from_s, until_s, name, count_or_none(count, covered), share(covered))


def peak_hours(store: Connection, question: Question) -> Iterator[PeakHour]:
    """The question's interval plays no part."""
    reader = TotalsReader.open(store, replace(question, interval_s=QUARTER_S))
    for edges in reader.windows_with_traffic():
        yield from _peaks(reader, reader.cameras, int(edges[0]), int(edges[-1]))


def peak_minutes_s(reader: TotalsReader, cameras: list[int], edges: Indices) -> dict[str, set[float]]:
    """The start of every minute of each camera's peak hours. Intervals of over an hour can't lie in one."""
    found: dict[str, set[float]] = defaultdict(set)
    if np.diff(edges).max() <= HOUR:
        for peak in _peaks(reader, cameras, int(edges[0]), int(edges[-1])):
            found[peak.camera].update(range(int(peak.from_s), int(peak.until_s), 60))
    return found


def _peaks(reader: TotalsReader, cameras: list[int], first: int, until: int) -> Iterator[PeakHour]:
    """Of each day between those minutes."""
    edges = np.arange(ceiling(first, QUARTER), until + 1, QUARTER)
    if len(edges) < 5:
        return
    quarters = sliding_window_view(_vehicles(reader, cameras, edges), 4, axis=1)
    is_partial = np.fmin(reader.coverage(cameras, edges), reader.spanned(edges)) < WHOLE_SHARE
    hours = np.where(sliding_window_view(is_partial, 4, axis=1).any(2), 0, quarters.sum(2))
    for begins, ends in pairwise(next(grids(first, until, DAY, reader.zone, (until - first) // DAY + 2)).tolist()):
        starts = np.flatnonzero((edges[:-4] >= begins) & (edges[4:] <= ends))
        for row, camera in enumerate(cameras if len(starts) else []):
            best = starts[hours[row, starts].argmax()]
            if vehicles := int(hours[row, best]):
                factor = round(vehicles / 4 / int(quarters[row, best].max()), 3)
                yield PeakHour(
                    int(edges[best]) * 60.0,
                    int(edges[best + 4]) * 60.0,
                    reader.catalogue.name(camera),
                    vehicles,
                    factor,
                )


def _vehicles(reader: TotalsReader, cameras: list[int], edges: Indices) -> Indices:
    """Cameras x intervals."""
    totals, shape = reader.read(Kind.PASSES, edges, cameras), (len(cameras), len(edges) - 1)
    rows = np.zeros(len(reader.catalogue.labels), np.intp)
    rows[cameras] = np.arange(shape[0])
    cells = rows[totals.cameras] * shape[1] + totals.times
    return np.bincount(cells, totals.counts, shape[0] * shape[1]).astype(np.intp).reshape(shape)
