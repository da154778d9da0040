import os
import shutil
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import Mock

import pytest
from filelock import FileLock
from hypothesis import settings

from pipeline.simulator import high_street
from pipeline.simulator.film import Film, Town
from pipeline.simulator.viewpoint import Light
from pipeline.store.database import open_store
from tests.broker import KafkaServer
from tests.preloaded import run_command
from tests.rtsp import RtspServer
from tests.services import Service
from tests.videos import write_video
from tests.webcams import Webcams
from workers.engines.plans import Compiler

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


def need(present, reason):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def ffmpeg():
    need(shutil.which("ffmpeg"), "ffmpeg is not installed")
    return lambda *arguments: subprocess.run(["ffmpeg", "-v", "error", *map(str, arguments)], check=True)


@pytest.fixture(scope="session")
def torch():
    need(find_spec("torch"), "the `train` extra is not installed")
    import torch

    return torch


@pytest.fixture(scope="session")
def hub(torch):
    from transformers import AutoConfig

    try:
        AutoConfig.from_pretrained("facebook/detr-resnet-50")
    except OSError:
        need(False, "huggingface.co can't be reached")


@pytest.fixture
def tensorrt():
    need(find_spec("tensorrt_rtx_bindings"), "the `tensorrt-rtx` extra is not installed")
    return Compiler(None)


@pytest.fixture
def rtsp(tmp_path):
    need(shutil.which("mediamtx"), "mediamtx is not installed")
    (server := RtspServer(tmp_path)).start()
    yield server
    server.stop()


@pytest.fixture(scope="session")
def postgres():
    need(shutil.which("pg_ctl") and find_spec("psycopg"), "PostgreSQL or the `postgres` extra is not installed")
    from tests.postgres import Postgres

    (server := Postgres()).start()
    yield server
    server.remove()


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    need(os.environ.get("KAFKA_LIBS") and shutil.which("java"), "KAFKA_LIBS doesn't name the folder of Kafka's jars")
    (server := KafkaServer(tmp_path_factory.mktemp("kafka"))).start()
    yield server
    server.kill()


@pytest.fixture
def start(tmp_path):
    """Starts a long-running command. Its log is shown if the test fails."""
    started = []

    def start_one(*arguments, **options):
        started.append(Service(tmp_path, *arguments, **options))
        return started[-1]

    yield start_one
    for service in started:
        service.kill()
        print(service.process.args, service.log, sep="\n")


@pytest.fixture(params=["sqlite", "postgresql"])
def any_store(request, tmp_path):
    place = tmp_path / "run" if request.param == "sqlite" else request.getfixturevalue("postgres").new_database()
    with closing(open_store(place, create=True)) as store:
        yield store


@dataclass
class Command:
    def start(self, *arguments):
        program = [str(Path(sys.executable).with_name("crosscam")), *map(str, arguments)]
        return subprocess.Popen(program, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8")

    def __call__(self, *arguments, status=0):
        found, output, errors = run_command(list(map(str, arguments)), limit_s=600)
        assert found == status, errors
        assert "Traceback" not in errors
        return subprocess.CompletedProcess(arguments, status, output, errors)

    def refuses(self, *arguments):
        """The one line with which it did."""
        refusal = self(*arguments, status=2)
        assert refusal.stdout == ""
        (message,) = refusal.stderr.splitlines()
        return message

    def results(self, run):
        return self("export", run, "sightings").stdout, self("export", run, "journeys").stdout


@pytest.fixture(scope="session")
def crosscam():
    return Command()


@pytest.fixture(scope="session")
def footage(tmp_path_factory):
    """A minute from each of two cameras: whole, and cut in three. MJPEG gives both the very same pixels."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base) / "footage"
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            town = Town.build(high_street.STREETS, 7, 60, 600)
            for camera in ("library", "market"):
                film = Film(town, high_street.CAMERAS[camera], Light(), (640, 360))
                frames = [film.frame(number / 10)[0] for number in range(600)]
                write_video(folder / "whole" / f"{camera}.avi", frames)
                for part in range(3):
                    write_video(folder / "cut" / camera / f"part{part + 1}.avi", frames[200 * part :][:200])
    return folder


@pytest.fixture
def webcams(footage):
    with closing(Webcams(footage / "whole")) as cameras:
        yield cameras


@pytest.fixture
def cpu_as_gpu(torch, monkeypatch):
    """The GPU code runs on torch's CPU tensors. Only the streams, the copies and the CUDA graphs are left out."""
    from workers.engines import cuda, gpu, transfers

    monkeypatch.setattr(transfers, "DEVICE", torch.device("cpu"))
    monkeypatch.setattr(transfers, "upload", torch.tensor)
    monkeypatch.setattr(transfers, "copy_of", lambda borrowed, _: torch.from_dlpack(borrowed).clone())
    monkeypatch.setattr(transfers, "download", lambda tensor: tensor.numpy)
    monkeypatch.setattr(torch.cuda, "Stream", lambda **_: Mock(cuda_stream=7))
    monkeypatch.setattr(torch.cuda, "default_stream", Mock)
    monkeypatch.setattr(cuda.CudaBackend, "prepare", lambda _, work: work)
    monkeypatch.setattr(gpu, "DETECTOR_BATCH", 1)
    monkeypatch.setattr(gpu, "FEW_CUTOUTS", 1)
    monkeypatch.setattr(gpu, "MANY_CUTOUTS", 5)
    yield
    transfers.own_stream.cache_clear()
