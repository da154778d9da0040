"""Origin-destination tables: where journeys were first and last seen. A journey counts when it begins."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from sqlalchemy import Connection

from pipeline.answers.books import Books, share
from pipeline.answers.ledger import Sort
from pipeline.answers.markings import stored_zones
from pipeline.answers.question import Question
from pipeline.answers.tally import Kind, Tally
from topology.arrays import Floats, Indices


@dataclass(frozen=True, slots=True)
class Flow:
    from_s: float
    until_s: float
    origin: str
    destination: str
    vehicles: int
    """Journeys of two or more sightings."""
    match_rate: float
    """The share of the origin's sightings that are in such a journey."""
    coverage: float | None
    """The least of the origin's and the destination's cameras'."""


def flows(store: Connection, question: Question, *, zones: bool = True) -> Iterator[Flow]:
    """The cells that have vehicles, interval by interval. Both ends are among the question's cameras.

    With `zones`, a camera that is in a zone goes by the zone's name.
    """
    books = Books.open(store, question)
    zone_of = {camera: zone for zone, cameras in stored_zones(store).items() for camera in cameras if zones}
    named = {camera: zone_of.get(name, name) for name, camera in books.ledger.named(Sort.CAMERA).items()}
    names = sorted({named[camera] for camera in books.cameras})
    places = np.full(len(books.ledger.labels), -1)
    places[books.cameras] = np.searchsorted(
        np.array(names, object), np.array([named[each] for each in books.cameras], object)
    )
    for edges in books.windows():
        shape = (len(edges) - 1, len(names))
        trips, passes = books.read(Kind.TRIPS, edges), books.read(Kind.PASSES, edges)
        alone = _by_place(trips.where(trips.targets == 0), places, shape)
        rates = (1 - alone / _by_place(passes, places, shape).clip(1)).round(3).tolist()
        coverage = np.full(shape[::-1], np.nan)
        np.fmin.at(coverage, places[books.cameras], books.coverage(books.cameras, edges))
        trips = trips.where(places[trips.targets] >= 0)
        keys = np.ravel_multi_index((trips.times, places[trips.cameras], places[trips.targets]), (*shape, len(names)))
        cells, which = np.unique(keys, return_inverse=True)
        intervals, origins, destinations = np.unravel_index(cells, (*shape, len(names)))
        least = np.fmin(coverage[origins, intervals], coverage[destinations, intervals])
        columns = (intervals, origins, destinations, np.bincount(which, trips.counts).astype(int), least)
        spans_s = list(pairwise((edges * 60.0).tolist()))
        for interval, origin, destination, vehicles, covered in zip(*(each.tolist() for each in columns), strict=True):
            if vehicles > 0:
                (from_s, until_s), rate = spans_s[interval], rates[interval][origin]
                yield Flow(from_s, until_s, names[origin], names[destination], vehicles, rate, share(covered))


def _by_place(tally: Tally, places: Indices, shape: tuple[int, int]) -> Floats:
    """Intervals x places."""
    cells = tally.times * shape[1] + places[tally.cameras]
    return np.bincount(cells, tally.counts, shape[0] * shape[1]).astype(float).reshape(shape)
