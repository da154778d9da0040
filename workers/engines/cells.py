"""The detector's input size, and the meaning of its output.

The output has one cell for each 8 x 8 pixels. Its channels are the score's logit, the box's centre as an offset
from the cell's in box sizes, the logarithm of the box's width and height in UNIT_PX, and one logit per class.
"""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from workers.boxes import Detections, overlaps

CELL_PX = 8
UNIT_PX = 32.0
INPUT_AREA_PX = 640 * 360
MAX_ENLARGEMENT = 1.5
SAME_VEHICLE_OVERLAP = 0.5
MAX_VEHICLES = 300


def input_scale(width: int, height: int) -> float:
    return float(min(MAX_ENLARGEMENT, (INPUT_AREA_PX / (width * height)) ** 0.5))


def input_size(width: int, height: int) -> tuple[int, int]:
    scale = input_scale(width, height)
    return max(32, 32 * round(width * scale / 32)), max(32, 32 * round(height * scale / 32))


def decode(cells: NDArray[np.float32], min_score: float) -> Detections:
    """One box per vehicle: the mean, by score, of the cells that agree with the best."""
    all_scores = expit(cells[0].astype(float))
    rows, columns = np.nonzero(all_scores >= min_score)
    scores, chosen = all_scores[rows, columns], cells[1:, rows, columns].T.astype(float)
    sizes = UNIT_PX * np.exp(chosen[:, 2:4])
    centres = (np.c_[columns, rows] + 0.5) * CELL_PX + chosen[:, :2] * sizes
    corners = np.c_[centres - sizes / 2, centres + sizes / 2]
    best = np.array(cv2.dnn.NMSBoxes(np.c_[corners[:, :2], sizes], scores, 0, SAME_VEHICLE_OVERLAP), int)[:MAX_VEHICLES]
    votes = (overlaps(corners[best], corners) > 0.65) * scores**2
    votes /= votes.sum(1, keepdims=True)
    boxes = (votes @ corners / np.tile(cells.shape[:0:-1], 2) / CELL_PX).clip(0, 1)
    return Detections(boxes, scores[best], votes @ softmax(chosen[:, 4:], axis=1))
