"""The sightings that the graph can't explain. New routes are looked for among them: the rest only add noise."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numba
import numpy as np
from numpy.typing import NDArray

from topology.arrays import Floats, Indices, Mask, Singles, unit_rows
from topology.graph.gates import WAYS
from topology.learning.light import followers, light_directions
from topology.linking.window import NO_ROW, Window
from topology.looks.odds import COARSE

MIN_ROWS = 4
EXPLAINED = 0.7
"""A less confident link may stand in for a route that is not yet known."""
COARSE_WEIGHT = 1.5
"""A direction of the coarse band counts for this many of the fine band."""
SIGHTINGS_PER_VECTOR = 4
STRANGER_SHARE = 0.5
"""An entry is a stranger if more of all its sightings than this are in the window, and linked to nothing."""


@dataclass(frozen=True, slots=True)
class LooseEnds:
    window: Window
    before: Indices
    after: Indices
    """Each row's neighbours in its journey."""
    journeys: Indices
    coarse_scale: float
    light: Singles
    """The directions that are taken out of every vector."""
    beginnings: list[Indices]
    """For each entry, the rows that follow nothing."""
    endings: list[Indices]
    """For each camera, the rows that nothing follows, grouped by exit."""
    departures: list[Indices]
    """For each camera, all rows, grouped by exit."""
    strangers: Mask
    _cached: dict[tuple[int, bool], Singles] = field(default_factory=dict)

    @classmethod
    def of(cls, window: Window, passes: Floats, freedom: float, *, thorough: bool) -> "LooseEnds":
        """`passes` is the number of vehicles that have ever used each entry.

        If `thorough`, every row is loose. That finds one vehicle's two interleaved journeys, each of which skips the
        other's cameras, as happens where those see it from the other side.
        """
        gates, rows, after = len(passes), np.arange(len(window)), np.full(len(window), NO_ROW)
        before = np.where(window.confidence > EXPLAINED, window.previous, NO_ROW)
        after[before[before != NO_ROW]] = rows[before != NO_ROW]
        journeys = np.where(before == NO_ROW, rows, before)
        for _ in range(SIGHTINGS_PER_VECTOR):
            journeys = journeys[journeys]
        # Once some rows have been weighed, those that haven't been say nothing.
        unweighed = window.undecided & ~window.undecided.all()
        begins, ends = (before == NO_ROW) & ~unweighed | thorough, (after == NO_ROW) & ~unweighed | thorough
        alone, unknown = (np.bincount(window.entries, each, gates) for each in (begins & ends, unweighed))
        coarse = window.coarse[:: len(window) // 1000 + 1]
        scale = float(np.sqrt(COARSE_WEIGHT / freedom * coarse.any(0).sum() / ((coarse**2).sum(1).mean() + 1e-9)))
        own = _sums(window.coarse, scale, window.fine, window.scales, followers(window), np.full(len(window), NO_ROW))
        return cls(
            window,
            before,
            after,
            journeys,
            scale,
            light_directions(unit_rows(own)),
            _grouped(rows[begins], window.entries, gates, 1),
            _grouped(rows[ends], window.exits, gates, WAYS),
            _grouped(rows, window.exits, gates, WAYS),
            alone > STRANGER_SHARE * (passes - unknown),
        )

    def leaving(self, rows: Indices) -> Singles:
        """Unit vectors of both bands, averaged over the journey so far, which leaves what shows from every side."""
        return self._vectors(rows, self.before)

    def arriving(self, rows: Indices) -> Singles:
        """The same, over the journey onward."""
        return self._vectors(rows, self.after)

    def spread(self) -> float:
        """The standard deviation of the product of two unrelated vectors."""
        rng, groups = np.random.default_rng(0), (self.endings, self.beginnings)
        first, second = (rng.choice(np.r_[0, *group], 3000) for group in groups)
        products = np.einsum("ij,ij->i", self.leaving(first), self.arriving(second))
        return max(float(np.sqrt(np.mean(products**2 * (self.journeys[first] != self.journeys[second])))), 1e-3)

    def searches(self, camera: int, others: list[int]) -> Iterator[tuple[list[Indices], Indices, Singles]]:
        """Entries' rows, and departures with their vectors. A stranger may stand in the middle of a known route."""
        entries = [gate for gate in range(camera * WAYS, (camera + 1) * WAYS) if len(self.beginnings[gate]) >= MIN_ROWS]
        for is_stranger, departures in ((True, self.departures), (False, self.endings)):
            chosen = [self.beginnings[gate] for gate in entries if self.strangers[gate] == is_stranger]
            if chosen and len(rows := np.concatenate([departures[other] for other in sorted(others)])):
                for other in others:
                    if (other, is_stranger) not in self._cached:
                        self._cached[other, is_stranger] = self.leaving(departures[other])
                yield chosen, rows, np.concatenate([self._cached[other, is_stranger] for other in sorted(others)])

    def _vectors(self, rows: Indices, onward: Indices) -> Singles:
        window = self.window
        sums = _sums(window.coarse, self.coarse_scale, window.fine, window.scales, rows, onward)
        return unit_rows(sums - sums @ self.light @ self.light.T)


def _grouped(rows: Indices, gates: Indices, count: int, per_group: int) -> list[Indices]:
    rows = rows[np.argsort(gates[rows], kind="stable")]
    return np.split(rows, np.searchsorted(gates[rows], np.arange(per_group, count, per_group)))


@numba.njit(nogil=True, cache=True, fastmath=True)
def _sums(
    coarse: Singles, coarse_scale: float, fine: NDArray[np.int8], scales: Singles, rows: Indices, onward: Indices
) -> Singles:
    """Each row's own coarse band, which averaging would only make louder, and the sum of the fine bands."""
    sums = np.zeros((len(rows), COARSE + fine.shape[1]), np.float32)
    for place in range(len(rows)):
        row, count = rows[place], 0
        while row != NO_ROW and count < SIGHTINGS_PER_VECTOR:
            scale = scales[row]
            for column in range(fine.shape[1]):
                sums[place, COARSE + column] += scale * np.float32(fine[row, column])
            row, count = onward[row], count + 1
        for column in range(COARSE):
            sums[place, column] = coarse[rows[place], column] * coarse_scale * np.sqrt(count)
    return sums
