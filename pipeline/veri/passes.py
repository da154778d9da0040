"""Groups pictures into passes: one vehicle's way through one camera."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from pipeline.veri.folder import Pictures, Split
from topology.arrays import Floats, Indices

PASS_GAP_S = 30.0
"""A vehicle that is out of a camera's pictures for longer has come back."""
TRIP_GAP_S = 300.0
"""A vehicle that no camera sees for longer has stopped somewhere."""


@dataclass(frozen=True, slots=True)
class Passes:
    of_picture: Indices
    middles: Pictures
    """Each pass's camera and mean time."""

    @classmethod
    def grouped(cls, pictures: Pictures, groups: Indices) -> Self:
        _, firsts, groups = np.unique(groups, return_index=True, return_inverse=True)
        times_s = np.bincount(groups, pictures.times_s) / np.bincount(groups)
        order = np.lexsort((firsts, times_s))
        return cls(np.argsort(order)[groups], Pictures(pictures.cameras[firsts], times_s)[order])

    @classmethod
    def labelled(cls, split: Split, gap_s: float = PASS_GAP_S) -> Self:
        return cls.grouped(split.pictures, runs(split.pictures, split.vehicles, gap_s))

    def __len__(self) -> int:
        return len(self.middles)

    def shared(self, by_picture: Indices) -> Indices:
        """A value that all pictures of a pass have, such as their vehicle."""
        return by_picture[np.unique(self.of_picture, return_index=True)[1]]

    def means(self, by_picture: np.ndarray) -> np.ndarray:
        shares = (1 / np.bincount(self.of_picture)).astype(by_picture.dtype)[self.of_picture]
        return csr_array((shares, (self.of_picture, np.arange(len(shares))))) @ by_picture


def runs(pictures: Pictures, kinds: Indices, gap_s: float) -> Indices:
    """Numbers the runs of pictures of one camera and kind that have no longer gap."""
    order = np.lexsort((pictures.cameras, kinds))
    begins = np.diff(kinds[order]).astype(bool) | np.diff(pictures.cameras[order]).astype(bool)
    begins |= np.diff(pictures.times_s[order]) > gap_s
    return np.r_[0, begins.cumsum()][np.argsort(order)]


def trips_of(passes: Pictures, vehicles: Indices) -> list[Indices]:
    """Each vehicle's passes in the order of time, cut where it stopped."""
    order = np.argsort(vehicles, kind="stable")
    ends = np.diff(vehicles[order]).astype(bool) | (np.diff(passes.times_s[order]) > TRIP_GAP_S)
    return np.split(order, np.flatnonzero(ends) + 1)


def pairs_within(groups: Indices) -> tuple[Indices, Indices]:
    """Every two rows of one group: the earlier, and the later."""
    members = csr_array((np.ones(len(groups), bool), (np.arange(len(groups)), groups)))
    earlier, later = (members @ members.T).nonzero()
    return earlier[earlier < later].astype(np.intp), later[earlier < later].astype(np.intp)


def gaps_s(pictures: Pictures, queries: Indices) -> Floats:
    """Queries x pictures: how much later each picture is."""
    return pictures.times_s - pictures.times_s[queries, None]
