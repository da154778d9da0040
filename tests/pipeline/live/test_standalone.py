"""`crosscam run` on streams."""

import json
import os
import re
import signal
import time
from pathlib import Path

import pytest

from pipeline.store import log
from pipeline.store.cameras import camera_picture, stored_cameras
from pipeline.store.folder import reading
from tests.ports import free_port
from tests.rtsp import PASSWORD, USER
from tests.services import fetch, until, write_site


def children_of(service):
    pid = service.process.pid
    pids = [each for task in Path(f"/proc/{pid}/task").iterdir() for each in (task / "children").read_text().split()]
    return [int(each) for each in pids if b"spawn_main" in Path(f"/proc/{each}/cmdline").read_bytes()]


def test_run_follows_its_site_file_outlives_a_crash_and_shows_no_password(webcams, rtsp, start, tmp_path):
    run, site = tmp_path / "run", tmp_path / "site.yaml"
    cameras = {
        "market": {"source": webcams.url("market")},
        "guarded": {"source": f"rtsp://{USER}:${{SECRET}}@127.0.0.1:{rtsp.port}/h264"},
        "silent": {"source": webcams.url("silent")},
    }
    write_site(site, cameras=cameras, keep_samples=True)
    service = start("run", site, "--out", run, "--cores", 1, environment={"SECRET": PASSWORD})
    until(lambda: service.watched() == {"market", "guarded"})
    assert fetch(service.url)[0] == 200

    site.write_text("cameras: [")
    until(lambda: service.total("site_file_valid") == 0)
    del cameras["guarded"]
    write_site(site, cameras=cameras | {"<i>ü": {"source": webcams.url("library")}}, keep_samples=True)
    until(lambda: service.watched() == {"market", "<i>ü"})
    assert webcams.connections.count("/market") == 1

    (child,) = children_of(service)
    os.kill(child, signal.SIGKILL)
    until(lambda: webcams.connections.count("/market") == 2)
    seen = service.total("sightings_stored_total")
    until(lambda: service.total("sightings_stored_total") > seen and service.states().get("silent") == "down")
    # An id that the new process used again would have been dropped as a repeat.
    assert service.total("records_refused_total") == 0
    metrics = service.scrape()
    service.stop()

    with reading(run) as store:
        states = {each.name: each.state for each in stored_cameras(store, time.time())}
        sightings = [each for page in log.in_time_order(store) for each in page]
        assert camera_picture(store, "market").startswith(b"\xff\xd8")
    assert (states["guarded"], states["silent"]) == (None, "down")
    assert all(abs(each.end - time.time()) < 300 and each.samples for each in sightings)
    events = [json.loads(line)["event"] for line in service.log.splitlines()]
    assert any(re.search("72 hours.*30 days", event) for event in events)
    assert "A camera process has died, and is started again." in events
    written = service.log.encode() + metrics.encode() + b"".join(each.read_bytes() for each in run.iterdir())
    assert PASSWORD.encode() not in written


@pytest.mark.parametrize(
    ("sources", "cause"),
    [
        (["ftp://user:hush@127.0.0.1/a"], "must begin with rtsp://"),
        (["rtsp://user:hush@127.0.0.1:1/a", "clip.mp4"], "lacks rtsp://"),
        (["rtsp:/user:hush@127.0.0.1:1/a"], "Begin an address with rtsp://"),
        (["rtsp://user:${NOT_SET}@127.0.0.1:1/a"], "NOT_SET is not set"),
        (["rtsp://user:hush@127.0.0.1:1/a", "--annotate"], "for recordings"),
    ],
)
def test_run_refuses_streams_that_cannot_work(crosscam, tmp_path, sources, cause):
    message = crosscam.refuses("run", *sources, "--out", tmp_path / "run", "--port", free_port())
    assert cause in message
    assert "hush" not in message
    assert not (tmp_path / "run").exists()
