"""What links add to the totals: travel times between every two places of a journey, and the journey's new end."""

from dataclasses import dataclass, replace

import numba
import numpy as np

from pipeline.totals.histograms import STOPPED, steps_of
from pipeline.totals.passes import Passes
from pipeline.totals.stopping import Hops
from pipeline.totals.table import HEADING_STEPS, LABEL_BITS, Kind, Totals, TotalsByKind, run_starts
from topology.arrays import Indices, Mask

MOST_LINKS_BETWEEN = 100
"""Places further apart than this in one journey get no travel time."""
WAYS_THROUGH = 8
"""Vehicles are compared with those that go through the next picture in the same one of so many directions."""


@dataclass(frozen=True, slots=True)
class Journeys:
    """Sightings, journey by journey and in order. A row also stands for the link that leads to it."""

    numbers: Indices
    steps: Indices
    is_new: Mask
    """Whether its link is one of those to be added."""

    @classmethod
    def unlinked(cls, count: int) -> "Journeys":
        return cls(np.arange(count), np.zeros(count, np.intp), np.ones(count, bool))

    def origins(self, rows: Indices) -> Indices:
        """The first row of each one's journey."""
        return np.searchsorted(self.numbers, self.numbers[rows])

    def new_links(self) -> Indices:
        """The rows of those whose sighting before is still stored."""
        return np.flatnonzero(self.is_new[1:] & (np.diff(self.numbers) == 0) & (np.diff(self.steps) == 1)) + 1


def hops_of(journeys: Journeys, passes: Passes) -> Hops:
    rows = journeys.new_links()
    ways = passes.cameras[rows - 1] << LABEL_BITS | passes.cameras[rows]
    through = (passes.headings[rows] + 1) * WAYS_THROUGH // HEADING_STEPS % WAYS_THROUGH
    return Hops(ways * WAYS_THROUGH + through, passes.ends_s[rows - 1], passes.ends_s[rows])


def sighting_totals(passes: Passes) -> TotalsByKind:
    """Until it is linked, a sighting is a whole journey. Two lines in one picture already have a travel time."""
    count = len(passes.cameras)
    trips = Totals.of(passes.cameras, passes.ends_s, passes.classes).where(passes.counted)
    times = _travel_times(Journeys.unlinked(count), passes, np.zeros(count, bool), within=True)
    return [*passes.totals(), (Kind.TRIPS, trips), *times]


def link_totals(journeys: Journeys, passes: Passes, stopped: Mask) -> TotalsByKind:
    """A journey that has grown is taken back as it was, and added as it is."""
    rows = journeys.new_links()
    rows = rows[journeys.steps[journeys.origins(rows)] == 0]
    firsts = run_starts(journeys.numbers[rows])
    ends_then, ends_now = rows[firsts] - 1, rows[np.r_[firsts, len(rows)][1:] - 1]
    then, now = (_whole_journeys(passes, journeys.origins(ends), ends) for ends in (ends_then, ends_now))
    return [
        *now,
        *((kind, -totals) for kind, totals in then),
        (Kind.TRIPS, -_trips(passes, rows, rows, 1)),
        *_travel_times(journeys, passes, stopped, within=False),
    ]


def _whole_journeys(passes: Passes, origins: Indices, ends: Indices) -> TotalsByKind:
    """Each link is a chance to break a journey into a head and a tail. See od.py."""
    links = ends - origins
    inner = (links - 1).clip(0)
    which = np.repeat(np.arange(len(ends)), inner)
    cuts = origins[which] + 1 + np.arange(len(which)) - (inner.cumsum() - inner)[which]
    heads, tails = _trips(passes, origins[which], cuts, -1), _trips(passes, cuts, ends[which], -1)
    corrections = Totals.joined([_trips(passes, origins, ends, links), heads, tails])
    return [(Kind.TRIPS, _trips(passes, origins, ends, 1)), (Kind.CORRECTIONS, corrections)]


def _trips(passes: Passes, first: Indices, last: Indices, vehicles: Indices | int) -> Totals:
    targets = np.where(last > first, passes.cameras[last], 0)
    totals = Totals.of(passes.cameras[first], passes.ends_s[first], passes.classes[first], targets=targets)
    return replace(totals, counts=totals.counts * vehicles).where(passes.counted[first] & passes.counted[last])


def _travel_times(journeys: Journeys, passes: Passes, stopped: Mask, *, within: bool) -> TotalsByKind:
    """A vehicle visits each line that it crosses, and then the camera itself, if it is seen to leave the picture."""
    seen = np.zeros(0, np.intp) if within else np.flatnonzero(passes.counted & ~passes.cut_short)
    over, on_line = passes.crossings, passes.crossings.lines > 0
    rows, places = np.r_[over.rows[on_line], seen], np.r_[over.lines[on_line], passes.cameras[seen]]
    times_s = np.r_[over.times_s[on_line], passes.ends_s[seen]]
    order = np.lexsort((times_s, rows))
    rows, places, times_s = rows[order], places[order], times_s[order]
    earlier, later = _pairs(journeys.numbers[rows], rows, places, journeys.is_new[rows], within)

    first, last, stops = rows[earlier], rows[later], stopped.cumsum()
    steps = np.where(stops[last] > stops[first], STOPPED, steps_of(times_s[later] - times_s[earlier]))
    cameras = passes.cameras[last]
    totals = Totals.of(
        cameras, times_s[later], passes.classes[last], sources=places[earlier], targets=places[later], steps=steps
    )
    is_hop = (last == first + 1) & (places[earlier] == passes.cameras[first]) & (places[later] == cameras)
    return [(Kind.HOPS, totals.where(is_hop)), (Kind.LONG_HOPS, totals.where(~is_hop))]


@numba.njit(nogil=True, cache=True)
def _pairs(journeys: Indices, rows: Indices, places: Indices, is_new: Mask, within: bool) -> tuple[Indices, Indices]:
    """Each new visit, with the last one to each other place since the vehicle was here before, and with that one.

    `within` asks for the pairs that lie in one sighting, and otherwise it is the rest.
    """
    earlier, later = [], []
    met_by = np.full(places.max() + 1 if len(places) else 0, -1)
    for visit in range(len(places)):
        before = visit - 1 if is_new[visit] else -1
        while before >= 0 and journeys[before] == journeys[visit] and rows[visit] - rows[before] <= MOST_LINKS_BETWEEN:
            returns = places[before] == places[visit]
            if met_by[places[before]] != visit and (rows[before] == rows[visit]) == within and not (within and returns):
                earlier.append(before)
                later.append(visit)
            met_by[places[before]] = visit
            before = -1 if returns else before - 1
    return np.array(earlier, np.intp), np.array(later, np.intp)
