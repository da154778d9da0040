"""The detector's input size, and the meaning of its output.

The output has one cell for each 8 x 8 pixels. Its channels are the score's logit, the box's centre as an offset
from the cell's in box sizes, the logarithm of the box's width and height in UNIT_PX, and one logit per class.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from workers.boxes import Detections, overlaps, sizes

CELL_PX = 8
UNIT_PX = 32.0
INPUT_AREA_PX = 640 * 360
MIN_SIDE_PX, MAX_SIDE_PX = 32, 1024
MAX_ENLARGEMENT = 1.5
SAME_VEHICLE_OVERLAP = 0.5
MAX_VEHICLES = 300


def input_scale(width: int, height: int) -> float:
    return float(min(MAX_ENLARGEMENT, (INPUT_AREA_PX / (width * height)) ** 0.5, MAX_SIDE_PX / max(width, height)))


def input_size(width: int, height: int) -> tuple[int, int]:
    scale = input_scale(width, height)
    width, height = (MIN_SIDE_PX * max(1, round(side * scale / MIN_SIDE_PX)) for side in (width, height))
    return width, height


def decode(xp: Any, cells: Any) -> Any:
    """For each picture and cell: the score, the box and the classes' logits. `xp` is numpy, or torch on any device."""
    pictures, channels, rows, columns = cells.shape
    lows, highs = [], []
    for axis, (count, shape) in enumerate(((columns, (1, columns)), (rows, (rows, 1)))):
        size = UNIT_PX / CELL_PX * xp.exp(cells[:, 3 + axis])
        centre = xp.arange(count, dtype=cells.dtype, device=cells.device).reshape(shape) + 0.5
        lows.append((centre + (cells[:, 1 + axis] - 0.5) * size) / count)
        highs.append(lows[-1] + size / count)
    scores = (1 + xp.tanh(cells[:, 0] / 2)) / 2
    decoded = xp.stack([scores, *lows, *highs, *(cells[:, each] for each in range(5, channels))], axis=3)
    return decoded.reshape(pictures, rows * columns, channels)


def merge(decoded: NDArray[np.float32], min_score: float) -> Detections:
    """One box per vehicle: the mean, by score, of the cells that agree with the best."""
    chosen: Any = decoded[decoded[:, 0] >= min_score].astype(float)
    scores, boxes = chosen[:, 0], chosen[:, 1:5]
    rectangles: Any = np.hstack([boxes[:, :2], sizes(boxes)])
    best = np.array(cv2.dnn.NMSBoxes(rectangles, scores, 0, SAME_VEHICLE_OVERLAP)[:MAX_VEHICLES], np.intp)
    votes = (overlaps(boxes[best], boxes) > 0.65) * scores**2
    votes /= votes.sum(1, keepdims=True)
    return Detections((votes @ boxes).clip(0, 1), scores[best], votes @ softmax(chosen[:, 5:], axis=1))
