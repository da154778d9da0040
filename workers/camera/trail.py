"""A trail is rows of time, left, top, right, bottom."""

import numpy as np

from topology.arrays import Floats
from workers.boxes import Boxes, sizes


def boxes_at(trail: Floats, times_s: Floats) -> Boxes:
    return np.stack([np.interp(times_s, trail[:, 0], edge) for edge in trail.T[1:]], axis=1)


def extended(trail: Floats, before_s: float, after_s: float) -> Floats:
    """With one more row at each end, at the speed of the step next to it."""
    first, last = trail[1] - trail[0], trail[-1] - trail[-2]
    return np.vstack([trail[0] - first * before_s / first[0], trail, trail[-1] + last * after_s / last[0]])


def simplified(trail: Floats, tolerance: float, most_rows: int) -> Floats:
    """The fewest rows from which the rest can be interpolated in time, to within that share of each box's size."""
    kept, scales = [0, len(trail) - 1], np.tile(sizes(trail[:, 1:]), 2)
    while len(kept) < most_rows:
        errors = (np.abs(boxes_at(trail[kept], trail[:, 0]) - trail[:, 1:]) / scales).max(1)
        if errors.max() <= tolerance:
            break
        kept = sorted([*kept, int(errors.argmax())])
    return trail[kept]
