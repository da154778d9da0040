"""The meaning of the descriptor's output."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from topology.arrays import unit_rows
from topology.sighting import POSES
from workers.engines.engine import Descriptions

KEYPOINTS, HEAT_CELL_PX = 20, 4


def condense(xp: Any, embeddings: Any, pose_logits: Any, heat_logits: Any) -> Any:
    """One row for each cutout, in which a heat map is only its peak. `xp` is numpy, or torch on any device."""
    flat = heat_logits.reshape(len(heat_logits), KEYPOINTS, -1)
    places = xp.asarray(flat.argmax(2), dtype=flat.dtype)
    return xp.concatenate([pose_logits, places, xp.amax(flat, 2), embeddings], axis=1)


def descriptions(condensed: NDArray[np.float32], crop_px: int) -> Descriptions:
    pose_logits, places, peak_logits, embeddings = np.hsplit(condensed, np.cumsum([len(POSES), KEYPOINTS, KEYPOINTS]))
    side = crop_px // HEAT_CELL_PX
    rows, columns = np.divmod(places.astype(int), side)
    keypoints = np.stack([(columns + 0.5) / side, (rows + 0.5) / side, expit(peak_logits)], axis=2)
    return Descriptions(unit_rows(embeddings), softmax(pose_logits.astype(float), axis=1), keypoints)
