"""What the training split's labelled trips show of the roads. A gate is a camera and a direction along the road."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pipeline.veri.folder import Pictures, Split
from pipeline.veri.passes import Passes, pairs_within, trips_of
from topology.arrays import Floats, Indices
from topology.graph.travel_time import BINS, EDGES_S, bins_of, smoothed_shares

TRACK_GAP_S = 2.0
"""Without labels, a camera's pictures that are closer in time than this are taken for one pass."""
NEARBY_S, CLEARLY_APART_M = 30.0, 100.0
"""A pass's direction is a vote of the vehicle's passes about this soon before and after, at cameras this far away."""
MIN_UNLINKED_SHARE = 0.03
LEAST_DENSITY_PER_S = 1e-7


def gates_of(pictures: Pictures) -> Indices:
    """Rows x directions: against the order of camera_ID.txt, and with it."""
    return 2 * pictures.cameras[:, None] + (0, 1)


@dataclass(frozen=True, slots=True)
class Roads:
    """Tables are gates x gates x bins of travel time, and one more bin for all longer times."""

    shares: Floats
    """Of all passes, at each gate."""
    seen_again_per_s: Floats
    """How often a vehicle at one gate is at the other that much later."""
    seen_next_per_s: Floats
    """The same, with no pass in between."""
    begin_shares: Floats
    end_shares: Floats
    pictures_per_pass: float

    @classmethod
    def learn(cls, train: Split, distances_m: Floats) -> Self:
        grouped = Passes.labelled(train, TRACK_GAP_S)
        passes, vehicles = grouped.middles, grouped.shared(train.vehicles)
        pairs, trips = pairs_within(vehicles), trips_of(passes, vehicles)
        links = np.concatenate([trip[:-1] for trip in trips]), np.concatenate([trip[1:] for trip in trips])
        gates = 2 * passes.cameras + _directions(passes, *pairs, distances_m)
        counts = np.bincount(gates, minlength=2 * len(distances_m)).astype(float) + 1
        again, following = (_densities(passes, gates, counts, *each) for each in (pairs, links))
        ends, begins = (
            np.maximum(1 - np.bincount(gates[side], minlength=len(counts)) / counts, MIN_UNLINKED_SHARE)
            for side in links
        )
        size = float(np.median(np.bincount(grouped.of_picture)))
        return cls(counts / counts.sum(), again, following, begins, ends, size)

    def same_vehicle_odds(self, pictures: Pictures, rows: Indices, directions: Floats, passes_per_s: float) -> Floats:
        """Rows x pictures, each pair on its own: the density of its gap over the rate of arrivals at the other gate."""
        odds, gates = np.zeros((len(rows), len(pictures))), gates_of(pictures)
        # Earlier pictures first, then later ones.
        signed = np.concatenate(
            [
                self.seen_again_per_s.swapaxes(0, 1) / self.shares[:, None, None],
                self.seen_again_per_s / self.shares[:, None],
            ],
            axis=2,
        )
        for place, row in enumerate(rows.tolist()):
            gaps_s = pictures.times_s - pictures.times_s[row]
            bins = time_bins(np.abs(gaps_s)) + (BINS + 1) * (gaps_s >= 0)
            table = np.tensordot(directions[row], signed[gates[row]], 1)
            odds[place] = np.einsum("ij,ij->i", table[gates, bins[:, None]], directions)
        return odds / passes_per_s


def time_bins(gaps_s: Floats) -> Indices:
    return np.where(gaps_s < EDGES_S[-1], bins_of(gaps_s), BINS)


def _directions(passes: Pictures, earlier: Indices, later: Indices, distances_m: Floats) -> Indices:
    sources, targets = passes.cameras[earlier], passes.cameras[later]
    votes = np.sign(targets - sources) * np.minimum(distances_m[sources, targets], CLEARLY_APART_M)
    votes *= np.exp((passes.times_s[earlier] - passes.times_s[later]) / NEARBY_S)
    return (np.bincount(np.r_[earlier, later], np.r_[votes, votes], len(passes)) > 0).astype(np.intp)


def _densities(passes: Pictures, gates: Indices, counts: Floats, earlier: Indices, later: Indices) -> Floats:
    table = np.zeros((len(counts), len(counts), BINS + 1))
    np.add.at(table, (gates[earlier], gates[later], time_bins(passes.times_s[later] - passes.times_s[earlier])), 1)
    for route in table.reshape(-1, BINS + 1):
        if timed := route[:-1].sum():
            route[:-1] = timed * smoothed_shares(route[:-1]) / np.diff(EDGES_S)
        route[-1] /= passes.span_s
        route[:-1] += route[-1]
    return table / counts[:, None, None] + LEAST_DENSITY_PER_S
