"""A real RTSP server on loopback, which plays the test clips round and round."""

import subprocess
import threading

from tests.ports import await_port, free_port
from tests.videos import CLIPS
from workers.sources.stream import StreamReader

USER, PASSWORD = "viewer", "hush-hush"
SETTINGS = """
rtspAddress: 127.0.0.1:{port}
rtspTransports: [tcp]
rtmp: no
hls: no
webrtc: no
srt: no
logLevel: error
authInternalUsers:
  - {{user: {user}, pass: {password}, permissions: [{{action: read}}]}}
paths:
  h264: {{alwaysAvailable: yes, alwaysAvailableFile: '{clips}/h264.mp4'}}
  h265: {{alwaysAvailable: yes, alwaysAvailableFile: '{clips}/h265.mp4'}}
"""


class RtspServer:
    def __init__(self, folder):
        self.port = free_port()
        self._settings = folder / "mediamtx.yml"
        self._settings.write_text(SETTINGS.format(port=self.port, user=USER, password=PASSWORD, clips=CLIPS))

    def url(self, path, password=PASSWORD):
        return f"rtsp://{USER}:{password}@127.0.0.1:{self.port}/{path}"

    def start(self):
        self._process = subprocess.Popen(["mediamtx", self._settings], cwd=self._settings.parent)
        await_port(self.port, self._process)

    def stop(self):
        self._process.kill()
        self._process.wait()


def read_across_an_outage(server, path, hardware):
    """The frames, and the notices, of a reader whose server dies after a second and returns two later."""
    notices, frames = [], []
    reader = StreamReader(url=server.url(path), hardware=hardware, on_notice=notices.append, duration_s=60)
    while not frames or frames[-1].time_s < 1:
        frames.append(reader.read(0))
    server.stop()
    (restart := threading.Timer(2, server.start)).start()
    while not any(each.after_gap_from_s for each in frames[:-3]):
        frames.append(reader.read(0))
    restart.join()
    return frames, notices
