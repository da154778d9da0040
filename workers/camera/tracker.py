"""Follows boxes through time. It sees no pixels and counts no frames, so any frame rate works."""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from topology.arrays import Floats, Indices, Mask
from workers.boxes import Boxes, Detections, areas, centres, intersections, sizes
from workers.camera.trail import simplified

MIN_SCORE, SURE_SCORE = 0.35, 0.5
"""Any detection can continue a track. Only a sure one starts a track."""
CONFIRMING_HITS = 3
# How long a track may go unseen.
UNCONFIRMED_PATIENCE_S, MOVING_PATIENCE_S, STANDING_PATIENCE_S, LEAVING_PATIENCE_S = 0.5, 2.0, 12.0, 0.45
PARKED_AFTER_S = 300.0
"""A vehicle that stands this long has parked. It gets a new track, so that arriving and leaving are two passes."""
# Distances are in the box's own widths and heights, and speeds in those per second.
STANDING_SPEED, STANDING_RADIUS = 0.25, 0.4
BOX_NOISE, UNKNOWN_SPEED = 0.07, 3.0
DRIFT, DRIFT_PER_SPEED = 0.3, 0.5
"""The change in speed that a second may bring: this much, and this share of the speed."""
MAX_DOUBT = 1.0
"""Caps the standard deviation of a lost track's place, or it would take any vehicle in the picture."""
GATE_SIGMAS, UNSURE_GATE_SIGMAS = 4.0, 3.0
BORDER = 0.006
MAX_TRAIL_ROWS = 1024


@dataclass(slots=True)
class Track:
    """A Kalman filter on the box's four edges, which share one covariance."""

    born: tuple[float, int]
    """The time of its first frame, and its rank among the tracks that began then."""
    box: Boxes
    velocity: Boxes
    covariance: tuple[float, float, float]
    """Of place, of place with speed, and of speed."""
    trail: list[list[float]]
    class_votes: Floats
    score_sum: float
    standing_since_s: float
    standing_at: Floats
    hits: int = 1
    sure_hits: int = 1
    speed: float = 0.0
    zoom: int = 1
    """How much closer than the whole frame the detector could look."""

    @property
    def seen_s(self) -> float:
        return self.trail[-1][0]

    @property
    def confirmed(self) -> bool:
        return self.hits >= CONFIRMING_HITS and self.sure_hits > 1

    @property
    def parked(self) -> bool:
        return self.seen_s - self.standing_since_s > PARKED_AFTER_S

    @property
    def patience_s(self) -> float:
        if not self.confirmed:
            return UNCONFIRMED_PATIENCE_S
        if self.speed < STANDING_SPEED:
            return min(STANDING_PATIENCE_S, MOVING_PATIENCE_S + self.seen_s - self.standing_since_s)
        box, velocity = self.trail[-1][1:], self.velocity.tolist()
        leaving = any(
            (box[axis] < BORDER and velocity[axis + 2] < 0) or (box[axis + 2] > 1 - BORDER and velocity[axis] > 0)
            for axis in (0, 1)
        )
        return LEAVING_PATIENCE_S if leaving else MOVING_PATIENCE_S

    def covariance_at(self, time_s: float) -> tuple[float, float, float]:
        (place, both, speed), elapsed_s = self.covariance, time_s - self.seen_s
        # A vehicle that stands hidden is most likely still there.
        elapsed_s = min(elapsed_s, 1.0 if self.speed < STANDING_SPEED and self.confirmed else math.inf)
        drift = (DRIFT + DRIFT_PER_SPEED * self.speed) ** 2 * elapsed_s
        place += 2 * both * elapsed_s + (speed + drift / 3) * elapsed_s**2
        return place, both + (speed + drift / 2) * elapsed_s, speed + drift


@dataclass(frozen=True, slots=True)
class Step:
    seen: list[tuple[Track, int]]
    """Each track that was seen or born in this frame, with the row of its detection."""
    ended: list[Track]


@dataclass(slots=True)
class Tracker:
    tracks: list[Track] = field(default_factory=list)
    boxes_refused: int = 0
    """Those that were empty, outside the frame or not numbers."""
    time_s: float = -math.inf

    def update(self, detections: Detections, time_s: float, zoom: int = 1) -> Step:
        """Times must rise."""
        ended = [track for track in self.tracks if self._is_over(track, time_s)]
        gone = {track.born for track in ended}
        self.tracks, self.time_s = [track for track in self.tracks if track.born not in gone], time_s

        boxes = detections.boxes.clip(0, 1)
        usable = (sizes(boxes) > 1e-4).all(1) & np.isfinite(detections.scores)
        self.boxes_refused += int((~usable).sum())
        rows = np.flatnonzero(usable)
        seen = self._follow(boxes, detections, rows, time_s) if self.tracks and len(rows) else []
        for rank, row in enumerate(_newcomers(boxes, detections.scores, rows, [row for _, row in seen])):
            self.tracks.append(_begin((time_s, rank), boxes[row], detections.scores[row], detections.class_shares[row]))
            self.tracks[-1].zoom = zoom
            seen.append((self.tracks[-1], row))
        return Step(seen, ended)

    def finish(self) -> list[Track]:
        ended, self.tracks = self.tracks, []
        return ended

    def _is_over(self, track: Track, time_s: float) -> bool:
        # Sparse frames are no reason to give up on a track that the last one showed.
        patience_s = max(track.patience_s, MOVING_PATIENCE_S if track.seen_s == self.time_s else 0)
        return track.parked or time_s - track.seen_s > patience_s

    def _follow(self, boxes: Boxes, detections: Detections, rows: Indices, time_s: float) -> list[tuple[Track, int]]:
        expected, velocities = _extrapolate(self.tracks, time_s)
        covariances = np.array([track.covariance_at(time_s) for track in self.tracks])
        unseen_s = np.array([time_s - track.seen_s for track in self.tracks])
        sigmas, costs = _misfits(expected, covariances[:, 0], unseen_s, boxes[rows])
        sure = detections.scores[rows] >= SURE_SCORE
        allowed = sigmas < np.where(sure, GATE_SIGMAS, UNSURE_GATE_SIGMAS)
        gains = np.maximum(GATE_SIGMAS**2 / 2 + 2 * sure - costs, 0.01) * allowed
        numbers, columns = linear_sum_assignment(gains, maximize=True)
        numbers, rows = numbers[allowed[numbers, columns]], rows[columns[allowed[numbers, columns]]]

        place, both, speed = covariances[numbers].T
        total, surprise = place + BOX_NOISE**2, boxes[rows] - expected[numbers]
        filtered = expected[numbers] + (place / total)[:, None] * surprise
        velocities = velocities[numbers] + (both / total)[:, None] * surprise
        covariances = np.c_[place * (1 - place / total), both * (1 - place / total), speed - both**2 / total]
        middles, extents = centres(boxes[rows]), _yardsticks(boxes[rows])
        speeds = np.hypot(*(centres(velocities) / extents).T)
        seen = []
        for index, (number, row) in enumerate(zip(numbers.tolist(), rows.tolist(), strict=True)):
            track, score = self.tracks[number], float(detections.scores[row])
            track.box, track.velocity, track.speed = filtered[index], velocities[index], float(speeds[index])
            track.covariance = tuple(covariances[index].tolist())
            if math.hypot(*(middles[index] - track.standing_at) / extents[index]) > STANDING_RADIUS:
                track.standing_since_s, track.standing_at = time_s, middles[index]
            _record(track, time_s, boxes[row], score, detections.class_shares[row])
            seen.append((track, row))
        return seen


def _begin(born: tuple[float, int], box: Boxes, score: float, class_shares: Floats) -> Track:
    covariance, trail = (BOX_NOISE**2, 0.0, UNKNOWN_SPEED**2), [[born[0], *box.tolist()]]
    return Track(born, box, np.zeros(4), covariance, trail, score * class_shares, float(score), born[0], centres(box))


def _record(track: Track, time_s: float, box: Boxes, score: float, class_shares: Floats) -> None:
    track.hits += 1
    track.sure_hits += score >= SURE_SCORE
    track.score_sum += score
    track.class_votes = track.class_votes + score * class_shares
    track.trail.append([time_s, *box.tolist()])
    if len(track.trail) > MAX_TRAIL_ROWS:
        track.trail = simplified(np.array(track.trail), 0.05, MAX_TRAIL_ROWS // 4).tolist()


def _extrapolate(tracks: list[Track], time_s: float) -> tuple[Boxes, Boxes]:
    """Boxes and velocities under perspective: what comes closer grows, and speeds up as it does."""
    boxes, velocities = np.array([track.box for track in tracks]), np.array([track.velocity for track in tracks])
    elapsed_s = np.array([[min(time_s - track.seen_s, 0.5 if track.speed < STANDING_SPEED else 9)] for track in tracks])
    extents = np.maximum(sizes(boxes), 1e-4)
    growth = (sizes(velocities) / extents).mean(1, keepdims=True) * ~at_border(boxes)[:, None]
    nearing = 1 / (1 - growth * elapsed_s).clip(0.75, 1.5)
    moved = boxes + velocities * elapsed_s * nearing
    middles, extents = centres(moved), sizes(moved).clip(0.4 * extents, 2.5 * _yardsticks(boxes))
    return np.c_[middles - extents / 2, middles + extents / 2], velocities * nearing**2


def _misfits(expected: Boxes, variances: Floats, unseen_s: Floats, boxes: Boxes) -> tuple[Floats, Floats]:
    """For each track and box: how many standard deviations apart they are, and that as a negative log-likelihood."""
    expected = expected.clip([0, 0, 0.005, 0.005], [0.995, 0.995, 1, 1])
    extents, found = sizes(expected)[:, None], sizes(boxes)
    variances = np.minimum(variances, MAX_DOUBT**2)[:, None] + 2 * BOX_NOISE**2
    yardsticks = np.sqrt(_yardsticks(expected)[:, None] * _yardsticks(boxes))
    shifts = ((centres(boxes) - centres(expected)[:, None]) / yardsticks) ** 2
    # A box that the border cuts changes its size quickly.
    size_noise = 0.16 + np.minimum(unseen_s, 1)[:, None] * np.where(
        at_border(expected)[:, None] | at_border(boxes), 1.2, 0.25
    )
    squares = shifts.sum(2) / variances + (np.log(found / extents) ** 2).sum(2) / size_noise**2
    return np.sqrt(squares), squares / 2 + np.log(variances / BOX_NOISE**2)


def _newcomers(boxes: Boxes, scores: Floats, rows: Indices, followed: list[int]) -> list[int]:
    """Sure boxes that are no track's, and aren't mere parts of a better box."""
    fresh = [row for row in rows[scores[rows] >= SURE_SCORE].tolist() if row not in followed]
    if not fresh:
        return []
    inside = intersections(boxes[fresh], boxes[rows]) > 0.85 * areas(boxes[fresh])[:, None]
    part = (inside & (scores[rows] > scores[fresh, None] + 0.15)).any(1)
    return np.array(fresh)[~part].tolist()


def _yardsticks(boxes: Boxes) -> Floats:
    """Widths and heights to measure by. A sliver at the border belongs to a vehicle that is thicker than it looks."""
    extents = np.maximum(sizes(boxes), 1e-4)
    return np.maximum(extents, 0.5 * extents[:, ::-1] * at_border(boxes)[:, None])


def at_border(boxes: Boxes) -> Mask:
    return np.abs(boxes - 0.5).max(1) > 0.5 - BORDER
