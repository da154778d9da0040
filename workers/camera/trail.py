"""A trail is rows of time, left, top, right, bottom."""

import numpy as np

from topology.arrays import Floats
from workers.boxes import Boxes, sizes


def boxes_at(trail: Floats, times_s: Floats) -> Boxes:
    return np.stack([np.interp(times_s, trail[:, 0], edge) for edge in trail.T[1:]], axis=1)


def simplified(trail: Floats, tolerance: float, most_rows: int) -> Floats:
    """The fewest rows from which the rest can be interpolated in time, to within that share of each box's size."""
    kept, scales = [0, len(trail) - 1], np.tile(sizes(trail[:, 1:]), 2)
    while len(kept) < most_rows:
        errors = (np.abs(boxes_at(trail[kept], trail[:, 0]) - trail[:, 1:]) / scales).max(1)
        if errors.max() <= tolerance:
            break
        kept = sorted([*kept, int(errors.argmax())])
    return trail[kept]
