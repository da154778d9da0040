import ssl
import subprocess
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.broker import CERTIFICATE
from tests.ports import free_port
from tests.rtsp import PASSWORD, read_across_an_outage
from tests.videos import CLIPS, read_all
from workers.errors import UnavailableError
from workers.sources import stream
from workers.sources.stream import BROKE_OFF, NOTHING_NEW, RECORDING, TOO_SLOW, StreamReader, shown
from workers.sources.trial import try_camera


def test_reader_reconnects_and_its_times_keep_rising_across_the_gap(rtsp):
    frames, notices = read_across_an_outage(rtsp, "h264", None)
    times_s = [each.time_s for each in frames]
    assert times_s == sorted(set(times_s))
    assert frames[-1].picture.shape == read_all(CLIPS / "h264.mp4")[1][0].shape
    assert notices[0] == BROKE_OFF


def test_stream_that_the_hardware_refuses_goes_to_opencv_and_that_is_said(rtsp):
    class Refusing:
        def __init__(self, source):
            self.get = source.get

        def grab(self):
            raise UnavailableError("it is odd")

    notices = []
    assert StreamReader(url=rtsp.url("h265"), hardware=Refusing, on_notice=notices.append, on_break=print).read(0)
    assert notices == [f"OpenCV decodes rtsp://127.0.0.1:{rtsp.port} in NVDEC's place, as it is odd."]


def reader_that_gives_up(url, breaks, after=1):
    def on_break(reason):
        breaks.append(reason)
        if len(breaks) == after:
            reader.stopping.set()

    reader = StreamReader(url=url, on_break=on_break)
    return reader


def test_hls_is_read(rtsp):
    reader = reader_that_gives_up(rtsp.hls_url("h264"), breaks := [])
    assert reader.read(3)
    assert not breaks


def test_socket_that_stays_silent_is_opened_again_and_holds_no_other_camera_up(webcams, monkeypatch):
    monkeypatch.setattr(stream, "OPEN_WITHIN_S", 3)
    silent = threading.Thread(target=reader_that_gives_up(webcams.url("silent"), breaks := [], 2).read, args=[0])
    silent.start()
    while not webcams.connections:
        time.sleep(0.01)
    other = stream.open_stream(webcams.url("market"))
    assert webcams.connections[:2] == ["/silent", "/market"]
    assert other.isOpened()
    silent.join()
    assert webcams.connections.count("/silent") == len(breaks) == 2


def test_five_hundred_failed_opens_leave_no_thread_or_descriptor(monkeypatch):
    monkeypatch.setattr(stream, "FIRST_PAUSE_S", 0)
    before = [len(list(Path("/proc/self", kind).iterdir())) for kind in ("fd", "task")]
    assert reader_that_gives_up(f"rtsp://127.0.0.1:{free_port()}/a", breaks := [], 500).read(0) is None
    after = [len(list(Path("/proc/self", kind).iterdir())) for kind in ("fd", "task")]
    assert len(breaks) == 500
    assert all(now <= then for now, then in zip(after, before, strict=True))


def test_reader_that_cannot_keep_up_drops_its_backlog(rtsp, monkeypatch):
    monkeypatch.setattr(stream, "CATCH_UP_WITHIN_S", 0.5)
    reader = reader_that_gives_up(rtsp.url("h264"), breaks := [])
    while reader.read(0):
        time.sleep(0.3)
    assert breaks == [TOO_SLOW]


def test_recording_behind_http_is_not_played_round_and_round():
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=CLIPS)) as server:
        threading.Thread(target=server.serve_forever).start()
        frame = reader_that_gives_up(f"http://127.0.0.1:{server.server_port}/h264.mp4", breaks := []).read(0)
        server.shutdown()
    assert (frame, breaks) == (None, [RECORDING])


def test_playlist_of_a_camera_that_has_died_gives_no_frames(ffmpeg, tmp_path, monkeypatch):
    monkeypatch.setitem(stream.READ_WITHIN_S, "http", 2)
    ffmpeg("-i", CLIPS / "h264.mp4", "-c", "copy", "-hls_time", 1, "-hls_flags", "omit_endlist", tmp_path / "a.m3u8")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        frame = reader_that_gives_up(f"http://127.0.0.1:{server.server_port}/a.m3u8", breaks := []).read(0)
        server.shutdown()
    assert (frame, breaks) == (None, [NOTHING_NEW])


def test_camera_behind_tls_is_read_only_if_its_certificate_is_trusted(tmp_path, monkeypatch):
    subprocess.run(CERTIFICATE.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "certificate.pem", tmp_path / "key.pem")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=CLIPS)) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        untrusted = try_camera(url := f"https://127.0.0.1:{server.server_port}/h264.mp4")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "certificate.pem"))
        trusted = try_camera(url)
        server.shutdown()
    assert "isn't trusted" in untrusted.problem
    assert trusted.problem == RECORDING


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


def test_stream_that_is_joined_between_key_frames_gives_no_grey_picture(rtsp, ffmpeg):
    command = "ffmpeg -v quiet -nostdin -re -f lavfi -i smptebars=size=256x160:rate=10 -c:v mpeg4 -g 40 -f rtsp"
    publisher = subprocess.Popen([*command.split(), "-rtsp_transport", "tcp", rtsp.url("bars")])
    try:
        first = StreamReader(url=rtsp.url("bars"), on_break=print, duration_s=60).read(0)
    finally:
        publisher.kill()
        publisher.wait()
    assert first.picture.std() > 50
