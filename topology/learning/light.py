"""Finds what the light, and not the vehicle, puts into looks: what vehicles share with those just before and after.

Left in, it makes any two sightings of about the same time look alike, and that would pass for a route.
"""

import numpy as np

from topology.arrays import Indices, Singles
from topology.linking.window import Window

GROUP, MAX_GROUPS = 5, 600
MAX_DIRECTIONS = 16
BEYOND_CHANCE = 1.2
"""Chance spreads eigenvalues evenly about their median, so the lowest shows how high it reaches."""


def followers(window: Window) -> Indices:
    """Rows in groups of GROUP that passed one camera one after another."""
    rows = np.lexsort((window.ends_s, window.cameras))
    groups = rows[: len(rows) // GROUP * GROUP].reshape(-1, GROUP)
    return groups[:: len(groups) // MAX_GROUPS + 1].ravel()


def light_directions(vectors: Singles) -> Singles:
    """From the vectors of `followers`. The directions are orthonormal columns."""
    sums = vectors.reshape(-1, GROUP, vectors.shape[1]).sum(1)
    shared, directions = np.linalg.eigh(sums.T @ sums - vectors.T @ vectors)
    usual = np.median(shared)
    count = min(int((shared > usual + BEYOND_CHANCE * (usual - shared[0])).sum()), MAX_DIRECTIONS)
    return directions[:, len(shared) - count :]
