"""The sightings that the graph can't explain. New routes are looked for among them: the rest only add noise."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from topology.arrays import Indices, Mask, Singles, unit_rows
from topology.assignment import MIN_CONFIDENCE
from topology.gates import WAYS
from topology.window import NO_ROW, Window

MIN_ROWS = 4
COARSE_WEIGHT = 2.5
"""A direction of the coarse band counts for this many of the fine band."""
STRANGER_SHARE = 0.5
"""An entry is a stranger if more of its sightings than this are linked to nothing."""


@dataclass(frozen=True, slots=True)
class LooseEnds:
    window: Window
    coarse_scale: float
    spread: float
    """The standard deviation of the product of two unrelated `vectors`."""
    beginnings: list[Indices]
    """For each entry, the rows that follow nothing."""
    endings: list[Indices]
    """For each camera, the rows that nothing follows, grouped by exit."""
    departures: list[Indices]
    """For each camera, all rows, grouped by exit."""
    strangers: Mask

    @classmethod
    def of(cls, window: Window, gates: int, freedom: float) -> "LooseEnds":
        follows = (window.confidence > MIN_CONFIDENCE) & (window.previous != NO_ROW)
        followed = np.zeros(len(window), bool)
        followed[window.previous[follows]] = True
        # Once some rows have been weighed, those that haven't been say nothing.
        follows |= window.undecided & ~window.undecided.all()
        alone = np.bincount(window.entries, ~follows & ~followed, gates)
        coarse = window.coarse[:: len(window) // 1000 + 1]
        scale = float(np.sqrt(COARSE_WEIGHT / freedom * coarse.any(0).sum() / ((coarse**2).sum(1).mean() + 1e-9)))
        first, second = np.random.default_rng(0).integers(len(window), size=(2, 3000))
        products = (_vectors(window, first, scale) * _vectors(window, second, scale)).sum(1)
        return cls(
            window,
            scale,
            max(float(np.sqrt(np.mean(products**2 * (first != second)))), 1e-3),
            _grouped(np.flatnonzero(~follows), window.entries, gates, 1),
            _grouped(np.flatnonzero(~followed), window.exits, gates, WAYS),
            _grouped(np.arange(len(window)), window.exits, gates, WAYS),
            alone > STRANGER_SHARE * np.bincount(window.entries, ~window.undecided | window.undecided.all(), gates),
        )

    def vectors(self, rows: Indices) -> Singles:
        """Both bands in one, so that a matrix product compares many sightings."""
        return _vectors(self.window, rows, self.coarse_scale)

    def searches(self, camera: int, others: list[int]) -> Iterator[tuple[list[Indices], Indices]]:
        """Entries' rows, and departures to compare them with. A stranger may stand in the middle of a known route."""
        entries = [gate for gate in range(camera * WAYS, (camera + 1) * WAYS) if len(self.beginnings[gate]) >= MIN_ROWS]
        for is_stranger, departures in ((True, self.departures), (False, self.endings)):
            if chosen := [self.beginnings[gate] for gate in entries if self.strangers[gate] == is_stranger]:
                rows = np.concatenate([departures[other] for other in sorted(others)])
                if len(rows):
                    yield chosen, rows


def _vectors(window: Window, rows: Indices, coarse_scale: float) -> Singles:
    fine = window.fine[rows] * window.scales[rows, None]
    return unit_rows(np.concatenate([fine, window.coarse[rows] * np.float32(coarse_scale)], 1))


def _grouped(rows: Indices, gates: Indices, count: int, per_group: int) -> list[Indices]:
    rows = rows[np.argsort(gates[rows], kind="stable")]
    return np.split(rows, np.searchsorted(gates[rows], np.arange(per_group, count, per_group)))
