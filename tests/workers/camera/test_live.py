"""A live camera's loop, on a reader that plays given pictures at once."""

from concurrent.futures import ThreadPoolExecutor
from itertools import groupby

import cv2
import numpy as np
import pytest

from tests.traffic import EPOCH_S
from tests.webcams import with_clock
from topology.sighting import Heartbeat, Sighting
from workers.camera.live import camera as live
from workers.camera.live.camera import LiveCamera, Shared
from workers.camera.live.figures import Meter
from workers.camera.live.view import View
from workers.camera.status import State, Status
from workers.devices import Device
from workers.rig import Setup, start
from workers.sources.reader import Place, TimedFrame

FPS = 10


@pytest.fixture(scope="module")
def street(footage):
    return with_clock(footage / "whole" / "market.avi")


def warped(picture, zoom=1.0, pan=0.0):
    """The caption stays where it is."""
    height, width = picture.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), 0, zoom) + np.array([[0, 0, pan * width], [0, 0, 0]])
    moved = cv2.warpAffine(picture, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)
    moved[-30:] = picture[-30:]
    return moved


def reports_on(pictures, monkeypatch, is_behind=lambda _: False):
    reports, rig = [], start(Setup(1, device=Device.CPU))

    class Player:
        frames_decoded, origin_s, clock_was_set, is_behind = 0, EPOCH_S, False, False

        def read(self, due_s):
            self.frames_decoded = int(np.ceil(due_s * FPS))
            if self.frames_decoded >= len(pictures):
                return camera.stopping.set()
            self.is_behind = is_behind(self.frames_decoded / FPS)
            return TimedFrame(pictures[self.frames_decoded], self.frames_decoded / FPS, Place(), None)

    monkeypatch.setattr(live, "StreamReader", lambda **_: Player())
    with ThreadPoolExecutor(1) as examiners:
        (camera := LiveCamera("a", "", Shared(rig, examiners, Meter(), reports.append, bool))).run()
    return [[each for each in reports if isinstance(each, kind)] for kind in (Sighting, Heartbeat, Status)]


def states(statuses):
    return [state for state, _ in groupby(each.state for each in statuses)]


def is_covered(heartbeats, time_s):
    return any(each.watched_from <= EPOCH_S + time_s <= each.watched_until for each in heartbeats)


@pytest.mark.parametrize("move", [{"pan": 0.15}, {"zoom": 1.4}])
def test_camera_that_is_moved_and_returned_gives_no_coverage_and_no_sightings_meanwhile(street, monkeypatch, move):
    pictures = street[:200] + [warped(each, **move) for each in street[200:350]] + street[350:500]
    sightings, heartbeats, statuses = reports_on(pictures, monkeypatch)
    assert states(statuses) == [State.WATCHING, State.MOVED, State.WATCHING]
    assert [is_covered(heartbeats, at_s) for at_s in (18, 20.5, 34.5, 37, 49)] == [True, False, False, True, True]
    assert not any(each.start < EPOCH_S + 35 and each.end > EPOCH_S + 20 for each in sightings)
    assert {each.end > EPOCH_S + 35 for each in sightings} == {False, True}


def test_picture_that_repeats_is_frozen_from_its_first_repeat(street, monkeypatch):
    _, heartbeats, statuses = reports_on(street[:50] + [street[50]] * 350 + street[400:450], monkeypatch)
    assert states(statuses) == [State.WATCHING, State.FROZEN, State.WATCHING]
    assert [is_covered(heartbeats, at_s) for at_s in (4, 7, 39, 43)] == [True, False, False, True]


def test_overloaded_camera_examines_fewer_frames_and_says_so(street, monkeypatch):
    sightings, heartbeats, statuses = reports_on(
        street[:300], monkeypatch, lambda at_s: at_s % 1 > 0.6 or 20 < at_s < 24
    )
    assert states(statuses) == [State.WATCHING, State.OVERLOADED]
    assert all(each.frames_skipped for each in heartbeats)
    assert [is_covered(heartbeats, at_s) for at_s in (15, 22, 27)] == [True, False, True]
    assert sightings


def test_shake_dusk_and_an_empty_road_are_neither_a_move_nor_a_freeze(street):
    view, rng = View(), np.random.default_rng(0)
    for second in range(240):
        picture = warped(street[second * FPS if second < 60 else 599], pan=rng.uniform(-0.01, 0.01) * (second < 120))
        dim = 255 * (picture / 255) ** (1 + second / 120) * np.exp(-second / 100) + rng.normal(0, 1.5, picture.shape)
        view.look(dim.clip(0, 255).astype(np.uint8), second)
        assert (view.state, view.in_doubt) == (State.WATCHING, False)


def test_view_that_stays_changed_becomes_the_usual_one_and_the_old_is_still_known(street):
    view, seen = View(), []
    for second in range(60):
        view.look(warped(street[second * FPS], pan=0.2 * (20 <= second < 55)), second)
        seen.append(view.state)
    assert [state for state, _ in groupby(seen)] == [State.WATCHING, State.MOVED, State.WATCHING]
    assert (seen[39], seen[42], view.in_doubt) == (State.MOVED, State.WATCHING, False)
