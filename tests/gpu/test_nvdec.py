from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.rtsp import read_across_an_outage
from tests.videos import CLIPS, read_all, refusal_of
from workers.sources.stream import BROKE_OFF, NO_VIDEO


@pytest.mark.parametrize(
    "name", ["h264.mp4", "h264.ts", "h264.mkv", "h264.h264", "h265.mp4", "bt709.mp4", "full-range.mp4"]
)
def test_nvdec_decodes_as_opencv_does(nvdec, name):
    assert refusal_of(CLIPS / name, nvdec) is None


@pytest.mark.parametrize("name", ["h264.mp4", "h265.mp4"])
def test_nvdec_resumes_in_the_middle(nvdec, name):
    assert refusal_of(CLIPS / name, nvdec, from_s=17.1) is None


@pytest.mark.parametrize("names", [("h264.h264", "larger.h264"), ("larger.h264", "h264.h264")])
def test_change_of_size_midway_loses_no_frame(nvdec, tmp_path, names):
    (path := tmp_path / "joined.h264").write_bytes(b"".join((CLIPS / name).read_bytes() for name in names))
    assert read_all(path, nvdec)[0] == read_all(path)[0]


def test_damaged_and_cut_file_gives_what_opencv_can_read(nvdec, tmp_path):
    content = bytearray((CLIPS / "h264.ts").read_bytes())
    middle = len(content) // 2
    content[middle : middle + 3000] = bytes(3000)
    (path := tmp_path / "damaged.ts").write_bytes(content[:-700])
    assert set(read_all(path, nvdec)[0]) >= set(read_all(path)[0][:-1])


def test_video_that_begins_grey_gets_its_colours_right_within_seconds(nvdec):
    ours, wanted = (read_all(CLIPS / "dawn.mp4", hardware)[1][60:] for hardware in (nvdec, None))
    assert np.abs(np.array(ours, int) - wanted).mean() < 2


def test_new_size_is_captured_as_a_graph_while_decoders_start_and_stop(nvdec, engine):
    with ThreadPoolExecutor(4) as pool:
        reading = [pool.submit(refusal_of, CLIPS / name, nvdec) for name in 2 * ["bt709.mp4", "h264.ts", "h264.mkv"]]
        for width in (400, 500, 600):
            assert len(engine.detect(engine.load(np.zeros((600, width, 3), np.uint8)), 0.5)) == 0
    assert {each.result() for each in reading} == {None}


def test_kept_decoder_gives_the_next_file_the_same_pictures(nvdec):
    np.testing.assert_equal(read_all(CLIPS / "h265.mp4", nvdec), read_all(CLIPS / "h265.mp4", nvdec))


@pytest.mark.parametrize("codec", ["h264", "h265"])
def test_nvdec_decodes_rtsp_and_reconnects(nvdec, rtsp, codec):
    frames, notices = read_across_an_outage(rtsp, codec, nvdec)
    assert set(notices) <= {BROKE_OFF, NO_VIDEO}
    clip = np.array(read_all(CLIPS / f"{codec}.mp4")[1], int)
    for timed in frames:
        assert np.abs(clip - timed.picture.cpu().numpy()).mean((1, 2, 3)).min() < 2
