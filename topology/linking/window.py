"""Recent sightings of one embedding space, as columns, with what has been decided about each."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from topology.arrays import Embeddings, Floats, Indices, Mask, Singles, taken
from topology.graph.gates import WAYS
from topology.linking.cues import Cue
from topology.looks.appearance import SAMPLE, Appearance, Examples
from topology.looks.odds import Looks

NO_ROW = -1
GATE_SPAN_S = 1e7
"""Longer than any window. Gate * GATE_SPAN_S + time sorts by gate, and then by time."""
RATE_SPAN_S, MIN_RATE_SPAN_S = 300.0, 60.0
BLOCK = 2000
LEAST_EXAMPLE_CONFIDENCE = 0.2


@dataclass(slots=True)
class Window:
    """Rows are in the order in which they were admitted, which is nearly that of `ends_s`."""

    starts_s: Floats
    ends_s: Floats
    entries: Indices
    exits: Indices
    views: Indices
    embeddings: NDArray[np.float16]
    coarse: Singles
    rarity: Singles
    twins: Singles
    fine: NDArray[np.int8]
    scales: Singles
    undecided: Mask
    followed: Mask
    previous: Indices
    """The likeliest row before each, linked or not."""
    confidence: Floats
    cues: Singles
    """Of the pair with that row."""

    @staticmethod
    def undecided_columns(count: int) -> tuple[Mask, Mask, Indices, Floats, Singles]:
        cues = np.zeros((count, len(Cue)), np.float32)
        return np.ones(count, bool), np.zeros(count, bool), np.full(count, NO_ROW), np.zeros(count), cues

    def __len__(self) -> int:
        return len(self.ends_s)

    @property
    def cameras(self) -> Indices:
        return self.exits // WAYS

    def reopened(self) -> "Window":
        """As if nothing had been decided. It shares the other columns."""
        undecided, followed, previous, confidence, cues = self.undecided_columns(len(self))
        return replace(
            self, undecided=undecided, followed=followed, previous=previous, confidence=confidence, cues=cues
        )

    def without_first(self, count: int) -> "Window":
        rest = taken(self, slice(count, None))
        rest.previous = np.maximum(rest.previous - count, NO_ROW)
        return rest

    def looks(self, appearance: Appearance) -> Looks:
        return appearance.looks((self.coarse, self.rarity, self.twins, self.fine, self.scales), self.views)

    def look_again(self, appearance: Appearance, means: Embeddings) -> None:
        for first in range(0, len(self), BLOCK):
            rows = slice(first, first + BLOCK)
            bands = appearance.bands(self.embeddings[rows].astype(np.float32) - means[self.exits[rows]])
            self.coarse[rows], self.rarity[rows], self.twins[rows], self.fine[rows], self.scales[rows] = bands

    def examples(self, means: Embeddings) -> Examples:
        """An even sample of its likely links, and of other rows while those are few."""
        later = np.flatnonzero((self.previous != NO_ROW) & (self.confidence > LEAST_EXAMPLE_CONFIDENCE))
        later = later[:: len(later) // SAMPLE + 1]
        later = later[np.argsort(self.exits[self.previous[later]], kind="stable")]
        others = np.setdiff1d(np.arange(0, len(self), len(self) // SAMPLE + 1), np.r_[later, self.previous[later]])
        rows = np.r_[self.previous[later], later, others if len(later) < SAMPLE / 2 else others[:0]]
        centred = self.embeddings[rows].astype(np.float32) - means[self.exits[rows]]
        return Examples(centred, self.views[rows], self.confidence[later])

    def keys(self, gates: Indices, rows: Indices) -> Floats:
        return gates * GATE_SPAN_S + (self.ends_s[rows] - self.ends_s[0])

    def arrivals_per_s(self, rows: Indices) -> Floats:
        """The flow through the entry of each, at about its time."""
        ends_s = self.ends_s[rows]
        near = np.flatnonzero(self.ends_s >= ends_s.min() - RATE_SPAN_S)
        keys, own = np.sort(self.keys(self.entries[near], near)), self.keys(self.entries[rows], rows)
        after_s = np.minimum(self.ends_s.max() - ends_s, RATE_SPAN_S / 2)
        before_s = np.minimum(ends_s - self.ends_s.min(), RATE_SPAN_S - after_s)
        count = np.searchsorted(keys, own + after_s, "right") - np.searchsorted(keys, own - before_s)
        return (count + 1) / np.maximum(before_s + after_s, MIN_RATE_SPAN_S)
