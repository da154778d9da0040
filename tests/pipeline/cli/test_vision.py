import json
import struct

import cv2
import numpy as np
import pytest

from pipeline.pictures import write_picture
from pipeline.simulator.portrait import portray
from pipeline.simulator.vehicles import population
from pipeline.simulator.viewpoint import Light
from workers.boxes import overlaps


@pytest.fixture
def portrait(tmp_path):
    car = next(each for each in population(np.random.default_rng(1), 20) if each.body.kind == "saloon")
    portrait = portray(car, np.full((120, 160, 3), 110, np.uint8), 0.4, 0.4, 20, Light())
    write_picture(tmp_path / "a café.png", portrait.picture)
    return portrait


def test_detect_gives_boxes_in_the_pictures_pixels(crosscam, portrait, tmp_path):
    record = json.loads(crosscam("detect", tmp_path / "a café.png", "--min-score", 0.5).stdout)
    (vehicle,) = record.pop("vehicles")
    assert record == {"image": str(tmp_path / "a café.png"), "width": 160, "height": 120}
    assert vehicle["class"] == "car"
    assert overlaps(np.array([vehicle["box"]]), portrait.box[None]) > 0.75


def test_embed_gives_a_unit_embedding_a_pose_and_twenty_keypoints(crosscam, portrait, tmp_path):
    record = json.loads(crosscam("embed", tmp_path / "a café.png").stdout)
    assert np.linalg.norm(record["embedding"]) == pytest.approx(1, abs=1e-3)
    assert np.argmax(record["pose"]) == 0
    assert np.median(np.abs(np.array(record["keypoints"])[:, :2] - portrait.keypoints)[portrait.visible]) < 8


def test_track_gives_each_track_once_in_every_frame_of_its_life(crosscam, footage):
    rows = np.array(
        [line.split(",") for line in crosscam("track", footage / "cut/market/part1.avi").stdout.split()], float
    )
    assert rows.shape[1] == 10
    assert (rows[0, 0], rows[-1, 0]) == (1, 200)
    assert all((np.diff(rows[rows[:, 1] == track, 0]) == 1).all() for track in set(rows[:, 1]))


@pytest.mark.parametrize("command", ["detect", "embed", "track"])
def test_missing_or_wrong_file_is_named(crosscam, tmp_path, command):
    (tmp_path / "letter.jpg").write_text("Dear sir")
    assert "missing.jpg" in crosscam.refuses(command, tmp_path / "missing.jpg")
    assert "letter.jpg is not a" in crosscam.refuses(command, tmp_path / "letter.jpg")


def test_folder_stands_for_its_pictures(crosscam, portrait, tmp_path):
    (tmp_path / "._a café.png").write_text("What macOS leaves on a card")
    (tmp_path / "empty").mkdir()
    assert json.loads(crosscam("detect", tmp_path).stdout)["image"] == str(tmp_path / "a café.png")
    assert "holds no pictures" in crosscam.refuses("detect", tmp_path / "empty")
    assert "is a folder" in crosscam.refuses("track", tmp_path)


def test_small_file_of_many_pixels_is_refused_unread(crosscam, tmp_path):
    jpeg = cv2.imencode(".jpg", np.zeros((20, 30, 3), np.uint8))[1].tobytes()
    (tmp_path / "a.jpg").write_bytes(jpeg.replace(struct.pack(">HH", 20, 30), struct.pack(">HH", 9000, 9000)))
    refusal = crosscam.start("detect", tmp_path / "a.jpg")
    assert ("more than 67,108,864 pixels" in refusal.communicate()[1], refusal.returncode) == (True, 2)
