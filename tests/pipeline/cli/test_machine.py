import re

import pytest

from tests.videos import CLIPS


@pytest.fixture(autouse=True)
def no_gpu(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")


@pytest.mark.parametrize("option", ["--device=cuda", "--device=tensorrt", "--decoder=nvdec"])
def test_gpu_that_was_asked_for_and_is_missing_stops_a_run_before_it_writes(crosscam, tmp_path, option):
    message = crosscam.refuses("run", CLIPS / "h264.mp4", "--out", tmp_path / "run", option)
    assert f"{option.replace('=', ' ')} can't be had. No NVIDIA GPU" in message
    assert not (tmp_path / "run").exists()


def test_doctor_says_what_works_and_what_runs_will_use(crosscam):
    findings = crosscam("doctor").stdout
    assert re.search(r"--device cuda +no\. No NVIDIA GPU.*\n--device cpu +works", findings)
    assert "Runs will use --device cpu --decoder opencv." in findings


def test_bench_plays_a_short_clip_round_and_round_and_plans_for_fewer_cameras_than_it_measured(crosscam):
    said = crosscam("bench", CLIPS / "bt709.mp4", "--seconds", 1, "--cores", 1)
    measured, planned = re.search(r"keeps up with ([\d.]+) such cameras. Plan for (\d+)", said.stdout).groups()
    assert 0 <= int(planned) < float(measured)
    assert "Using OpenVINO on the CPU" in said.stderr
