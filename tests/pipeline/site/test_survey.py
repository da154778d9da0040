import shutil
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from pipeline.site import folders
from pipeline.site.survey import plan_survey
from pipeline.site.timeline import Clock
from tests.videos import noise_video
from workers.errors import InputError


def survey_of(tmp_path, names, seconds=4, zone=None):
    for name in names:
        noise_video(tmp_path / "site" / name, seconds, fps=5 if seconds < 100 else 1)
    return plan_survey([str(tmp_path / "site")], zone)


def layout(survey):
    return {
        timeline.camera: [[Path(piece.path).stem for piece in stretch.pieces] for stretch in timeline.stretches]
        for timeline in survey.timelines
    }


def unix(text):
    return datetime.fromisoformat(text).timestamp()


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["north.mp4", "south.mp4"], {"north": [["north"]], "south": [["south"]]}),
        (["cam1.mp4", "cam2.mp4"], {"cam1": [["cam1"]], "cam2": [["cam2"]]}),
        (["c001.mp4", "c002.mp4"], {"c001": [["c001"]], "c002": [["c002"]]}),
        (["part10.mp4", "part2.mp4"], {"site": [["part2", "part10"]]}),
        (["a/1.mp4", "a/2.mp4", "Straße b/1.mp4"], {"a": [["1", "2"]], "Straße b": [["1"]]}),
        (
            ["DCIM/100GOPRO/GX010001.MP4", "DCIM/100GOPRO/GX020001.MP4", "DCIM/101GOPRO/GX010002.MP4"],
            {"site": [["GX010001", "GX020001", "GX010002"]]},
        ),
        (
            ["nvr7_01_20260302070000.mp4", "nvr7_02_20260302070000.mp4"],
            {"nvr7_01": [["nvr7_01_20260302070000"]], "nvr7_02": [["nvr7_02_20260302070000"]]},
        ),
        (
            ["20260302_070000.mp4", "20260302_070005.mp4", "20260302_071000.mp4"],
            {"site": [["20260302_070000", "20260302_070005"], ["20260302_071000"]]},
        ),
        (
            ["junction101_20260302070000.mp4", "junction102_20260302070100.mp4"],
            {"junction101": [["junction101_20260302070000"]], "junction102": [["junction102_20260302070100"]]},
        ),
        (
            ["DJI_20260302070000_0001_D.MP4", "DJI_20260302070004_0002_D.MP4"],
            {"site": [["DJI_20260302070000_0001_D", "DJI_20260302070004_0002_D"]]},
        ),
        (["2026-03-02_07-00.mp4", "2026-03-02_07-01.mp4"], {"site": [["2026-03-02_07-00"], ["2026-03-02_07-01"]]}),
        (
            ["a/PRIVATE/AVCHD/BDMV/STREAM/00000.mp4", "b/PRIVATE/AVCHD/BDMV/STREAM/00000.mp4"],
            {"a": [["00000"]], "b": [["00000"]]},
        ),
        (
            ["M4ROOT/CLIP/C0001.MP4", "M4ROOT/CLIP/C0002.MP4", "M4ROOT/SUB/C0001S03.MP4", "$RECYCLE.BIN/old.mp4"],
            {"site": [["C0001", "C0002"]]},
        ),
        (["north/2026-03-02/070000.mp4", "north/2026-03-03/070000.mp4"], {"north": [["070000"], ["070000"]]}),
    ],
)
def test_folder_is_sorted_into_cameras_and_stretches(tmp_path, names, expected):
    assert layout(survey_of(tmp_path, names)) == expected


def test_twins_copies_and_a_broken_last_file_are_left_out_and_the_user_is_told(tmp_path):
    first = noise_video(tmp_path / "site" / "0001.mp4")
    for name in ("0001.LRV", "0002.mp4", "._0001.mp4"):
        shutil.copy(first, first.with_name(name))
    first.with_name("0003.mp4").write_bytes(first.read_bytes()[:500])
    survey = survey_of(tmp_path, [])
    assert layout(survey) == {"site": [["0001"]]}
    assert ["0003.mp4 is not a video" in survey.notes[0], "copy of 0001.mp4" in survey.notes[1]] == [True, True]


def test_unreadable_file_that_would_shift_later_times_is_refused(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/0002.mp4").touch()
    with pytest.raises(InputError, match=r"0002\.mp4 is empty"):
        survey_of(tmp_path, ["0001.mp4", "0003.mp4"])


def test_clock_that_was_reset_to_before_1970_is_refused(tmp_path):
    with pytest.raises(InputError, match="before 1970"):
        survey_of(tmp_path, ["1970-01-01_00-00-05.mp4"], zone=ZoneInfo("Europe/Berlin"))


def test_overlapping_files_give_each_moment_once(tmp_path):
    (stretch,) = survey_of(tmp_path, ["20260302_070000.mp4", "20260302_070015.mp4"], seconds=20).stretches
    assert (stretch.pieces[1].from_s, stretch.duration_s) == (5, 35)


def test_survey_across_the_end_of_summer_time_loses_and_doubles_nothing(tmp_path):
    names = [f"2026-10-25_{clock}-00.mp4" for clock in ("00-30", "01-10", "01-50", "01-30", "02-10")]
    (stretch,) = survey_of(tmp_path, names, seconds=2400, zone=ZoneInfo("Europe/London")).stretches
    assert [Path(piece.path).name for piece in stretch.pieces] == names
    assert (stretch.start_s, stretch.duration_s) == (unix("2026-10-24T23:30Z"), 5 * 2400)


def test_chapters_with_one_time_in_their_headers_follow_each_other(tmp_path, ffmpeg):
    (tmp_path / "site").mkdir()
    for name in ("0001.mp4", "0002.mp4"):
        dated = ("-metadata", "creation_time=2026-03-02T07:00:00Z")
        ffmpeg("-i", noise_video(tmp_path / name), "-c", "copy", *dated, tmp_path / "site" / name)
    (timeline,) = survey_of(tmp_path, []).timelines
    assert (timeline.clock, timeline.stretches[0].duration_s) == (Clock.HEADERS, 8)


def test_site_file_sets_the_clock_and_a_camera_without_one_starts_with_it(tmp_path):
    noise_video(tmp_path / "a.mp4")
    noise_video(tmp_path / "b.mp4")
    site = "timezone: Europe/Rome\ncameras:\n a: {source: a.mp4, start: 2026-07-01 09:00:00}\n b: {source: b.mp4}"
    (tmp_path / "site.yaml").write_text(site)
    timelines = plan_survey([str(tmp_path / "site.yaml")], None).timelines
    assert [timeline.clock for timeline in timelines] == [Clock.GIVEN, Clock.ASSUMED]
    assert {timeline.stretches[0].start_s for timeline in timelines} == {unix("2026-07-01T07:00Z")}


@pytest.mark.parametrize(
    ("first", "last"), [("15", "25s"), ("0.25m", "0:00:15"), ("23:59:55+00:00", "2026-03-03 00:00:15")]
)
def test_slice_across_files_and_midnight(tmp_path, first, last):
    survey = survey_of(tmp_path, ["20260302_235940.mp4", "20260303_000000.mp4"], seconds=20)
    (stretch,) = survey.between(first, last).stretches
    assert stretch.start_s == unix("2026-03-02T23:59:55Z")
    assert [(piece.from_s, piece.until_s) for piece in stretch.pieces] == [(15, 20), (0, 5 if last == "25s" else 15)]


@pytest.mark.parametrize(("first", "cause"), [("1h", "leave no footage"), ("soon", "is not a time")])
def test_wrong_slice_is_refused(tmp_path, first, cause):
    with pytest.raises(InputError, match=cause):
        survey_of(tmp_path, ["a.mp4"]).between(first, None)


def test_linked_folders_are_followed_once(tmp_path):
    card = noise_video(tmp_path / "card" / "0001.mp4").parent
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "north").symlink_to(card)
    (card / "loop").symlink_to(tmp_path / "site")
    assert layout(survey_of(tmp_path, [])) == {"card": [["0001"]]}


def test_site_file_from_windows_finds_its_footage(tmp_path):
    noise_video(tmp_path / "Zählung" / "Nord Tor" / "0001.mp4")
    (tmp_path / "site.yaml").write_text("cameras:\r\n  a:\r\n    source: .\\Zählung\\Nord Tor\\", "utf-16")
    assert layout(plan_survey([str(tmp_path / "site.yaml")], None)) == {"a": [["0001"]]}


def test_too_many_videos_are_refused_before_any_is_opened(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "MAX_VIDEOS", 2)
    for number in range(3):
        (tmp_path / f"{number}.mp4").touch()
    with pytest.raises(InputError, match="more than 2 videos"):
        plan_survey([str(tmp_path)], None)


@pytest.mark.parametrize("name", ["bare.h264", "bare.h265", "bare.mjpeg"])
def test_bare_stream_is_refused_with_a_remedy_that_works(tmp_path, ffmpeg, name):
    ffmpeg("-f", "lavfi", "-i", "testsrc=s=160x96:r=12:d=4", "-pix_fmt", "yuv420p", bare := tmp_path / name)
    with pytest.raises(InputError, match=f"{name} has no time stamps.*ffmpeg -r N -i FILE FILE.mp4"):
        plan_survey([str(bare)], None)
    ffmpeg("-r", 6, "-i", bare, f"{bare}.mp4")
    (stretch,) = plan_survey([f"{bare}.mp4"], None).stretches
    assert stretch.duration_s == pytest.approx(8, abs=0.4)
