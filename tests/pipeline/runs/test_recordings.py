import csv
import io
import json
import shutil
import signal
import sqlite3
import time
from contextlib import closing, suppress

import cv2
import numpy as np
import pytest

from pipeline.store.folder import writing
from tests.videos import noise_video

pytestmark = pytest.mark.xdist_group("recordings")


@pytest.fixture(scope="module")
def finished(crosscam, footage, tmp_path_factory):
    run = tmp_path_factory.mktemp("finished") / "run"
    return run, crosscam("run", footage / "cut", "--out", run), crosscam.results(run)


def sightings_in(run):
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"file:{run / 'crosscam.sqlite'}?mode=ro", uri=True)) as store,
    ):
        return store.execute("select count(*) from sightings").fetchone()[0]
    return 0


def test_run_shows_timelines_first_and_gives_one_journey_row_for_each_sighting(finished):
    _, printed, (sightings, journeys) = finished
    assert printed.stderr.index("assumed, unverified") < printed.stderr.index("Watching")
    assert printed.stdout.count("0:01:00") == 2
    records, rows = list(map(json.loads, sightings.splitlines())), list(csv.DictReader(io.StringIO(journeys)))
    assert len(records) > 40
    assert sorted(row["sighting"] for row in rows) == sorted(record["id"] for record in records)
    assert records[0].keys() >= {"v", "camera", "start", "end", "path", "class", "pose", "model", "embedding"}


def test_tracks_carry_on_across_files_as_if_they_were_one(crosscam, footage, finished, tmp_path):
    crosscam("run", *sorted(footage.glob("whole/*")), "--out", tmp_path, "--cores", 1)
    assert crosscam.results(tmp_path) == finished[2]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_stopped_run_resumes_to_the_same_result(crosscam, footage, finished, tmp_path, how):
    process = crosscam.start("run", footage / "cut", "--out", tmp_path, "--cores", 1)
    while not sightings_in(tmp_path) and process.poll() is None:
        time.sleep(0.02)
    process.send_signal(how)
    assert "Traceback" not in process.communicate()[1]
    assert "provisional" in crosscam("export", tmp_path, "journeys").stderr
    crosscam("run", footage / "cut", "--out", tmp_path)
    assert crosscam.results(tmp_path) == finished[2]


def test_more_files_are_watched_alone_and_give_the_result_of_a_fresh_run(crosscam, footage, finished, tmp_path):
    shutil.copytree(footage / "cut", tmp_path / "early", ignore=shutil.ignore_patterns("part3.avi"))
    crosscam("run", tmp_path / "early", "--out", tmp_path / "run")
    assert "Watched 0:00:40 of" in crosscam("run", footage / "cut", "--out", tmp_path / "run").stderr
    assert crosscam.results(tmp_path / "run") == finished[2]


def test_slice_keeps_to_its_times_and_can_be_widened(crosscam, footage, finished, tmp_path):
    crosscam("run", footage / "cut", "--out", tmp_path, "--from", "15s", "--until", "00:00:30")
    records = list(map(json.loads, crosscam.results(tmp_path)[0].splitlines()))
    assert 15 <= min(each["start"] for each in records) % 60 < max(each["end"] for each in records) % 60 < 30
    crosscam("run", footage / "cut", "--out", tmp_path)
    assert crosscam.results(tmp_path) == finished[2]


def test_new_names_clocks_and_links_reuse_the_sightings(crosscam, footage, finished, tmp_path):
    shutil.copytree(finished[0], tmp_path / "reused")
    (tmp_path / "site.yaml").write_text(
        f"""\
timezone: Asia/Kolkata
cameras:
  market: {{source: {footage}/cut/library, start: 2026-03-02 07:00:00}}
  =Straße 1: {{source: {footage}/cut/market, start: 2026-03-02 07:00:01.5}}
links: [{{from: market, to: =Straße 1}}]
""",
        encoding="utf-8",
    )
    assert "No footage needed watching" in crosscam("run", tmp_path / "site.yaml", "--out", tmp_path / "reused").stderr
    crosscam("run", tmp_path / "site.yaml", "--out", tmp_path / "fresh")
    reused = crosscam.results(tmp_path / "reused")
    assert reused == crosscam.results(tmp_path / "fresh")
    assert ",'=Straße 1,2026-03-02T07:00:" in reused[1]
    assert "+05:30" in reused[1]


def test_run_folder_refuses_other_footage_or_less_of_it_and_stays_whole(crosscam, footage, finished, tmp_path):
    run = shutil.copytree(finished[0], tmp_path / "run")
    for arguments in ([noise_video(tmp_path / "library.mp4")], [footage / "cut", "--until", "10s"]):
        assert "holds a run of other footage" in crosscam.refuses("run", *arguments, "--out", run)
    (tmp_path / "sightings.jsonl").write_text(finished[2][0])
    assert "holds a run of recordings" in crosscam.refuses("replay", tmp_path / "sightings.jsonl", "--out", run)
    assert crosscam.results(run) == finished[2]


def test_exported_sightings_replay_to_the_same_journeys(crosscam, finished, tmp_path):
    crosscam("export", finished[0], "sightings", "--to", tmp_path / "sightings.jsonl")
    crosscam("replay", tmp_path / "sightings.jsonl", "--out", tmp_path / "run")
    assert crosscam.results(tmp_path / "run") == finished[2]


def test_folder_with_other_files_or_in_use_is_refused(crosscam, tmp_path):
    video = noise_video(tmp_path / "a.mp4")
    assert "is not a run" in crosscam.refuses("run", video, "--out", tmp_path)
    with writing(tmp_path / "busy"):
        assert "Another crosscam" in crosscam.refuses("run", video, "--out", tmp_path / "busy")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("missing.mp4", "does not exist"),
        ("empty.mp4", "is empty"),
        ("hollow", "no video files"),
        ("site.yaml", "camera a"),
    ],
)
def test_bad_source_stops_the_run_before_any_work(crosscam, tmp_path, source, cause):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "hollow").mkdir()
    (tmp_path / "site.yaml").write_text("cameras: {a: {source: 'rtsp:/me:hunter2@127.0.0.1/a'}}")
    message = crosscam.refuses("run", tmp_path / source, "--out", tmp_path / "run")
    assert cause in message
    assert "hunter2" not in message
    assert not (tmp_path / "run").exists()


def test_recording_that_breaks_midway_spares_the_others_and_is_reported(crosscam, footage, finished, tmp_path):
    broken = shutil.copytree(footage / "cut", tmp_path / "cut") / "market/part2.avi"
    broken.write_bytes(broken.read_bytes()[: broken.stat().st_size // 2])
    summary = crosscam("run", tmp_path / "cut", "--out", tmp_path / "run").stdout
    assert "part2.avi could only be read for 10 s of 20 s" in summary
    assert "0:00:50" in summary

    def library(results):
        return [line for line in results[0].splitlines() if '"camera":"library"' in line]

    assert library(crosscam.results(tmp_path / "run")) == library(finished[2])


def test_disk_that_goes_away_midway_loses_nothing(crosscam, footage, finished, tmp_path):
    shutil.copytree(footage / "cut", tmp_path / "cut")
    process = crosscam.start("run", tmp_path / "cut", "--out", tmp_path / "run", "--cores", 1)
    assert process.stderr.readline().startswith("Timeline")
    (tmp_path / "cut/market").rename(tmp_path / "away")
    assert "can't be read any more" in process.communicate()[1]
    assert process.returncode == 2
    (tmp_path / "away").rename(tmp_path / "cut/market")
    crosscam("run", tmp_path / "cut", "--out", tmp_path / "run")
    assert crosscam.results(tmp_path / "run") == finished[2]


def test_export_writes_through_a_link(crosscam, finished, tmp_path):
    (tmp_path / "link.csv").symlink_to(tmp_path / "target.csv")
    crosscam("export", finished[0], "journeys", "--to", tmp_path / "link.csv")
    assert (tmp_path / "target.csv").read_text("utf-8-sig") == finished[2][1]


def test_annotated_video_has_every_frame_with_boxes_drawn(crosscam, footage, finished, tmp_path):
    run = shutil.copytree(finished[0], tmp_path / "run")
    crosscam("run", footage / "cut", "--out", run, "--annotate")
    drawn, plain = (
        cv2.VideoCapture(str(run / "annotated/library.mp4")),
        cv2.VideoCapture(str(footage / "whole/library.avi")),
    )
    assert drawn.get(cv2.CAP_PROP_FRAME_COUNT) == 600
    changed = [np.mean(cv2.absdiff(cv2.resize(drawn.read()[1], (640, 360)), plain.read()[1]) > 60) for _ in range(200)]
    assert 0.003 < np.mean(changed) < 0.1

    (tmp_path / "site.yaml").write_text(
        f"cameras: {{a: {{source: {footage}/cut/library}}, b: {{source: {footage}/cut/market}}}}"
    )
    crosscam("run", tmp_path / "site.yaml", "--out", run)
    assert list(run.glob("annotated/*")) == []


def test_spaces_and_accents_work_from_the_card_to_the_report(crosscam, footage, tmp_path):
    camera, run = "Marché 東 (50%)", tmp_path / "März 2026"
    (card := tmp_path / "Zählung" / camera / "DCIM" / "100GOPRO").mkdir(parents=True)
    shutil.copy(footage / "cut/market/part1.avi", card / "Straße %d.avi")
    assert camera in crosscam("run", tmp_path / "Zählung", "--out", run, "--annotate").stdout
    assert {row["camera"] for row in csv.DictReader(io.StringIO(crosscam("export", run, "counts").stdout))} == {camera}
    crosscam("report", run, "--to", tmp_path / "Bericht ü.html")
    assert camera in (tmp_path / "Bericht ü.html").read_text("utf-8")
    assert len(list((run / "annotated").glob("Marché*.mp4"))) == 1
