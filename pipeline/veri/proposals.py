"""Shen et al.'s path proposals (section 3.1.1), for every query and picture, and how true they are."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from pipeline.veri.folder import Pictures, Split
from pipeline.veri.passes import TRIP_GAP_S, Passes, trips_of
from topology.arrays import Floats, Indices
from topology.linking.chain import Hops, along

Sequences = set[tuple[int, ...]]
Potential = Callable[[Indices, Indices], Floats]
"""Psi, from 0 to 1, for pairs of an earlier and a later row."""


@dataclass(frozen=True, slots=True)
class Proposed:
    """For the queries of one camera. Arrays begin with queries x pictures."""

    places: Indices
    """Which of all the queries these are."""
    mean_potentials: Floats
    """Zero where no camera sequence fits. The path is then the two pictures alone."""
    hops: Indices
    rows: NDArray[np.int32]
    """Each path's pictures, from the query on, so some go back in time. The first `hops` + 1 count."""


def camera_sequences(train: Split) -> Sequences:
    """Every part of every trip that doesn't come to a camera twice."""
    passes, sequences = Passes.labelled(train), set()
    for trip in trips_of(passes.middles, passes.shared(train.vehicles)):
        cameras = passes.middles.cameras[trip].tolist()
        for first in range(len(cameras)):
            for last in range(first + 1, len(cameras)):
                if cameras[last] in cameras[first:last]:
                    break
                sequences.add(tuple(cameras[first : last + 1]))
    return sequences


def propose_all(pictures: Pictures, queries: Indices, sequences: Sequences, psi: Potential) -> Iterator[Proposed]:
    """Paths grow from the query: forwards to later pictures, and backwards to earlier ones."""

    @cache
    def pairs_between(source: int, target: int) -> tuple[Indices, Indices, Floats]:
        sources, targets = (np.flatnonzero(pictures.cameras == camera) for camera in (source, target))
        earlier, later = pictures.soon_after(sources, targets, TRIP_GAP_S)
        return earlier, later, np.maximum(psi(earlier, later), 1e-30)

    @cache
    def hops_between(source: int, target: int, step: int) -> Hops:
        *ends, potentials = pairs_between(*(source, target)[::step])
        near, far = ends[::step]
        return Hops.of(len(pictures), near, far, np.log(potentials))

    longest = max(map(len, sequences), default=2)
    for camera in np.unique(pictures.cameras[queries]).tolist():
        places = np.flatnonzero(pictures.cameras[queries] == camera)
        best, slots = _direct(places, queries[places], len(pictures), longest), np.zeros(len(pictures), np.intp)
        slots[queries[places]] = np.arange(len(places))
        for step in (1, -1):
            own = {sequence[::step] for sequence in sequences if sequence[::step][0] == camera}
            sums: list[Floats] = [np.zeros(len(places))]
            # Every prefix of a sequence is one too, so `sums` always holds the branch that leads to it.
            for sequence, paths in along(own, queries[places], partial(hops_between, step=step)):
                hops = len(sequence) - 1
                potentials = pairs_between(*sequence[-2:][::step])[2]
                sums[hops:] = [sums[hops - 1][paths.before] + potentials[paths.last_pairs]]
                cells = slots[paths.first] * len(pictures) + paths.last
                better = np.flatnonzero(sums[hops] > hops * best.mean_potentials.ravel()[cells])
                cells = cells[better]
                best.mean_potentials.ravel()[cells], best.hops.ravel()[cells] = sums[hops][better] / hops, hops
                best.rows.reshape(-1, longest)[cells, : hops + 1] = paths.traced(better)[0]
        yield best


def path_jaccards(proposed: Proposed, queries: Indices, test: Split) -> list[float]:
    """For each query and each picture from another camera on its trip: the overlap of proposed and true passes."""
    passes, jaccards = Passes.labelled(test), []
    trip_of = {each: trip for trip in trips_of(passes.middles, passes.shared(test.vehicles)) for each in trip.tolist()}
    for slot, query in enumerate(queries[proposed.places].tolist()):
        trip = trip_of[passes.of_picture[query]]
        chosen = np.isin(passes.of_picture, trip) & (test.pictures.cameras != test.pictures.cameras[query])
        for row in np.flatnonzero(chosen).tolist():
            first, last = sorted(passes.of_picture[[query, row]])
            true = set(trip[(first <= trip) & (trip <= last)].tolist())
            found = set(passes.of_picture[proposed.rows[slot, row, : proposed.hops[slot, row] + 1]].tolist())
            jaccards.append(len(true & found) / len(true | found))
    return jaccards


def _direct(places: Indices, queries: Indices, pictures: int, longest: int) -> Proposed:
    rows = np.zeros((len(queries), pictures, longest), np.int32)
    rows[..., 0], rows[..., 1] = queries[:, None], np.arange(pictures)
    return Proposed(places, np.zeros(rows.shape[:2]), np.ones(rows.shape[:2], np.intp), rows)
