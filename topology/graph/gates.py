"""A gate is a camera and one way into or out of its picture: PGST's direction, found from the way vehicles move."""

import math
from dataclasses import dataclass, field

import numba
import numpy as np
from numpy.typing import NDArray

from topology.arrays import Floats, Indices, Mask, padded
from topology.sighting import Sighting

WAYS = 8
"""A camera has up to this many entries, and as many exits. Gate n of either kind belongs to camera n // WAYS."""
ENTRY, EXIT = 0, 1
SAME_GATE_COSINE = math.cos(math.radians(50))
VIEWS = 12
"""A vehicle's heading in the picture, in this many steps, tells from which side it is seen."""

Headings = NDArray[np.complex128]
"""In the picture, as right + down * 1j."""


@dataclass(slots=True)
class Gates:
    """Numbers cameras, and each one's gates, in the order in which they are first used."""

    cameras: dict[str, int] = field(default_factory=dict)
    headings: Headings = field(default_factory=lambda: np.zeros((0, 2), complex))
    """Gates x (entry, exit): the sum of the unit headings of the vehicles that used each."""
    crossings: Floats = field(default_factory=lambda: np.zeros((0, WAYS)))
    """For each entry, how many vehicles left by each exit of its camera."""
    headed: Floats = field(default_factory=lambda: np.zeros(0))
    """For each camera, how many of its sightings had a heading."""

    def __len__(self) -> int:
        return WAYS * len(self.cameras)

    def used_by(self, sightings: list[Sighting], *, directed: bool = True) -> tuple[Indices, Indices, Indices]:
        """The entry, the exit and the view of each."""
        cameras = np.array([self.cameras.setdefault(each.camera, len(self.cameras)) for each in sightings])
        self.headings, self.crossings = padded(self.headings, len(self)), padded(self.crossings, len(self))
        moves = np.array([_headings(each) for each in sightings])
        self.headed = padded(self.headed, len(self.cameras))
        np.add.at(self.headed, cameras, moves.any(1))
        headings = np.exp(1j * np.angle(moves))
        entries, exits = _nearest(self.headings, cameras, headings if directed else np.ones_like(headings))
        np.add.at(self.crossings, (entries, exits % WAYS), 1)
        views = np.round(np.angle(headings.sum(1)) / (2 * np.pi) * VIEWS).astype(np.intp) % VIEWS
        return entries, exits, views

    def usual_exits(self) -> Indices:
        """For each entry."""
        return np.arange(len(self)) // WAYS * WAYS + self.crossings.argmax(1)

    def usual_entries(self) -> Indices:
        """For each exit."""
        return np.arange(len(self)) // WAYS * WAYS + self.crossings.reshape(-1, WAYS, WAYS).argmax(1).ravel()

    def oriented(self) -> Mask:
        """The cameras whose sightings mostly have a heading."""
        return self.headed > self.passes() / 2

    def passes(self) -> Floats:
        """For each camera."""
        return self.crossings.reshape(-1, WAYS * WAYS).sum(1)


def _headings(sighting: Sighting) -> tuple[complex, complex]:
    """Over the first and the second half of the path. The pose stands in for a missing path."""
    if not sighting.path:
        front, rear, left, right = sighting.pose or (0, 0, 0, 0)
        return (complex(right - left, front - rear),) * 2
    first, last = complex(*sighting.path[0]), complex(*sighting.path[-1])
    if len(sighting.path) == 2:
        return (last - first,) * 2
    middle = min(
        (complex(*point) for point in sighting.path[1:-1]), key=lambda at: abs(abs(at - first) - abs(at - last))
    )
    return middle - first, last - middle


@numba.njit(nogil=True, cache=True)
def _nearest(known: Headings, cameras: Indices, headings: Headings) -> Indices:
    """Each heading joins the nearest gate of its camera, or opens a new one. `known` is brought up to date."""
    gates = np.empty((2, len(cameras)), np.intp)
    for row in range(len(cameras)):
        for side in (ENTRY, EXIT):
            heading, best, best_cosine = headings[row, side], 0, -2.0
            for gate in range(cameras[row] * WAYS, (cameras[row] + 1) * WAYS):
                usual = known[gate, side]
                cosine = (usual.conjugate() * heading).real / abs(usual) if usual else SAME_GATE_COSINE
                if cosine > best_cosine:
                    best, best_cosine = gate, cosine
                if not usual:
                    break
            gates[side, row] = best
            known[best, side] += heading
    return gates
