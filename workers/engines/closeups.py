"""Small vehicles in large frames: the detector sees the whole frame shrunk, and then close-ups where they may be.

A close-up costs as much as the whole frame. They are taken where the whole frame hints at a small vehicle, and where
the caller expects one.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, cast

import numpy as np

from topology.arrays import Mask
from workers.boxes import Boxes, Detections, areas, sizes
from workers.engines import cells
from workers.engines.engine import Engine, Frame

LARGE_FRAME_PX = 2_500_000
"""Frames of 1080p and less get no close-ups."""
CLOSE_UP_PX, MAX_ZOOM = 1280 * 720, 3
SMALL_AREA = 0.04**2
"""The share of the frame under which the whole frame no longer shows a vehicle well."""
MAX_AREA = 0.06**2
"""Larger vehicles are left to the whole frame."""
HINT_SCORE = 0.15
MARGIN = 0.02
"""A box within this share of a close-up's edge may be cut by it."""


def zoom_for(frame: Frame) -> int:
    """How many times larger a close-up shows things. At 1 there are none."""
    height, width = cast("Any", frame).shape[:2]
    return 1 if width * height < LARGE_FRAME_PX else min(MAX_ZOOM, round((width * height / CLOSE_UP_PX) ** 0.5))


def detect_closely(engine: Engine, frame: Frame, min_score: float, expected: Sequence[Boxes] = ()) -> Detections:
    if (zoom := zoom_for(frame)) == 1:
        return engine.detect(frame, min_score)
    whole = engine.detect(frame, min(min_score, HINT_SCORE))
    wanted = np.vstack([whole.boxes[whole.scores >= HINT_SCORE], *expected]).clip(0, 1)
    windows = _covering(_windows(zoom), wanted[areas(wanted) < SMALL_AREA])
    seen_better = _holds(windows, whole.boxes).any(0) & (areas(whole.boxes) < SMALL_AREA)
    parts = [whole[~seen_better], *(_close_up(engine, frame, window, min_score) for window in windows)]
    rows = [np.c_[part.scores, part.boxes, np.log(part.class_shares.clip(1e-9))] for part in parts]
    return cells.merge(np.vstack(rows), min_score)


@cache
def _windows(zoom: int) -> Boxes:
    """Each overlaps its neighbours by half."""
    starts = np.linspace(0, 1 - 1 / zoom, 2 * zoom - 1)
    return np.array([(left, top, left + 1 / zoom, top + 1 / zoom) for top in starts for left in starts])


def _covering(windows: Boxes, boxes: Boxes) -> Boxes:
    """Few of the windows that hold all the boxes between them, chosen greedily."""
    holds, chosen = _holds(windows, boxes), []
    while holds.any():
        chosen.append(int(holds.sum(1).argmax()))
        holds = holds[:, ~holds[chosen[-1]]]
    return windows[chosen]


def _holds(windows: Boxes, boxes: Boxes) -> Mask:
    """For each window and box, whether the box is clear of the window's edges. The frame's own edges don't count."""
    inner = windows + MARGIN * np.hstack([sizes(windows), -sizes(windows)])
    inner = np.where(np.isclose(windows, windows.round()), windows.round(), inner)[:, None]
    return np.asarray(((boxes[:, :2] >= inner[..., :2]) & (boxes[:, 2:] <= inner[..., 2:])).all(2))


def _close_up(engine: Engine, frame: Frame, window: Boxes, min_score: float) -> Detections:
    picture = cast("Any", frame)
    limits = np.array([picture.shape[1], picture.shape[0]])
    (left, top), (width, height) = (window[:2] * limits).astype(int), (sizes(window) * limits + 1e-6).astype(int)
    found = engine.detect(picture[top : top + height, left : left + width], min_score)
    boxes = ((found.boxes * np.tile((width, height), 2) + (left, top, left, top)) / np.tile(limits, 2)).clip(0, 1)
    found = Detections(boxes, found.scores, found.class_shares)
    return found[_holds(window[None], boxes)[0] & (areas(boxes) < MAX_AREA)]
