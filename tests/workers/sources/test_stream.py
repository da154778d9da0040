import pytest

from tests.rtsp import PASSWORD, read_across_an_outage
from tests.videos import CLIPS, read_all
from workers.errors import UnavailableError
from workers.sources.stream import StreamReader, shown


def test_reader_reconnects_and_its_times_keep_rising_across_the_gap(rtsp):
    frames, notices = read_across_an_outage(rtsp, "h264", None)
    times_s = [each.time_s for each in frames]
    assert times_s == sorted(set(times_s))
    assert frames[-1].picture.shape == read_all(CLIPS / "h264.mp4")[1][0].shape
    (notice,) = notices
    assert "Reconnecting" in notice
    assert PASSWORD not in notice


def test_stream_that_the_hardware_refuses_goes_to_opencv_and_that_is_said(rtsp):
    class Refusing:
        def __init__(self, source):
            self.get = source.get

        def grab(self):
            raise UnavailableError("it is odd")

    notices = []
    assert StreamReader(url=rtsp.url("h265"), hardware=Refusing, on_notice=notices.append).read(0)
    assert notices == [f"OpenCV decodes rtsp://127.0.0.1:{rtsp.port} in NVDEC's place, as it is odd."]


def test_track_follows_a_stream_for_a_while_and_never_shows_its_password(rtsp, crosscam):
    assert PASSWORD not in crosscam("track", rtsp.url("h264"), "--seconds", 2).stderr
    errors = crosscam("track", rtsp.url("h264", "mistaken"), "--seconds", 2, status=2).stderr
    assert "gives no video" in errors
    assert "mistaken" not in errors
    assert "--seconds" in crosscam.refuses("track", rtsp.url("h264"))


@pytest.mark.parametrize(
    "rest",
    ["u:s3c@cam/a", "u:s3c@t#/%@cam:554", "u:1/s3c@cam", "u:s3c?x@cam", "cam/pw=s3c", "cam?pw=a@s3c", "cam/pw=a@s3c"],
)
def test_address_is_shown_without_its_password_wherever_that_is(rest):
    assert "s3c" not in shown(f"rtsp://{rest}")
