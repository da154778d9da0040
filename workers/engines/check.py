"""Holds a GPU engine's answers against the CPU's, on a simulated street that ships with the weights."""

from pathlib import Path

import cv2
import numpy as np

from workers.boxes import Detections, overlaps
from workers.engines.engine import Descriptions, Engine
from workers.errors import UnavailableError

PICTURE = Path(__file__).with_name("check.jpg")
BOXES = np.array([[0, 0, 1, 1], [0.1, 0.4, 0.5, 0.9]])
"""Cut out beside the vehicles, so that there is something to compare whatever the weights detect."""
SURE_SCORE, TOLERANCE, MIN_OVERLAP, MIN_COSINE = 0.55, 0.15, 0.8, 0.99


def check(engine: Engine, reference: Engine) -> None:
    street = cv2.imdecode(np.fromfile(PICTURE, np.uint8), cv2.IMREAD_COLOR)
    assert street is not None
    for picture in (street, street[:, : len(street) * 4 // 3]):
        frames = [(each, each.load(picture)) for each in (engine, reference)]
        found, expected = (each.detect(frame, SURE_SCORE - TOLERANCE) for each, frame in frames)
        if not (_has_all(found, expected) and _has_all(expected, found)):
            raise UnavailableError(f"{engine.name} finds other vehicles than the CPU in a test picture.")
        boxes = np.r_[BOXES, expected.boxes[:4]]
        if not _agree(*(each.describe(each.crop(frame, boxes)) for each, frame in frames)):
            raise UnavailableError(f"{engine.name} describes vehicles unlike the CPU in a test picture.")


def _agree(ours: Descriptions, theirs: Descriptions) -> bool:
    """A faint keypoint's place is a toss-up, so only the scores are compared."""
    return bool(
        (ours.embeddings * theirs.embeddings).sum(1).min() >= MIN_COSINE
        and np.abs(ours.poses - theirs.poses).max() < TOLERANCE
        and np.abs(ours.keypoints - theirs.keypoints)[..., 2].max() < TOLERANCE
    )


def _has_all(found: Detections, wanted: Detections) -> bool:
    sure = wanted[wanted.scores >= SURE_SCORE]
    alike = np.abs(sure.scores[:, None] - found.scores) < TOLERANCE
    alike &= np.abs(sure.class_shares[:, None] - found.class_shares).max(2) < 2 * TOLERANCE
    return bool((alike & (overlaps(sure.boxes, found.boxes) > MIN_OVERLAP)).any(1).all())
