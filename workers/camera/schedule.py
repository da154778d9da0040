"""How soon the detector must look again. It depends on the tracks alone, never on load."""

from workers.boxes import areas
from workers.camera.passes import MIN_AREA
from workers.camera.tracker import STANDING_SPEED, Track

CALM_S, USUAL_S, HURRIED_S = 0.32, 0.2, 0.1
HURRIED_SPEED = 5.0
"""In box sizes a second. At this speed a vehicle leaves its own box between two usual looks."""
EARLY_S = 0.025
"""A frame this much too early will do."""


def wait_s(tracks: list[Track], time_s: float) -> float:
    speeds = [
        track.speed if track.hits > 1 else STANDING_SPEED
        for track in tracks
        if time_s - track.seen_s < 2 * CALM_S and areas(track.box) >= MIN_AREA
    ]
    fastest = max(speeds, default=0.0)
    return (HURRIED_S if fastest > HURRIED_SPEED else USUAL_S if fastest >= STANDING_SPEED else CALM_S) - EARLY_S
