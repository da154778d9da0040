"""Tells whether a live camera still shows its usual view, from a small picture about once a second."""

from dataclasses import dataclass

import cv2
import numpy as np

from topology.arrays import Singles
from workers.boxes import Image
from workers.camera.status import State

TILES, TILE_PX = (5, 6), (18, 20)
"""Rows and columns. The median tile decides, so neither a bus nor a caption that stays put does."""
SHAKE_PX, FAINT_EDGE = 1.5, 30.0
MIN_DETAIL, MIN_TILES = 0.04, 5
"""With fewer tiles of that much detail, as in the dark, a move can't be seen."""
MIN_LIKENESS = 0.4
LIGHT_S = 60.0
"""The usual view follows the light over this long."""
MOVED_AFTER_S, FROZEN_AFTER_S = 5.0, 30.0
ADOPTED_AFTER_S = 3600.0
"""A new view becomes the usual one after this long, or after as long as the usual one was seen."""
STALE_AFTER_S = 600.0
"""After so long a break, the light may be unlike any that is remembered."""
MAX_FLICKER, MAX_NOISE = 2, 0.5
"""In grey levels, of any patch and of the mean pixel. An encoder adds so much to a picture that only repeats."""


@dataclass(slots=True)
class View:
    state: State = State.WATCHING
    in_doubt: bool = False
    """Then what is seen must be held back, until it is clear whether the camera has moved or frozen."""
    _usual: Singles | None = None
    _former: Singles | None = None
    _usual_for_s: float = 0.0
    _strange_since_s: float | None = None
    _still: Image | None = None
    _still_since_s: float = 0.0
    _looked_s: float = 0.0

    def look(self, picture: Image, time_s: float) -> None:
        grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY).view(np.uint8)
        if self._still is None or not _repeats(grey, self._still):
            self._still, self._still_since_s = grey, time_s
        self._compare(_edges(grey), time_s)
        self._looked_s, self.in_doubt = time_s, self._strange_since_s is not None or self._still_since_s < time_s
        if time_s - self._still_since_s >= FROZEN_AFTER_S:
            self.state = State.FROZEN
        elif self._strange_since_s is not None and time_s - self._strange_since_s >= MOVED_AFTER_S:
            self.state = State.MOVED
        else:
            self.state = State.WATCHING

    def _compare(self, edges: Singles, time_s: float) -> None:
        elapsed_s = time_s - self._looked_s
        strange_s = 0.0 if self._strange_since_s is None else time_s - self._strange_since_s
        if self._usual is not None and _is_like(edges, self._usual):
            self._usual_for_s += elapsed_s
            share = min(1.0, elapsed_s / min(self._usual_for_s + elapsed_s, LIGHT_S))
            self._usual += share * (edges - self._usual)
        elif self._former is not None and _is_like(edges, self._former):
            self._usual, self._former, self._usual_for_s = self._former, None, ADOPTED_AFTER_S
        elif self._usual is None or elapsed_s > STALE_AFTER_S or strange_s > min(self._usual_for_s, ADOPTED_AFTER_S):
            self._usual, self._former, self._usual_for_s = edges, self._usual, 0.0
        else:
            self._strange_since_s = time_s - strange_s
            return
        self._strange_since_s = None


def _edges(grey: Image) -> Singles:
    """Tiles x values: which way edges run and where they are, whatever their contrast and whichever side is lit."""
    size = (TILES[1] * TILE_PX[1], TILES[0] * TILE_PX[0])
    small = cv2.resize(grey, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    across, down = cv2.Sobel(small, -1, 1, 0), cv2.Sobel(small, -1, 0, 1)
    power = across**2 + down**2
    field = np.dstack([across**2 - down**2, 2 * across * down, power])
    field = cv2.GaussianBlur(field / (power + cv2.blur(power, (15, 15)) + FAINT_EDGE)[..., None], (0, 0), SHAKE_PX)
    tiles = field.reshape(TILES[0], TILE_PX[0], TILES[1], TILE_PX[1], 3).swapaxes(1, 2)
    return (tiles - tiles.mean((2, 3), keepdims=True)).reshape(TILES[0] * TILES[1], -1).astype(np.float32)


def _is_like(edges: Singles, usual: Singles) -> bool:
    detailed = usual.std(1) > MIN_DETAIL
    likeness = (edges * usual).mean(1) / (edges.std(1) * usual.std(1) + 1e-6)
    return bool(detailed.sum() < MIN_TILES or np.median(likeness[detailed]) >= MIN_LIKENESS)


def _repeats(grey: Image, earlier: Image) -> bool:
    if grey.shape != earlier.shape:
        return False
    change = grey.astype(np.float32) - earlier
    patches = cv2.resize(change, (60, 45), interpolation=cv2.INTER_AREA)
    return bool(np.abs(change).mean() <= MAX_NOISE and np.abs(patches).max() <= MAX_FLICKER)
