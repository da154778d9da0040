"""Resizing and cropping on the CPU, the same for training as for use."""

from typing import Any

import cv2
import numpy as np

from topology.arrays import Indices
from workers.boxes import Boxes, Image


def is_halved(shape: Any, width: int, height: int) -> Any:
    """Whether a picture of that shape, or each of those shapes, goes by way of twice the size."""
    return shape[0] * shape[1] > 10 * width * height


def resized(picture: Image, width: int, height: int) -> Image:
    """Averages when it shrinks, as INTER_AREA does, but by a halving, which OpenCV does many times faster."""
    if is_halved(picture.shape, width, height):
        picture = cv2.resize(picture, (2 * width, 2 * height)).view(np.uint8)
    return cv2.resize(picture, (width, height)).view(np.uint8)


def whole_pixels(boxes: Boxes, limits: Indices) -> tuple[Indices, Indices]:
    """The top left and bottom right corners. They hold at least one pixel of the picture, wherever a box is."""
    corners = np.rint(boxes).astype(np.intp)
    lows = np.minimum(np.maximum(corners[..., :2], 0), limits - 1)
    return lows, np.minimum(np.maximum(corners[..., 2:], lows + 1), limits)


def cut_out(picture: Image, box: Boxes) -> Image:
    (left, top), (right, bottom) = whole_pixels(box, np.array(picture.shape[1::-1]))
    return picture[top:bottom, left:right]


def cut_outs(picture: Image, boxes: Boxes, width: int, height: int) -> list[Image]:
    """The boxes are fractions of the picture."""
    return [resized(cut_out(picture, box), width, height) for box in boxes * np.tile(picture.shape[1::-1], 2)]
