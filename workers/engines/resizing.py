"""Resizing and cropping on the CPU, the same for training as for use."""

import cv2
import numpy as np

from workers.boxes import Boxes, Image


def resized(picture: Image, width: int, height: int) -> Image:
    """Averages when it shrinks, as INTER_AREA does, but by a halving, which OpenCV does many times faster."""
    if picture.shape[1] * picture.shape[0] > 10 * width * height:
        picture = cv2.resize(picture, (2 * width, 2 * height)).view(np.uint8)
    return cv2.resize(picture, (width, height)).view(np.uint8)


def cut_out(picture: Image, box: Boxes) -> Image:
    """At least one pixel, wherever the box is."""
    limits = np.array(picture.shape[1::-1])
    left, top = box[:2].round().clip(0, limits - 1).astype(int)
    right, bottom = box[2:].round().clip((left + 1, top + 1), limits).astype(int)
    return picture[top:bottom, left:right]
