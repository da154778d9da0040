import threading
from pathlib import Path

import pytest

from topology.sighting import Heartbeat, Sighting
from workers.camera import worker
from workers.camera.messages import Bookmark, Effort, Job
from workers.camera.worker import CameraWorker
from workers.engines.cpu import CpuEngine
from workers.rig import Rig
from workers.sources.stretch import Stretch


def published(jobs, engine, cores):
    messages = {job.number: [] for job in jobs}
    CameraWorker(jobs, Rig(engine, cores), lambda number, sent: messages[number].append(sent), threading.Event()).run()
    return messages


def records(messages):
    return [message for message in messages if isinstance(message, Sighting | Heartbeat)]


@pytest.fixture(scope="module")
def stretches(footage):
    return [Stretch.of_file(Path(path)) for path in sorted(footage.glob("cut/*/part[12].avi"))]


def test_most_frames_are_not_examined_and_neither_other_cameras_nor_cores_change_the_result(stretches):
    engine, jobs = CpuEngine(), [Job(number, stretch, None) for number, stretch in enumerate(stretches)]
    together = published(jobs, engine, 1)
    effort = sum((each for job in together.values() for each in job if isinstance(each, Effort)), Effort())
    assert (effort.footage_s, effort.frames_decoded) == (pytest.approx(80), 800)
    assert effort.frames_examined < 0.7 * 800
    assert any(isinstance(message, Sighting) for message in together[0])
    assert records(published(jobs[:1], engine, 4)[0]) == records(together[0])


def test_only_vehicles_in_view_at_the_footages_end_are_cut_short(stretches):
    jobs = [Job(number, stretch, None) for number, stretch in enumerate(stretches)]
    ends_s = {True: [], False: []}
    for number, messages in published(jobs, CpuEngine(), 1).items():
        for each in messages:
            if isinstance(each, Sighting):
                ends_s[each.cut_short].append(each.end - stretches[number].start_s - stretches[number].duration_s)
    assert min(ends_s[True]) > -0.5
    assert min(ends_s[False]) < -2


@pytest.mark.parametrize("suffix", [".mp4", ".ts", ".mkv"])
def test_resuming_h264_from_a_bookmark_gives_the_rest_exactly(footage, ffmpeg, tmp_path, monkeypatch, suffix):
    path, engine = tmp_path / f"clip{suffix}", CpuEngine()
    ffmpeg("-i", footage / "cut/market/part1.avi", "-c:v", "libx264", "-g", 30, "-pix_fmt", "yuv420p", path)
    monkeypatch.setattr(worker, "BOOKMARK_EVERY_S", 0)
    monkeypatch.setattr(worker, "BOOKMARKS_PER_S", float("inf"))
    messages = published([Job(0, Stretch.of_file(path), None)], engine, 1)[0]
    places = [place for place, message in enumerate(messages) if isinstance(message, Bookmark)]
    for place in (places[len(places) // 2], places[-1]):
        rest = published([Job(0, Stretch.of_file(path), messages[place].state)], engine, 1)[0]
        assert records(rest) == records(messages[place:]) != []
