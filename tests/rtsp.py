"""A real RTSP server on loopback, which plays the test clips round and round."""

import base64
import hashlib
import subprocess
import threading
from urllib.parse import quote

from tests.ports import await_port, free_port
from tests.videos import CLIPS
from workers.sources.stream import StreamReader

USER, PASSWORD = "viewer", "hush@#/%41"
SETTINGS = """
rtspAddress: 127.0.0.1:{port}
rtspTransports: [tcp]
rtmp: no
hlsAddress: 127.0.0.1:{hls_port}
hlsVariant: fmp4
webrtc: no
srt: no
logLevel: error
authInternalUsers:
  - {{user: {user}, pass: 'sha256:{digest}', permissions: [{{action: read}}, {{action: publish}}]}}
paths:
  h264: {{alwaysAvailable: yes, alwaysAvailableFile: '{clips}/h264.mp4'}}
  h265: {{alwaysAvailable: yes, alwaysAvailableFile: '{clips}/h265.mp4'}}
  all_others:
"""


class RtspServer:
    def __init__(self, folder):
        self.port, self._hls_port, self._settings = free_port(), free_port(), folder / "mediamtx.yml"
        digest = base64.b64encode(hashlib.sha256(PASSWORD.encode()).digest()).decode()
        ports = {"port": self.port, "hls_port": self._hls_port}
        self._settings.write_text(SETTINGS.format(**ports, user=USER, digest=digest, clips=CLIPS))

    def url(self, path, password=PASSWORD):
        return f"rtsp://{USER}:{quote(password, safe='')}@127.0.0.1:{self.port}/{path}"

    def hls_url(self, path):
        return f"http://{USER}:{quote(PASSWORD, safe='')}@127.0.0.1:{self._hls_port}/{path}/index.m3u8"

    def start(self):
        self._process = subprocess.Popen(["mediamtx", self._settings], cwd=self._settings.parent)
        await_port(self.port, self._process)

    def stop(self):
        self._process.kill()
        self._process.wait()


def read_across_an_outage(server, path, hardware):
    """The frames, and the notices, of a reader whose server dies after a second and returns two later."""
    notices, frames = [], []
    reader = StreamReader(
        url=server.url(path), hardware=hardware, on_notice=notices.append, on_break=notices.append, duration_s=60
    )
    while not frames or frames[-1].time_s < 1:
        frames.append(reader.read(0))
    server.stop()
    (restart := threading.Timer(2, server.start)).start()
    while not any(each.after_gap_from_s for each in frames[:-3]):
        frames.append(reader.read(0))
    restart.join()
    return frames, notices
