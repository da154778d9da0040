"""A table of totals: how many vehicles of each sort a camera saw in each minute. Tables add and subtract."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from topology.arrays import Indices, Mask, taken

LABEL_BITS, STEP_BITS = 18, 9
LAST_LABEL, LAST_STEP = (1 << LABEL_BITS) - 1, (1 << STEP_BITS) - 1
SOURCE_SHIFT = 2 * LABEL_BITS + STEP_BITS
"""A key packs a source, a target, a class and a step, from its highest bits down. The first three are labels."""
HEADING_STEPS = 24
NO_HEADING = HEADING_STEPS


class Kind(IntEnum):
    """What a table counts, and so what its keys mean. Every key has the vehicle's class."""

    PASSES = 0
    """Sightings. The step is the heading in the picture."""
    CROSSINGS = 1
    """The source is a counting line, and the target is the direction's name."""
    TURNS = 2
    """The source and the target are arms."""
    HOPS = 3
    """Links, at the camera and time of their arrival. The source is a camera, and the step is the travel time."""
    LONG_HOPS = 4
    """The same for every other two cameras or lines of one journey. The target is the camera or a line of it."""
    TRIPS = 5
    """Whole journeys, where and when they begin. The target is their last camera, if they have a link."""
    CORRECTIONS = 6
    """The same keys. It says how the trips would change if broken journeys were whole, for each share of breaks."""


@dataclass(frozen=True, slots=True)
class Totals:
    cameras: Indices
    times: Indices
    """Minutes since 1970, or the numbers of a question's intervals."""
    keys: Indices
    counts: Indices

    @classmethod
    def of(
        cls,
        cameras: Indices,
        times_s: ArrayLike,
        classes: ArrayLike,
        *,
        sources: ArrayLike = 0,
        targets: ArrayLike = 0,
        steps: ArrayLike = 0,
    ) -> "Totals":
        """One vehicle for each row. All but times and steps are the catalogue's labels."""
        keys = np.zeros_like(cameras)
        for field, bits in ((sources, 0), (targets, LABEL_BITS), (classes, LABEL_BITS), (steps, STEP_BITS)):
            keys = keys << bits | np.asarray(field, np.intp)
        return cls(cameras, np.floor_divide(times_s, 60).astype(np.intp), keys, np.ones_like(cameras))

    @classmethod
    def joined(cls, parts: Sequence["Totals"]) -> "Totals":
        if len(parts) == 1:
            return parts[0]
        columns = [(each.cameras, each.times, each.keys, each.counts) for each in parts or [NOTHING]]
        return cls(*map(np.concatenate, zip(*columns, strict=True)))

    def __len__(self) -> int:
        return len(self.keys)

    def __neg__(self) -> "Totals":
        return replace(self, counts=-self.counts)

    @property
    def sources(self) -> Indices:
        return self.keys >> SOURCE_SHIFT

    @property
    def targets(self) -> Indices:
        return self.keys >> LABEL_BITS + STEP_BITS & LAST_LABEL

    @property
    def classes(self) -> Indices:
        return self.keys >> STEP_BITS & LAST_LABEL

    @property
    def steps(self) -> Indices:
        return self.keys & LAST_STEP

    def where(self, rows: Mask) -> "Totals":
        return taken(self, rows)

    def without_classes(self) -> "Totals":
        return replace(self, keys=self.keys & ~(LAST_LABEL << STEP_BITS))

    def summed(self) -> "Totals":
        """One row for each camera, time and key that has any vehicles, in that order."""
        if not self:
            return self
        ordered = taken(self, np.lexsort((self.keys, self.cameras << 32 | self.times)))
        firsts = run_starts(ordered.cameras, ordered.times, ordered.keys)
        sums = replace(taken(ordered, firsts), counts=np.add.reduceat(ordered.counts, firsts))
        return sums.where(sums.counts != 0)


NOTHING = Totals(*np.zeros((4, 0), np.intp))
TotalsByKind = list[tuple[Kind, Totals]]


def run_starts(*columns: Indices) -> Indices:
    """The rows that differ from the one before, in any column."""
    differs = np.zeros(len(columns[0]), bool)
    differs[:1] = True
    for column in columns:
        differs[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(differs)
