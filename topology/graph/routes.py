"""The camera graph's routes, as counts that add up and fade. A route joins one camera's exit to another's entry."""

from dataclasses import dataclass, replace

import numpy as np

from topology.arrays import Floats, Indices, Mask, Singles, joined, taken
from topology.graph.gates import WAYS, Gates
from topology.graph.travel_time import BINS, CENTRES_S, ZERO_BIN

GATE_BITS = 20
MEMORY_DEPARTURES = 3000.0
"""A route's counts fade over this many vehicles through its exit, so a quiet road is remembered for longer."""
RECENT_S, RECENT_LINKS = 150.0, 10.0
"""Recent times fade over this long, and give way to newer ones beyond this many."""


def route_keys(sources: Indices, targets: Indices) -> Indices:
    return sources << GATE_BITS | targets


@dataclass(frozen=True, slots=True)
class Routes:
    """Sorted by key. A link counts by its probability."""

    keys: Indices
    counts: Singles
    """Routes x bins of travel time."""
    recent: Singles
    """The same, for the last few vehicles."""
    timed: Singles
    """The same, for this run's links alone, as the clocks may have moved since another."""
    unseen: Singles
    """The same, for the time that this run's sure links spent out of both cameras' sight."""
    sure: Floats
    """How many of all its links were sure."""
    departures: Floats
    arrivals: Floats
    """All vehicles through its exit, and through its entry, while its links were counted."""
    surplus: Floats
    """The sum of its links' cosines, less those that their views lead one to expect, in standard deviations."""

    @classmethod
    def unused(cls, keys: Indices) -> "Routes":
        counts, recent, timed, unseen = np.zeros((4, len(keys), BINS), np.float32)
        return cls(keys, counts, recent, timed, unseen, *np.zeros((4, len(keys))))

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def sources(self) -> Indices:
        return self.keys >> GATE_BITS

    @property
    def targets(self) -> Indices:
        return self.keys & (1 << GATE_BITS) - 1

    @property
    def links(self) -> Floats:
        return self.counts.sum(1).astype(float)

    def shifts_s(self, offsets_s: Floats) -> Floats:
        """How much the cameras' clocks add to each one's travel times."""
        return offsets_s[self.targets // WAYS] - offsets_s[self.sources // WAYS]

    def means_s(self) -> Floats:
        return self.counts @ CENTRES_S / (self.links + 1e-9)

    def including(self, keys: Indices) -> "Routes":
        if not len(new := np.setdiff1d(keys, self.keys)):
            return self
        routes = joined(self, Routes.unused(new))
        return taken(routes, np.argsort(routes.keys))

    def untimed(self) -> "Routes":
        """As another run takes them over."""
        return replace(self, timed=np.zeros_like(self.timed), unseen=np.zeros_like(self.unseen))

    def between(self, cameras: Mask) -> Mask:
        """Those with both ends among these."""
        return cameras[self.sources // WAYS] & cameras[self.targets // WAYS]

    def turned_round(self, backward: Mask, gates: Gates) -> "Routes":
        """With those routes led the other way, at minus their times."""
        old, exits, entries = taken(self, backward), gates.usual_exits(), gates.usual_entries()
        keys, places = np.unique(route_keys(exits[old.targets], entries[old.sources]), return_index=True)
        new = replace(Routes.unused(keys), departures=old.arrivals[places], arrivals=old.departures[places])
        new.counts[:, : 2 * ZERO_BIN] = old.counts[places, 2 * ZERO_BIN - 1 :: -1]
        routes = joined(taken(self, ~backward & ~np.isin(self.keys, keys)), new)
        return taken(routes, np.argsort(routes.keys))

    def plus(self, more: "Routes", learning: Mask, elapsed_s: float) -> "Routes":
        """`more` has the same keys. Routes that aren't `learning` only follow its recent times."""
        kept = np.exp(-more.departures * learning / MEMORY_DEPARTURES)
        kept_rows, learning_rows = kept[:, None].astype(np.float32), learning[:, None]
        room = (RECENT_LINKS - more.links).clip(0) / (self.recent.sum(1) + 1e-9)
        recently = np.minimum(room, np.exp(-elapsed_s / RECENT_S))[:, None].astype(np.float32)
        return replace(
            self,
            counts=_faded(self.counts, kept_rows) + more.counts * learning_rows,
            recent=_faded(self.recent, recently) + more.counts,
            timed=_faded(self.timed, kept_rows) + more.timed * learning_rows,
            unseen=_faded(self.unseen, kept_rows) + more.unseen * learning_rows,
            sure=self.sure * kept + more.sure * learning,
            departures=self.departures * kept + more.departures * learning,
            arrivals=self.arrivals * kept + more.arrivals * learning,
            surplus=self.surplus * kept + more.surplus * learning,
        )


def _faded(counts: Singles, kept: Singles) -> Singles:
    """Left to dwindle, counts would become subnormal numbers, with which arithmetic is slow."""
    return counts * kept * (counts > 1e-6)
