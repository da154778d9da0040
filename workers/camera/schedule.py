"""How soon the detector must look again. It depends on the tracks alone, never on load.

Drivers keep about a second apart at any speed, so four looks a second tell one vehicle from the next.
More are needed only to confirm a vehicle that crosses the whole picture in a moment.
"""

import math

from workers.boxes import centres
from workers.camera.tracker import CONFIRMING_HITS, STANDING_SPEED, Track

CALM_S, USUAL_S, HURRIED_S = 0.34, 0.26, 0.13
HURRIED_SPEED = 0.7
"""In widths or heights of the frame, a second."""
EARLY_S = 0.025
"""A frame this much too early will do."""


def wait_s(tracks: list[Track], time_s: float) -> float:
    recent = [track for track in tracks if time_s - track.seen_s < 2 * CALM_S]
    young = (track for track in recent if track.hits <= CONFIRMING_HITS)
    if any(math.hypot(*centres(track.velocity)) > HURRIED_SPEED for track in young):
        return HURRIED_S - EARLY_S
    moving = any(track.hits == 1 or track.speed >= STANDING_SPEED for track in recent)
    return (USUAL_S if moving else CALM_S) - EARLY_S
