"""A small run with awkward names, and a server for it."""

import time
from contextlib import contextmanager

import cv2
import httpx2
import msgspec
import numpy as np

from pipeline.runs.matching import match_in_two_passes
from pipeline.store import log
from pipeline.store.cameras import save_picture, save_status
from pipeline.store.settings import set_setting
from pipeline.web.app import create_app
from pipeline.web.listen import Listen
from pipeline.web.server import serving
from tests.traffic import EPOCH_S, corridor, in_order, two_way
from workers.camera.status import Status

SCRIPT, FORMULA, SLASHED = CAMERAS = ("<script>", "=1+1", "Straße/../7 & 8")


def jpeg(width, height):
    return cv2.imencode(".jpg", np.full((height, width, 3), 99, np.uint8))[1].tobytes()


def fill(store):
    """Ten minutes of two-way traffic. Half an hour later, hops one way take three times as long."""
    jam = corridor(3, 16, CAMERAS, duration_s=200, hop_s=120, prefix="jam", from_s=1800)
    shown = {"thumbnail": jpeg(48, 32), "vehicle_class": "car"}
    with store.writing() as connection:
        log.append(connection, [msgspec.structs.replace(each, **shown) for each in in_order(two_way(CAMERAS) + jam)])
        set_setting(connection, "timezone", "Asia/Kolkata")
        for camera in CAMERAS[:2]:
            save_picture(connection, camera, jpeg(480, 270), EPOCH_S, [[0.1, 0.1, 0.3, 0.3]])
        match_in_two_passes(connection, [], quiet=True)


def report_state(store, camera, state):
    with store.editing() as connection:
        save_status(connection, Status(camera=camera, state=state, since=time.time(), at=time.time()), time.time())


@contextmanager
def served(store, token=None):
    """Gives a client of it."""
    listen = Listen(port=0, token=token)
    with (
        serving(create_app(store, listen), listen) as url,
        httpx2.Client(base_url=url, trust_env=False, timeout=120) as client,
    ):
        yield client


def wait_for_recount(client):
    deadline = time.monotonic() + 120
    while client.get("/api/site").json()["recounting"]:
        assert time.monotonic() < deadline
        time.sleep(0.05)
