from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.videos import noise_video, read_all
from workers.errors import InputError
from workers.sources.stretch import Stretch, StretchReader
from workers.sources.video import FrameClock, open_writer, probe


@pytest.mark.parametrize(
    ("stamps_ms", "times_ms"),
    [
        pytest.param([0, 40, 80, 79, 120], [0, 40, 80, 81, 120], id="one steps back"),
        pytest.param([0, 0, 0, 0], [0, 40, 80, 120], id="all missing"),
        pytest.param([5000, 5040, 0, 40], [5000, 5040, 5080, 5120], id="restart"),
        pytest.param([0, 48, 95, 143], [0, 48, 95, 143], id="slower than claimed"),
    ],
)
def test_frame_times(stamps_ms, times_ms):
    clock = FrameClock(0.04)
    assert [round(1000 * clock.time_of(stamp / 1000)) for stamp in stamps_ms] == times_ms


@given(st.lists(st.floats(-10, 1e5) | st.just(float("nan"))))
def test_frame_times_always_rise(stamps_s):
    clock = FrameClock(0.04)
    assert (np.diff([clock.time_of(stamp_s) for stamp_s in stamps_s]) > 0).all()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("empty.mp4", b"", "is empty"),
        ("letter.mp4", b"Dear sir", "not a video"),
        ("notes.txt", b"FFmpeg can play text files.\n" * 900, "not a video"),
        ("still.png", cv2.imencode(".png", np.zeros((32, 32, 3), np.uint8))[1].tobytes(), "single picture"),
    ],
)
def test_what_is_not_a_video_is_refused(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        probe(tmp_path / name)


def test_file_cut_short_gives_what_it_has_and_says_so(tmp_path):
    path = noise_video(tmp_path / "clip.avi", seconds=20)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    reader = StretchReader(Stretch.of_file(path))
    assert 35 < len(list(iter(lambda: reader.read(0), None))) < 55
    assert "of 20 s" in reader.place.problems[0]


def test_stream_with_no_length_in_its_header_is_measured(tmp_path, ffmpeg):
    ffmpeg("-i", noise_video(tmp_path / "clip.avi", 4, 25), "-c:v", "libx264", tmp_path / "bare.h264")
    assert probe(tmp_path / "bare.h264").duration_s == pytest.approx(4, abs=0.1)


def test_file_trimmed_without_re_encoding_has_its_visible_length(tmp_path, ffmpeg):
    ffmpeg("-i", noise_video(tmp_path / "a.avi", 10, 25), "-c:v", "libx264", "-sc_threshold", 0, tmp_path / "a.mp4")
    ffmpeg("-ss", 4, "-i", tmp_path / "a.mp4", "-c", "copy", tmp_path / "trimmed.mp4")
    assert probe(tmp_path / "trimmed.mp4").duration_s == pytest.approx(6, abs=0.2)


def test_long_damage_in_the_middle_is_reported_and_later_frames_keep_their_numbers(tmp_path, ffmpeg):
    path, numbers = tmp_path / "clip.mp4", []
    ffmpeg("-i", noise_video(tmp_path / "clip.avi", 40, 25), "-c:v", "libx264", "-g", 25, path)
    content = bytearray(path.read_bytes())
    third = len(content) // 3
    content[third : 2 * third] = bytes(third)
    path.write_bytes(content)
    reader = StretchReader(Stretch.of_file(path), on_frame=lambda number, _: numbers.append(number))
    assert reader.read(99) is None
    assert (len(numbers) < 750, numbers[-1]) == (True, 1000)
    assert ["damaged" in problem for problem in reader.place.problems] == [True]


def test_video_with_too_few_frames_to_follow_a_vehicle_is_refused(ffmpeg, tmp_path):
    ffmpeg("-f", "lavfi", "-i", "testsrc=rate=0.4:duration=20", path := tmp_path / "time-lapse.mp4")
    with pytest.raises(InputError, match=r"0\.4 frames a second"):
        probe(path)


@pytest.mark.parametrize("first_begins_s", [0, 3000])
def test_joined_transport_streams_have_their_whole_length_and_can_be_sliced(tmp_path, ffmpeg, first_begins_s):
    clip, path = noise_video(tmp_path / "clip.avi", 10, 25), tmp_path / "joined.ts"
    for name, begins_s in (("a.ts", first_begins_s), ("b.ts", 0)):
        ffmpeg("-i", clip, "-c:v", "libx264", "-g", 25, "-output_ts_offset", begins_s, tmp_path / name)
    path.write_bytes((tmp_path / "a.ts").read_bytes() + (tmp_path / "b.ts").read_bytes())
    assert probe(path).duration_s == pytest.approx(20, abs=0.1)
    times_s, pictures, _ = read_all(path)
    for from_s in (7, 15):
        sliced_s, sliced, _ = read_all(path, from_s=from_s)
        assert sliced_s == times_s[-len(sliced_s) :]
        assert (sliced[0] == pictures[-len(sliced_s)]).all()


def test_joined_program_streams_have_their_whole_length(tmp_path, ffmpeg):
    ffmpeg("-f", "lavfi", "-i", "testsrc2=rate=25:duration=10", path := tmp_path / "a.mpg")
    path.write_bytes(2 * path.read_bytes())
    times_s = read_all(path)[0]
    assert (len(times_s), probe(path).duration_s) == (500, pytest.approx(times_s[-1] + 0.04))
    assert times_s[-1] == pytest.approx(20, abs=0.3)


def test_fragmented_file_has_the_length_of_all_its_fragments(tmp_path, ffmpeg):
    clip = noise_video(tmp_path / "clip.avi", 10, 25)
    ffmpeg("-i", clip, "-c:v", "libx264", "-g", 25, "-movflags", "frag_keyframe", tmp_path / "a.mp4")
    assert probe(tmp_path / "a.mp4").duration_s == pytest.approx(10, abs=0.1)


def test_file_that_claims_25_frames_a_second_and_has_21_keeps_its_times(tmp_path, ffmpeg):
    clip, path = noise_video(tmp_path / "clip.avi", 20, 25), tmp_path / "slow.ts"
    ffmpeg("-i", clip, "-vf", "select='gt(mod(n+5,25),3)'", "-fps_mode", "vfr", "-c:v", "libx264", path)
    times_s = read_all(path)[0]
    assert (len(times_s), times_s[-1]) == (20 * 21, pytest.approx(19.96))


def test_video_is_written_to_a_relative_path_with_a_colon(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    open_writer(Path("07:00.mp4"), 10, (64, 64)).release()
    assert (tmp_path / "07:00.mp4").exists()
