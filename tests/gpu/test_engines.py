from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from workers.boxes import overlaps
from workers.engines.check import PICTURE
from workers.engines.cpu import CpuEngine


def street(size, shift_px=0):
    return cv2.resize(np.roll(cv2.imread(str(PICTURE)), shift_px, 1), size)


def seen(engine, picture):
    frame = engine.load(picture)
    found = engine.detect(frame, 0.6)
    return found.boxes, engine.describe(engine.crop(frame, np.r_[found.boxes, [[0, 0, 1, 1]]])).embeddings


@pytest.mark.parametrize("size", [(352, 288), (1280, 720), (1920, 1080), (3840, 2160), (641, 481)])
def test_engine_sees_what_the_cpu_sees_at_any_size(engine, size):
    cpu, picture = CpuEngine(), street(size)
    expected, frame = cpu.detect(picture, 0.7).boxes, engine.load(picture)
    assert overlaps(expected, engine.detect(frame, 0.6).boxes).max(1).min() > 0.9
    ours, theirs = engine.describe(engine.crop(frame, expected)), cpu.describe(cpu.crop(picture, expected))
    assert (ours.embeddings * theirs.embeddings).sum(1).min() > 0.99
    assert np.abs(engine.shrink(frame, 480, 270).astype(int) - cpu.shrink(picture, 480, 270)).max() <= 2
    assert np.abs(ours.poses - theirs.poses).max() < 0.1
    assert np.median(np.abs(ours.keypoints - theirs.keypoints)) < 0.01


def test_answers_are_the_same_alone_and_in_a_crowd_of_threads_and_sizes(engine):
    pictures = [street((960 - 160 * (number % 3), 540), 7 * number) for number in range(96)]
    with ThreadPoolExecutor(32) as pool:
        together = list(pool.map(lambda picture: seen(engine, picture), pictures))
    for picture, answer in zip(pictures, together, strict=True):
        np.testing.assert_equal(seen(engine, picture), answer)


def test_cutouts_that_went_through_a_bookmark_are_described_alike(engine):
    boxes = np.random.default_rng(0).uniform(0, 0.5, (150, 4)) + (0, 0, 0.5, 0.5)
    cutouts = engine.crop(engine.load(street((960, 540))), boxes)
    stored = [np.asarray(each) for each in cutouts]
    np.testing.assert_equal(engine.describe(stored).embeddings, engine.describe(cutouts).embeddings)
