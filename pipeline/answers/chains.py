"""What links add to the totals: travel times between every two places of a journey, and the journey's new end."""

from dataclasses import dataclass

import numba
import numpy as np

from pipeline.answers.durations import STOPPED, steps_of
from pipeline.answers.passes import HEADINGS, Passes
from pipeline.answers.stoppers import Hops
from pipeline.answers.tally import LABEL_BITS, LAST_STEP, Kind, Tallies, Tally
from topology.arrays import Indices, Mask

MOST_LINKS_BETWEEN = 100
"""Places further apart than this in one journey get no travel time."""
WAYS_THROUGH = 8


@dataclass(frozen=True, slots=True)
class Chains:
    """Sightings, journey by journey and in order. A row also stands for the link that leads to it."""

    journeys: Indices
    steps: Indices
    is_new: Mask
    """Whether its link is one of those to be tallied."""

    @classmethod
    def unlinked(cls, count: int) -> "Chains":
        return cls(np.arange(count), np.zeros(count, np.intp), np.ones(count, bool))

    def new_links(self) -> Indices:
        """The rows of those whose sighting before is still stored."""
        return np.flatnonzero(self.is_new[1:] & (np.diff(self.journeys) == 0) & (np.diff(self.steps) == 1)) + 1


def hops_of(chains: Chains, passes: Passes) -> Hops:
    rows = chains.new_links()
    ways = passes.cameras[rows - 1] << LABEL_BITS | passes.cameras[rows]
    through = (passes.headings[rows] + 1) * WAYS_THROUGH // HEADINGS % WAYS_THROUGH
    return Hops(ways * WAYS_THROUGH + through, passes.ends_s[rows - 1], passes.ends_s[rows])


def sighting_tallies(passes: Passes) -> Tallies:
    """Until it is linked, a sighting is a whole journey. Two lines in one picture already have a travel time."""
    count = len(passes.cameras)
    trips = Tally.of(passes.cameras, passes.ends_s, passes.classes).where(passes.counted)
    times = _travel_times(Chains.unlinked(count), passes, np.zeros(count, bool), within=True)
    return [*passes.tallies(), (Kind.TRIPS, trips), *times]


def link_tallies(chains: Chains, passes: Passes, stopped: Mask) -> Tallies:
    """Each new link takes back the two journeys that it joins, and adds the longer one."""
    rows = chains.new_links()
    origins = np.searchsorted(chains.journeys, chains.journeys[rows])
    whole = chains.steps[origins] == 0
    rows, origins = rows[whole], origins[whole]

    def trips(first: Indices, last: Indices) -> Tally:
        links = chains.steps[last] - chains.steps[first]
        targets, steps = passes.cameras[last] * (links > 0), links.clip(max=LAST_STEP)
        tally = Tally.of(
            passes.cameras[first], passes.ends_s[first], passes.classes[first], targets=targets, steps=steps
        )
        return tally.where(passes.counted[first] & passes.counted[last])

    change = Tally.joined([trips(origins, rows), -trips(origins, rows - 1), -trips(rows, rows)])
    return [(Kind.TRIPS, change), *_travel_times(chains, passes, stopped, within=False)]


def _travel_times(chains: Chains, passes: Passes, stopped: Mask, *, within: bool) -> Tallies:
    """A vehicle visits each line that it crosses, and then the camera itself, as it leaves the picture."""
    over, seen = passes.crossings, np.flatnonzero(passes.counted & (not within))
    on_line = over.lines > 0
    rows, places = np.r_[over.rows[on_line], seen], np.r_[over.lines[on_line], passes.cameras[seen]]
    times_s = np.r_[over.times_s[on_line], passes.ends_s[seen]]
    order = np.lexsort((times_s, rows))
    rows, places, times_s = rows[order], places[order], times_s[order]
    earlier, later = _pairs(chains.journeys[rows], rows, places, chains.is_new[rows], within)

    first, last, stops = rows[earlier], rows[later], stopped.cumsum()
    steps = np.where(stops[last] > stops[first], STOPPED, steps_of(times_s[later] - times_s[earlier]))
    cameras = passes.cameras[last]
    tally = Tally.of(
        cameras, times_s[later], passes.classes[last], sources=places[earlier], targets=places[later], steps=steps
    )
    is_hop = (last == first + 1) & (places[earlier] == passes.cameras[first]) & (places[later] == cameras)
    return [(Kind.HOPS, tally.where(is_hop)), (Kind.REACHES, tally.where(~is_hop))]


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
