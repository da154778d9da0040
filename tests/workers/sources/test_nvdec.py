"""Our side of NVDEC, around a decoder that looks its frames up. tests/gpu has the real one."""

import ctypes
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest

from tests.videos import CLIPS, noise_video, read_all, refusal_of
from workers.sources.capture import open_packets
from workers.sources.packets import packets
from workers.sources.stretch import Stretch, StretchReader


def nv12_frames(path):
    """By their stamps, at the clips' five frames a second."""
    raw = subprocess.check_output(["ffmpeg", "-v", "error", "-i", path, "-f", "rawvideo", "-"])
    return {
        200_000 * number: np.r_[planes[:160], planes[160:].reshape(2, -1).T.reshape(80, -1)]
        for number, planes in enumerate(np.frombuffer(raw, np.uint8).reshape(-1, 240, 256))
    }


class Frame(np.ndarray):
    def getPTS(self):  # noqa: N802
        return self.pts


class Library:
    PacketData = staticmethod(lambda: SimpleNamespace(bsl=0))
    PyNvVCException = PyNvVCExceptionUnsupported = OverflowError
    cudaVideoCodec = SimpleNamespace(H264=4, HEVC=8)  # noqa: N815

    def __init__(self, path, lost_s=None, failing_s=None):
        self._frames = nv12_frames(path)
        self._lost_s, self._failing_s, self._held, self.decoders, self.packets = lost_s, failing_s, [], 0, 0

    def CreateDecoder(self, *_, **__):  # noqa: N802
        self.decoders += 1
        return self

    def Decode(self, data):  # noqa: N802
        if data.bsl:
            self.packets += 1
            assert ctypes.string_at(data.bsl_data, 4).startswith((b"\0\0\1", b"\0\0\0\1"))
            if data.pts / 1e6 == self._failing_s:
                raise OverflowError("no\nmemory")
            self._held = sorted(self._held + [data.pts] * (data.pts / 1e6 != self._lost_s))
        ready = max(0, len(self._held) - 4) if data.bsl else len(self._held)
        shown, self._held = self._held[:ready], self._held[ready:]
        return list(map(self._nv12, shown))

    def _nv12(self, pts):
        frame = self._frames[pts].view(Frame)
        frame.pts = pts
        return frame


@pytest.fixture
def nvdec(cpu_as_gpu, ffmpeg, monkeypatch):
    from workers.sources import nvdec

    monkeypatch.setattr(nvdec, "primary_context", lambda: 0)
    return nvdec.Nvdec


@pytest.mark.parametrize("name", ["h264.mp4", "h264.ts", "h265.mp4"])
def test_packets_decode_to_the_very_pictures_of_their_file(name, tmp_path):
    bare = tmp_path / f"bare.{name[:4]}"
    bare.write_bytes(b"".join(packet.content.tobytes() for packet in packets(open_packets(str(CLIPS / name)))))
    np.testing.assert_equal(read_all(bare)[1], read_all(CLIPS / name)[1])


def test_frames_come_in_order_with_opencvs_times_and_one_decoder_serves_again_and_seeks(nvdec):
    hardware = nvdec(library := Library(path := CLIPS / "h264.mp4"))
    assert refusal_of(path, hardware) is refusal_of(path, hardware, from_s=17.1) is None
    assert library.decoders == 1
    assert library.packets < 190


@pytest.mark.parametrize(
    ("fault", "reason"),
    [({"lost_s": 9.0}, "damaged"), ({"lost_s": 19.8}, "damaged"), ({"failing_s": 9.0}, "no memory")],
)
def test_opencv_takes_over_midway_with_no_frame_lost_or_doubled(nvdec, fault, reason):
    assert reason in refusal_of(CLIPS / "h264.mp4", nvdec(Library(CLIPS / "h264.mp4", **fault)))


@pytest.mark.parametrize(
    ("name", "reason"),
    [("ten-bit.mp4", "8-bit"), ("rotated.mp4", "rotated"), ("trimmed.mp4", "trimmed"), ("h264.avi", "AVI")],
)
def test_what_nvdec_would_get_wrong_goes_to_opencv(nvdec, name, reason):
    assert reason in refusal_of(CLIPS / name, nvdec(None))


def test_decoder_that_gives_another_picture_is_not_used(nvdec):
    assert "differs" in refusal_of(CLIPS / "bt709.mp4", nvdec(Library(CLIPS / "rotated.mp4")))


def test_refusal_is_told_once(nvdec, tmp_path):
    notices, path = [], noise_video(tmp_path / "old.mp4")
    StretchReader(Stretch.of_file(path), hardware=nvdec(None), on_notice=notices.append).read(99)
    assert notices == [f"OpenCV decodes {path} in NVDEC's place, as it is not H.264 or H.265."]


@pytest.mark.parametrize(
    ("name", "standard"), [("h264.mp4", 0), ("full-range.mp4", 1), ("bt709.mp4", 2), ("dawn.mp4", 2)]
)
def test_colour_standard_is_found_even_if_the_video_begins_grey(cpu_as_gpu, torch, ffmpeg, name, standard):
    from workers.engines.pixels import colour_matrices
    from workers.sources.colours import Colours

    frames, colours, compared = nv12_frames(CLIPS / name), Colours(), 0
    for packet in packets(open_packets(str(CLIPS / name))):
        colours.note(packet)
        if colours.wants(packet.stamp_us):
            colours.compare(packet.stamp_us, torch.from_numpy(frames[packet.stamp_us]))
            compared += 1
    assert colours.matrix.numpy() == pytest.approx(colour_matrices()[standard], abs=1e-4)
    assert compared == 1 + (name == "dawn.mp4")
