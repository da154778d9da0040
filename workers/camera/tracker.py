"""Follows boxes through time. It sees no pixels and counts no frames, so the frame rate may vary."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from topology.arrays import Floats, Indices
from workers.boxes import BORDER, MIN_SIDE, Boxes, Detections, at_border, centres, sizes
from workers.camera.association import (
    BOX_NOISE,
    MIN_SCORE,
    SURE_SCORE,
    Forecast,
    discounted,
    newcomers,
    pair_up,
    yardsticks,
)
from workers.camera.trail import simplified

CONFIRMING_HITS = 3
# How long a track may go unseen.
UNCONFIRMED_PATIENCE_S, MOVING_PATIENCE_S, STANDING_PATIENCE_S, LEAVING_PATIENCE_S = 0.5, 2.0, 12.0, 0.45
PARKED_AFTER_S = 300.0
"""A vehicle that stands this long has parked. It gets a new track, so that arriving and leaving are two passes."""
# Distances are in the box's own widths and heights, and speeds in those per second.
STANDING_SPEED, STANDING_RADIUS = 0.25, 0.4
LEAVING_SHARE = 0.2
"""A vehicle at the border is leaving if so much of its speed is outward. Any other drives along the edge."""
UNKNOWN_SPEED = 3.0
DRIFT, DRIFT_PER_SPEED = 0.3, 0.42
"""The change in speed that a second may bring: this much, and this share of the speed."""
STANDING_COAST_S, STANDING_DOUBT_S = 0.5, 1.0
"""A vehicle that stands hidden is most likely still there. Its box moves on, and its doubt grows, for only so long."""
NEARING_RANGE, RESIZING_RANGE = (0.75, 1.5), (0.4, 2.5)
"""What a forecast may multiply a vehicle's distance by, and a side of its box."""
MAX_TRAIL_ROWS, LONG_TRAIL_TOLERANCE = 1024, 0.05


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
    heading: Floats
    zoom: int
    """How much closer than the whole frame the detector could look."""
    hits: int = 1
    sure_hits: int = 1
    speed: float = 0.0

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
        least = LEAVING_SHARE * math.hypot(velocity[0] + velocity[2], velocity[1] + velocity[3]) / 2
        leaving = any(
            (box[axis] < BORDER and velocity[axis + 2] < -least)
            or (box[axis + 2] > 1 - BORDER and velocity[axis] > least)
            for axis in (0, 1)
        )
        return LEAVING_PATIENCE_S if leaving else MOVING_PATIENCE_S

    def covariance_at(self, time_s: float) -> tuple[float, float, float]:
        (place, both, speed), elapsed_s = self.covariance, time_s - self.seen_s
        if self.speed < STANDING_SPEED and self.confirmed:
            elapsed_s = min(elapsed_s, STANDING_DOUBT_S)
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
        rows = np.flatnonzero((sizes(boxes) > MIN_SIDE).all(1) & np.isfinite(detections.scores))
        self.boxes_refused += len(boxes) - len(rows)
        found = discounted(replace(detections, boxes=boxes)[rows])
        rows, found = rows[found.scores >= MIN_SCORE], found[found.scores >= MIN_SCORE]
        seen, followed = self._follow(found, time_s) if self.tracks and len(found) else ([], np.empty(0, np.intp))
        fresh = newcomers(found, followed)
        born = [_begin((time_s, rank), found, row, zoom) for rank, row in enumerate(fresh)]
        self.tracks += born
        return Step(list(zip(seen + born, rows[np.r_[followed, fresh]].tolist(), strict=True)), ended)

    def finish(self) -> list[Track]:
        ended, self.tracks = self.tracks, []
        return ended

    def _is_over(self, track: Track, time_s: float) -> bool:
        # Sparse frames are no reason to give up on a track that the last one showed.
        patience_s = max(track.patience_s, MOVING_PATIENCE_S if track.seen_s == self.time_s else 0)
        return track.parked or time_s - track.seen_s > patience_s

    def _follow(self, found: Detections, time_s: float) -> tuple[list[Track], Indices]:
        """Moves the tracks that these boxes continue. Returns them, and the row of each one's box."""
        expected, velocities = _extrapolate(self.tracks, time_s)
        covariances = np.array([track.covariance_at(time_s) for track in self.tracks])
        numbers, rows = pair_up(_forecast(self.tracks, expected, covariances[:, 0], time_s), found)

        place, both, speed = covariances[numbers].T
        boxes = found.boxes[rows]
        total, surprise = place + BOX_NOISE**2, boxes - expected[numbers]
        filtered = expected[numbers] + (place / total)[:, None] * surprise
        velocities = velocities[numbers] + (both / total)[:, None] * surprise
        covariances = np.c_[place * (1 - place / total), both * (1 - place / total), speed - both**2 / total]
        middles, extents = centres(boxes), yardsticks(boxes)
        speeds = np.hypot(*(centres(velocities) / extents).T)
        seen = [self.tracks[number] for number in numbers]
        for index, (track, row) in enumerate(zip(seen, rows.tolist(), strict=True)):
            track.box, track.velocity, track.speed = filtered[index], velocities[index], float(speeds[index])
            track.covariance = tuple(covariances[index].tolist())
            moved = (middles[index] - track.standing_at) / extents[index]
            if (distance := math.hypot(*moved)) > STANDING_RADIUS:
                track.standing_since_s, track.standing_at = time_s, middles[index]
                track.heading = (track.heading + moved / distance) / 2
            _record(track, time_s, boxes[index], float(found.scores[row]), found.class_shares[row])
        return seen, rows


def _forecast(tracks: list[Track], expected: Boxes, variances: Floats, time_s: float) -> Forecast:
    last = np.array([track.trail[-1] for track in tracks])
    return Forecast(
        expected,
        variances,
        last_boxes=last[:, 1:],
        unseen_s=time_s - last[:, 0],
        headings=np.array([track.heading for track in tracks]),
        class_shares=np.array([track.class_votes / track.score_sum for track in tracks]),
        confirmed=np.array([track.confirmed for track in tracks]),
    )


def _begin(born: tuple[float, int], found: Detections, row: int, zoom: int) -> Track:
    box, score = found.boxes[row], float(found.scores[row])
    covariance, trail = (BOX_NOISE**2, 0.0, UNKNOWN_SPEED**2), [[born[0], *box.tolist()]]
    votes = score * found.class_shares[row]
    return Track(born, box, np.zeros(4), covariance, trail, votes, score, born[0], centres(box), np.zeros(2), zoom)


def _record(track: Track, time_s: float, box: Boxes, score: float, class_shares: Floats) -> None:
    track.hits += 1
    track.sure_hits += score >= SURE_SCORE
    track.score_sum += score
    track.class_votes = track.class_votes + score * class_shares
    track.trail.append([time_s, *box.tolist()])
    if len(track.trail) > MAX_TRAIL_ROWS:
        track.trail = simplified(np.array(track.trail), LONG_TRAIL_TOLERANCE, MAX_TRAIL_ROWS // 4).tolist()


def _extrapolate(tracks: list[Track], time_s: float) -> tuple[Boxes, Boxes]:
    """Boxes and velocities under perspective: what comes closer grows, and speeds up as it does."""
    boxes, velocities = np.array([track.box for track in tracks]), np.array([track.velocity for track in tracks])
    coasts_s = [STANDING_COAST_S if track.speed < STANDING_SPEED else math.inf for track in tracks]
    elapsed_s = np.minimum([time_s - track.seen_s for track in tracks], coasts_s)[:, None]
    extents = np.maximum(sizes(boxes), MIN_SIDE)
    growth = (sizes(velocities) / extents).mean(1, keepdims=True) * ~at_border(boxes)[:, None]
    nearing = 1 / (1 - growth * elapsed_s).clip(*NEARING_RANGE)
    moved = boxes + velocities * elapsed_s * nearing
    least, most = RESIZING_RANGE
    middles, extents = centres(moved), sizes(moved).clip(least * extents, most * yardsticks(boxes))
    return np.c_[middles - extents / 2, middles + extents / 2], velocities * nearing**2
