import multiprocessing
import threading
from collections import defaultdict
from dataclasses import replace

import pytest

from pipeline.machine import bench
from pipeline.processes import shares
from pipeline.processes.recordings import working
from tests.videos import CLIPS
from topology.sighting import Record
from workers import rig
from workers.camera.messages import Bookmark, Finished, Job
from workers.devices import Device, Gpu
from workers.engines.weights import Weights
from workers.errors import InputError
from workers.rig import Setup
from workers.sources.stretch import Piece, Stretch

SETUP = Setup(2, device=Device.CPU)
LARGE, SMALL = (Gpu("Card", (8, 9), memory_gb, f"GPU-{memory_gb}", (13, 0)) for memory_gb in (80, 6))


@pytest.fixture
def jobs(footage):
    return [Job(number, Stretch.of_file(path), None) for number, path in enumerate(footage.glob("cut/*/part1.avi"))]


@pytest.fixture
def spread(monkeypatch):
    monkeypatch.setattr(shares, "CORES_PER_CPU_PROCESS", 1)
    monkeypatch.setattr(shares, "MIN_JOBS_PER_PROCESS", 1)


def published(jobs, setup=SETUP, on_batch=lambda stopping: None):
    messages, stopping = defaultdict(list), threading.Event()
    with working(jobs, setup, stopping) as batches:
        for entries in filter(None, batches):
            for number, message in entries:
                messages[number].append(message)
            on_batch(stopping)
    assert multiprocessing.active_children() == []
    return messages


def records(messages):
    return [message for message in messages if isinstance(message, Record)]


def test_processes_that_are_stopped_and_resumed_publish_what_one_process_does(jobs, request):
    alone = published(jobs)
    request.getfixturevalue("spread")
    before = published(jobs, on_batch=threading.Event.set)
    bookmarks = {number: messages[-1] for number, messages in before.items() if isinstance(messages[-1], Bookmark)}
    assert bookmarks
    after = published([replace(job, state=getattr(bookmarks.get(job.number), "state", None)) for job in jobs])
    for number, messages in alone.items():
        assert (records(before[number]) if number in bookmarks else []) + records(after[number]) == records(messages)
        assert Finished(()) in after[number]


def test_process_that_dies_stops_the_others_and_is_explained(jobs, spread):
    victims = []

    def kill_one(_):
        if not victims:
            victims.append(multiprocessing.active_children()[0])
            victims[0].kill()

    with pytest.raises(InputError, match="camera worker died"):
        published(jobs, on_batch=kill_one)


def test_bad_input_in_a_process_comes_back_as_itself(jobs, spread, tmp_path):
    (tmp_path / "detector.onnx").write_text("not a network")
    with pytest.raises(InputError, match="is not a network"):
        published(jobs, replace(SETUP, weights=Weights(tmp_path)))


@pytest.mark.parametrize(
    ("count", "cores", "gpus", "seats"),
    [
        (100, 2, (), [None]),
        (100, 32, (), [None] * 4),
        (1, 64, (LARGE, SMALL), [LARGE]),
        (100, 2, (LARGE, SMALL), [LARGE, SMALL]),
        (100, 64, (LARGE, SMALL), [LARGE, SMALL, LARGE, LARGE, LARGE]),
    ],
)
def test_footage_and_cores_are_dealt_evenly_over_as_many_processes_as_pay(count, cores, gpus, seats):
    pieces = [Piece("", "", 0, 0, 60 + number, True) for number in range(count)]
    jobs = [Job(number, Stretch("camera", 0, (piece,)), None) for number, piece in enumerate(pieces)]
    dealt = shares.deal(jobs, Setup(cores), gpus)
    assert [share.gpu for share in dealt] == seats
    assert sorted(job.number for share in dealt for job in share.jobs) == list(range(count))
    assert sum(share.setup.cores for share in dealt) == cores
    loads_s = [sum(job.left_s for job in share.jobs) for share in dealt]
    assert max(loads_s) - min(loads_s) < 160


def test_bench_does_not_wait_for_feeds_that_a_slower_device_leaves_unopened(monkeypatch):
    monkeypatch.setattr(bench, "feeds_in_flight", lambda _: 3)
    monkeypatch.setattr(rig, "MIN_OPEN_FEEDS", 1)
    found = bench.measure_capacity([Stretch.of_file(CLIPS / "h264.mp4")], replace(SETUP, cores=1), 1)
    assert found.feeds == 2
