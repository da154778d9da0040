"""Where paths go: across which lines, and through which areas. A point is right + down * 1j, in the picture."""

from collections.abc import Sequence

import numba
import numpy as np
from numpy.typing import NDArray

from topology.arrays import Floats, Indices, Mask

Points = NDArray[np.complex128]
CLEAR_OF_A_LINE = 0.08
"""A crossing stands once the vehicle is this share of the picture away from the line. Nearer, it may be jitter."""
STRIDE = 0.01
"""Paths are tested against areas at points this far apart."""
IGNORED_SHARE = 0.8
NO_AREA = -1
FAR = 100.0


def points_of(pairs: Sequence[tuple[float, float]]) -> Points:
    return np.array(pairs, float).reshape(-1, 2).view(complex).ravel()


def beyond(line: Points, centre: complex) -> Points:
    """The area that the line hides from that point."""
    return np.r_[line, line[::-1] + FAR * (line[::-1] - centre)]


@numba.njit(nogil=True, cache=True)
def _cross(one: complex, other: complex) -> float:
    """Positive where the other points to the right of the one."""
    return one.real * other.imag - one.imag * other.real


@numba.njit(nogil=True, cache=True)
def crossing_times_s(points: Points, times_s: Floats, bounds: Indices, line: Points) -> Floats:
    """Paths x (to the right, to the left): when each first crossed the line that way, or NaN.

    Path n is points[bounds[n] : bounds[n + 1]].
    """
    found, along = np.full((len(bounds) - 1, 2), np.nan), line[1] - line[0]
    for path in range(len(bounds) - 1):
        net, first_s = 0, np.nan
        for at in range(bounds[path] + 1, bounds[path + 1]):
            before, after = _cross(along, points[at - 1] - line[0]), _cross(along, points[at] - line[0])
            if (before > 0) != (after > 0):
                share = before / (before - after)
                met = points[at - 1] + share * (points[at] - points[at - 1])
                if 0 <= ((met - line[0]) / along).real <= 1:
                    if not net:
                        first_s = times_s[at - 1] + share * (times_s[at] - times_s[at - 1])
                    net += 1 if after > 0 else -1
            if net and (abs(after) > CLEAR_OF_A_LINE * abs(along) or at == bounds[path + 1] - 1):
                way = 0 if net > 0 else 1
                if np.isnan(found[path, way]):
                    found[path, way] = first_s
                net = 0
    return found


@numba.njit(nogil=True, cache=True)
def _area_at(point: complex, corners: Points, corner_bounds: Indices) -> int:
    """The first that holds the point, by the even-odd rule."""
    for area in range(len(corner_bounds) - 1):
        inside, before = False, corners[corner_bounds[area + 1] - 1]
        for corner in corners[corner_bounds[area] : corner_bounds[area + 1]]:
            if (corner.imag > point.imag) != (before.imag > point.imag):
                inside ^= (_cross(corner - before, point - before) > 0) == (corner.imag > before.imag)
            before = corner
        if inside:
            return area
    return NO_AREA


@numba.njit(nogil=True, cache=True)
def _strides(path: Points) -> Points:
    """Evenly spaced points along it, with both its ends."""
    walked = np.concatenate((np.zeros(1), np.cumsum(np.abs(np.diff(path)))))
    marks = np.linspace(0, walked[-1], 2 + int(walked[-1] / STRIDE))
    # Numba's interpolation of complex numbers divides by zero where a vehicle stands still.
    return np.interp(marks, walked, path.real) + 1j * np.interp(marks, walked, path.imag)


@numba.njit(nogil=True, cache=True)
def mostly_inside(points: Points, bounds: Indices, corners: Points, corner_bounds: Indices) -> Mask:
    found = np.zeros(len(bounds) - 1, np.bool_)
    for path in range(len(found)):
        strides, inside = _strides(points[bounds[path] : bounds[path + 1]]), 0
        for point in strides:
            inside += _area_at(point, corners, corner_bounds) != NO_AREA
        found[path] = inside >= IGNORED_SHARE * len(strides)
    return found


@numba.njit(nogil=True, cache=True)
def arms_used(points: Points, bounds: Indices, corners: Points, corner_bounds: Indices) -> Indices:
    """Paths x (in, out): the first area that each is in, and the last. A U-turn must get clear of its arm."""
    found = np.full((len(bounds) - 1, 2), NO_AREA, np.intp)
    for path in range(len(found)):
        first, last, left_at, furthest, came_back = NO_AREA, NO_AREA, 0j, 0.0, False
        strides, began_outside, entered_at = _strides(points[bounds[path] : bounds[path + 1]]), False, 0j
        for number, point in enumerate(strides):
            area = _area_at(point, corners, corner_bounds)
            if area == NO_AREA:
                furthest = max(furthest, abs(point - left_at)) if last != NO_AREA else 0.0
                continue
            if first == NO_AREA:
                first, began_outside, entered_at = area, number > 0, point
            came_back |= area != first or furthest > CLEAR_OF_A_LINE
            last, left_at, furthest = area, point, 0.0
        if came_back:
            found[path] = first, last
        elif began_outside and abs(entered_at - strides[0]) > furthest:
            found[path, 1] = first
        else:
            found[path, 0] = first
    return found
