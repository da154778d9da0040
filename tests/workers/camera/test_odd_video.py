"""However a camera's picture is shaped or stored, it shows the same vehicles."""

from pathlib import Path

import numpy as np
import pytest

from workers.camera.feed import follow
from workers.camera.passes import is_a_pass
from workers.engines.cpu import CpuEngine
from workers.sources.stretch import Stretch, StretchReader

pytestmark = pytest.mark.xdist_group("odd video")
H264 = ("-c:v", "libx264", "-preset", "ultrafast", "-crf", 14)


@pytest.fixture(scope="module")
def clip(footage):
    return footage / "cut/market/part1.avi"


@pytest.fixture(scope="module")
def usual(clip):
    return passes_in(clip)


def passes_in(path: Path):
    """When each vehicle was last seen, and which way it went across the picture."""
    steps = follow(StretchReader(Stretch.of_file(path)), CpuEngine())
    tracks = [each.track for _, ended in steps for each in ended if is_a_pass(each.track)]
    return sorted((np.sign(track.trail[-1][1] - track.trail[0][1]), track.seen_s) for track in tracks)


def assert_same(found, usual):
    assert len(found) == len(usual) > 3
    assert np.array(found) == pytest.approx(np.array(usual), abs=1.5)


@pytest.mark.parametrize("change", ["scale=641:359,format=yuv444p", "format=gray"])
def test_odd_size_or_grey(clip, usual, tmp_path, ffmpeg, change):
    ffmpeg("-i", clip, "-vf", change, *H264, tmp_path / "a.mkv")
    assert_same(passes_in(tmp_path / "a.mkv"), usual)


def test_rotated(clip, usual, tmp_path, ffmpeg):
    ffmpeg("-i", clip, "-vf", "transpose=cclock", *H264, path := tmp_path / "a.mp4")
    upright, turned = (np.array([*corner, 0, 0, 0, 1 << 14]) << 16 for corner in ([1, 0, 0, 0, 1], [0, 1, 0, -1, 0]))
    # The last matrix in the file is the track's.
    before, _, after = path.read_bytes().rpartition(upright.astype(">i4").tobytes())
    path.write_bytes(before + turned.astype(">i4").tobytes() + after)
    assert_same(passes_in(path), usual)


def test_size_that_changes_midway(clip, usual, tmp_path, ffmpeg):
    ffmpeg("-i", clip, "-t", 10, *H264, tmp_path / "a.ts")
    ffmpeg("-ss", 10, "-i", clip, "-vf", "scale=960:540", *H264, "-output_ts_offset", 10, tmp_path / "b.ts")
    (tmp_path / "ab.ts").write_bytes((tmp_path / "a.ts").read_bytes() + (tmp_path / "b.ts").read_bytes())
    assert_same(passes_in(tmp_path / "ab.ts"), usual)
