"""Origin-destination tables: where journeys were first and last seen. A journey counts when it begins.

A missed link turns one long journey into two short ones. If each link is missed with a small chance q, a journey of k
links is found whole only 1 - qk of the time, and each of its heads and tails appears by itself q of the time. So the
table is corrected by q times a totals that holds k for each journey, and -1 for each head and tail.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import coo_array, csr_array
from sqlalchemy import Connection

from pipeline.answers.question import Question
from pipeline.answers.reader import TotalsReader, share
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
    for edges in reader.windows():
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

    def table(self, totals: Totals, intervals: int) -> csr_array:
        """Rows x destinations."""
        size = len(self.names)
        # Journeys that end nowhere go in a spare column, which is quicker than leaving them out.
        columns = np.where(self.numbers == NO_PLACE, size, self.numbers)[totals.targets]
        by_column = coo_array((totals.counts, (self.rows(totals), columns)), (intervals * size, size + 1)).tocsc()
        return by_column[:, :size].tocsr()


def _flows(reader: TotalsReader, places: _Places, edges: Indices) -> Iterator[Flow]:
    intervals, trips = len(edges) - 1, reader.read(Kind.TRIPS, edges)
    rows, destinations = (table := places.table(trips, intervals)).nonzero()
    if not len(rows):
        return
    mends = places.table(reader.read(Kind.MENDS, edges), intervals)[rows, destinations]
    vehicles, (times, origins) = table[rows, destinations], np.divmod(rows, len(places.names))
    corrected = (vehicles + broken_share(reader.catalogue) * mends).clip(0).round(1)
    alone = places.sums(trips.where(trips.targets == 0), intervals)
    rates = (1 - alone / places.sums(reader.read(Kind.PASSES, edges), intervals).clip(1))[rows].round(3)
    coverage = np.full((len(places.names), intervals), np.nan)
    np.fmin.at(coverage, places.numbers[reader.cameras], reader.coverage(reader.cameras, edges))
    least = np.fmin(coverage[origins, times], coverage[destinations, times])
    columns = (edges[times] * 60.0, edges[times + 1] * 60.0, origins, destinations, vehicles, corrected, rates, least)
    for from_s, until_s, origin, goal, count, mended, rate, covered in zip(
        *(each.tolist() for each in columns), strict=True
    ):
        yield Flow(from_s, until_s, places.names[origin], places.names[goal], count, mended, rate, share(covered))
