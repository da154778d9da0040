"""Which box continues which track. A cost is a negative log-likelihood, and a distance is in the box's own sizes."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from topology.arrays import Floats, Indices, Mask
from workers.boxes import MIN_SIDE, Boxes, Detections, areas, at_border, centres, intersections, overlaps, sizes

MIN_SCORE, SURE_SCORE = 0.3, 0.48
"""Any detection can continue a track. Only a sure one starts a track."""
OVERLAP_DISCOUNT, COVER_DISCOUNT = 1.1, 0.13
PART_SHARE, PART_SCORE_GAP = 0.85, 0.25
"""A box is part of another that covers this share of it, and scores this much more."""
BOX_NOISE = 0.085
SIZE_NOISE, SIZE_DRIFT, CUT_SIZE_DRIFT = 0.165, 0.25, 1.1
"""Of the logarithm of a side, and what a second adds to that. A box that the border cuts changes its size quickly."""
MAX_DOUBT, MAX_NEWBORN_DOUBT = 0.6, 1.0
"""Caps the standard deviation of a lost track's place, or it would take any vehicle in the picture."""
SIDEWAYS_DOUBT_SHARE = 0.4
REVERSING_ALLOWANCE, REVERSING_NOISE = 0.15, 0.3
GATE_SIGMAS, UNSURE_GATE_SIGMAS = 4.0, 3.2
UNSURE_COST, UNCONFIRMED_COST, OTHER_CLASS_COST = 2.0, 1.5, 4.5
"""Another class alone must not break a track: some detectors call a van a car and a truck by turns."""
SLIVER_THICKNESS, LAST_SLIVER = 0.5, 0.005
"""A vehicle at the border is at least this share as thick as it is long, and this much of it stays in the frame."""
MAX_COST = 10.6
"""Beyond it, the box is more likely another vehicle's."""


@dataclass(frozen=True, slots=True)
class Forecast:
    """What the tracks expect of a frame, in one row each."""

    boxes: Boxes
    variances: Floats
    last_boxes: Boxes
    unseen_s: Floats
    headings: Floats
    """Right and down. The length, from 0 to 1, is how steadily the track has gone that way."""
    class_shares: Floats
    confirmed: Mask


def discounted(found: Detections) -> Detections:
    """In a queue the detector also puts boxes between vehicles. They lose score by what better boxes explain."""
    better = found.scores > found.scores[:, None]
    overlap = (overlaps(found.boxes, found.boxes) * better).max(1, initial=0)
    covered = np.minimum((intersections(found.boxes, found.boxes) * better).sum(1) / areas(found.boxes), 1)
    scores = found.scores - OVERLAP_DISCOUNT * overlap**2 - COVER_DISCOUNT * covered**2
    return Detections(found.boxes, scores, found.class_shares)


def pair_up(forecast: Forecast, found: Detections) -> tuple[Indices, Indices]:
    """The rows of the tracks and of the boxes that go together."""
    squares, costs = _misfits(forecast, found.boxes)
    unsure, unconfirmed = found.scores < SURE_SCORE, ~forecast.confirmed[:, None]
    likeness = np.sqrt(forecast.class_shares) @ np.sqrt(found.class_shares).T
    costs += UNSURE_COST * unsure + UNCONFIRMED_COST * unconfirmed + OTHER_CLASS_COST * (1 - likeness)
    allowed = squares < np.where(unsure, UNSURE_GATE_SIGMAS, GATE_SIGMAS) ** 2
    # A fast vehicle's second box is far from its first, so a new track may take what no other wants.
    allowed &= (costs < MAX_COST) | (unconfirmed & ~unsure)
    tracks, boxes = linear_sum_assignment(np.logaddexp(MAX_COST - costs, 0) * allowed, maximize=True)
    return tracks[allowed[tracks, boxes]], boxes[allowed[tracks, boxes]]


def newcomers(found: Detections, followed: Indices) -> Indices:
    """Sure boxes that are no track's, and aren't mere parts of a better box."""
    fresh = found.scores >= SURE_SCORE
    fresh[followed] = False
    rows = np.flatnonzero(fresh)
    inside = intersections(found.boxes[rows], found.boxes) > PART_SHARE * areas(found.boxes[rows])[:, None]
    return rows[~(inside & (found.scores > found.scores[rows, None] + PART_SCORE_GAP)).any(1)]


def yardsticks(boxes: Boxes) -> Floats:
    """Widths and heights to measure by. A sliver at the border belongs to a vehicle that is thicker than it looks."""
    extents = np.maximum(sizes(boxes), MIN_SIDE)
    return np.maximum(extents, SLIVER_THICKNESS * extents[:, ::-1] * at_border(boxes)[:, None])


def _misfits(forecast: Forecast, boxes: Boxes) -> tuple[Floats, Floats]:
    """For each track and box: the squared number of standard deviations between them, and its cost.

    A vehicle that is out of sight may go faster or slower than expected, but it keeps to its lane and doesn't reverse.
    """
    expected = forecast.boxes.clip([0, 0, LAST_SLIVER, LAST_SLIVER], [1 - LAST_SLIVER, 1 - LAST_SLIVER, 1, 1])
    units = np.sqrt(yardsticks(expected)[:, None] * yardsticks(boxes))
    steadiness, angles = np.hypot(*forecast.headings.T)[:, None], np.arctan2(*forecast.headings.T[::-1])[:, None]
    right, down = np.moveaxis((centres(boxes) - centres(expected)[:, None]) / units, 2, 0)
    ahead, aside = right * np.cos(angles) + down * np.sin(angles), down * np.cos(angles) - right * np.sin(angles)
    doubt = np.minimum(forecast.variances, np.where(forecast.confirmed, MAX_DOUBT, MAX_NEWBORN_DOUBT) ** 2)[:, None]
    ahead_variance = doubt + 2 * BOX_NOISE**2
    aside_variance = ahead_variance - doubt * steadiness * (1 - SIDEWAYS_DOUBT_SHARE**2)

    travel = (centres(boxes) - centres(forecast.last_boxes)[:, None]) / units
    reversed_by = np.minimum((travel * forecast.headings[:, None]).sum(2) + REVERSING_ALLOWANCE * steadiness, 0)
    size_drift = np.where(at_border(expected)[:, None] | at_border(boxes), CUT_SIZE_DRIFT, SIZE_DRIFT)
    size_noise = SIZE_NOISE + np.minimum(forecast.unseen_s, 1)[:, None] * size_drift
    squares = (
        ahead**2 / ahead_variance
        + aside**2 / aside_variance
        + (reversed_by / REVERSING_NOISE) ** 2
        + (np.log(sizes(boxes) / sizes(expected)[:, None]) ** 2).sum(2) / size_noise**2
    )
    return squares, (squares + np.log(ahead_variance * aside_variance / BOX_NOISE**4)) / 2
