"""A camera's picture, made small enough to display: no vehicle in it has more detail than its thumbnail."""

import cv2
import numpy as np

from workers.boxes import Boxes, Image
from workers.camera.association import MIN_SCORE, SURE_SCORE
from workers.camera.describing import THUMBNAIL_PX
from workers.engines.engine import Engine, Frame
from workers.engines.resizing import whole_pixels

PICTURE_PX = 480
"""The longer side."""


def shrunk(engine: Engine, frame: Frame, aspect: float) -> Image:
    width, height = (max(1, round(PICTURE_PX * min(1, share))) for share in (aspect, 1 / aspect))
    return engine.shrink(frame, width, height)


def still_of(engine: Engine, frame: Frame, aspect: float) -> tuple[bytes, list[list[float]]]:
    """A JPEG that is safe to display, and the boxes of the vehicles that are surely in it."""
    found = engine.detect(frame, MIN_SCORE)
    boxes = found.boxes[found.scores >= SURE_SCORE].round(4).tolist()
    return displayable(shrunk(engine, frame, aspect), found.boxes), boxes


def displayable(small: Image, boxes: Boxes) -> bytes:
    """A JPEG of a shrunk frame, in which no vehicle has more detail than its thumbnail."""
    picture, size = small.copy(), np.array(small.shape[1::-1])
    for (left, top), (right, bottom) in zip(*whole_pixels(boxes * np.tile(size, 2), size), strict=True):
        vehicle = picture[top:bottom, left:right]
        if (scale := THUMBNAIL_PX / max(vehicle.shape[:2])) < 1:
            coarse = [max(1, round(side * scale)) for side in vehicle.shape[1::-1]]
            vehicle[:] = cv2.resize(cv2.resize(vehicle, coarse, interpolation=cv2.INTER_AREA), vehicle.shape[1::-1])
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 75])[1].tobytes()
