"""Origin-destination tables: where journeys were first and last seen. A journey counts when it begins.

A missed link turns one long journey into two short ones. If each link is missed with a small chance q, a journey of k
links is found whole only 1 - qk of the time, and each of its heads and tails appears by itself q of the time. So the
table is corrected by q times `Kind.CORRECTIONS`, which holds k for each journey, and -1 for each head and tail.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from sqlalchemy import Connection

from pipeline.answers.question import Question
from pipeline.answers.reader import TotalsReader, least, share
from pipeline.totals.catalogue import Catalogue
from pipeline.totals.markings import stored_zones
from pipeline.totals.table import Kind, Totals
from topology.arrays import Floats, Indices

BREAKS_PER_DOUBT = 0.7
"""The share of links that are missed, over the mean shortfall of the links' confidence. Fitted on our simulator."""
NO_PLACE = -1


@dataclass(frozen=True, slots=True)
class Flow:
    from_s: float
    until_s: float
    origin: str
    destination: str
    vehicles: int
    """Journeys of two or more sightings, as they were found."""
    corrected: float
    """The better estimate: what there would have been if no journey had been broken."""
    match_rate: float
    """The share of the origin's sightings that are in a journey of two or more."""
    coverage: float | None
    """The least of the origin's and the destination's cameras'."""


def flows(store: Connection, question: Question, *, zones: bool = True) -> Iterator[Flow]:
    """The cells that have vehicles, interval by interval. Both ends are among the question's cameras.

    With `zones`, a camera that is in a zone goes by the zone's name.
    """
    reader = TotalsReader.open(store, question)
    places = _Places.of(reader, stored_zones(store) if zones else {})
    for edges in reader.windows_with_traffic():
        yield from _flows(reader, places, edges)


def broken_share(catalogue: Catalogue) -> float:
    """The share of links that are taken to have been missed."""
    return BREAKS_PER_DOUBT * catalogue.doubt / max(catalogue.links, 1)


@dataclass(frozen=True, slots=True)
class _Places:
    names: list[str]
    numbers: Indices
    """For each label of a camera that is asked about, that of its name."""

    @classmethod
    def of(cls, reader: TotalsReader, zones: dict[str, list[str]]) -> Self:
        zone_of = {camera: zone for zone, cameras in zones.items() for camera in cameras}
        names = map(reader.catalogue.name, reader.cameras)
        named = [zone_of.get(name, f"{name} (camera)" if name in zones else name) for name in names]
        numbered = {name: number for number, name in enumerate(sorted(set(named)))}
        numbers = np.full(len(reader.catalogue.labels), NO_PLACE)
        numbers[reader.cameras] = [numbered[name] for name in named]
        return cls(list(numbered), numbers)

    def rows(self, totals: Totals) -> Indices:
        """A row is an interval and an origin."""
        return totals.times * len(self.names) + self.numbers[totals.cameras]

    def sums(self, totals: Totals, intervals: int) -> Floats:
        return np.bincount(self.rows(totals), totals.counts, intervals * len(self.names)).astype(float)

    def cells(self, totals: Totals, intervals: int) -> dict[int, float]:
        """The vehicles of those that have any, in order. A cell is a row and a destination."""
        size, destinations = len(self.names), self.numbers[totals.targets]
        ending = destinations != NO_PLACE
        numbers, counts = (self.rows(totals) * size + destinations)[ending], totals.counts[ending]
        if intervals * size**2 <= len(numbers):
            # A long time has many entries for each cell, and they needn't be sorted.
            cells = np.arange(intervals * size**2)
        else:
            cells, numbers = np.unique(numbers, return_inverse=True)
        sums = np.bincount(numbers, counts, len(cells))
        return dict(zip(cells[sums != 0].tolist(), sums[sums != 0].tolist(), strict=True))


def _flows(reader: TotalsReader, places: _Places, edges: Indices) -> Iterator[Flow]:
    intervals, trips = len(edges) - 1, reader.read(Kind.TRIPS, edges)
    corrections, broken = places.cells(reader.read(Kind.CORRECTIONS, edges), intervals), broken_share(reader.catalogue)
    alone = places.sums(trips.where(trips.targets == 0), intervals)
    match_rates = (1 - alone / places.sums(reader.read(Kind.PASSES, edges), intervals).clip(1)).round(3).tolist()
    coverage = np.full((len(places.names), intervals), np.nan)
    np.fmin.at(coverage, places.numbers[reader.cameras], reader.coverage(reader.cameras, edges))
    shares, edges_s = [list(map(share, row)) for row in coverage.tolist()], (edges * 60.0).tolist()
    for cell, found in places.cells(trips, intervals).items():
        row, destination = divmod(cell, len(places.names))
        interval, origin = divmod(row, len(places.names))
        yield Flow(
            from_s=edges_s[interval],
            until_s=edges_s[interval + 1],
            origin=places.names[origin],
            destination=places.names[destination],
            vehicles=int(found),
            corrected=round(max(found + broken * corrections.get(cell, 0), 0.0), 1),
            match_rate=match_rates[row],
            coverage=least(shares[origin][interval], shares[destination][interval]),
        )
