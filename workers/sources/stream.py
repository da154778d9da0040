"""A live camera, read across as many connections as it takes. Either decoder reconnects through this one loop."""

import math
import os
import re
import ssl
import threading
import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field

import certifi
import cv2

from workers.errors import InputError, UnavailableError
from workers.sources.capture import Capture, open_packets, open_pictures, period_s
from workers.sources.live_clock import SETTLES_WITHIN_S, Arrival, LiveClock
from workers.sources.reader import Grabbed, Reader
from workers.sources.video import FrameClock

OPEN_WITHIN_S = 10
READ_WITHIN_S = {"rtsp": 5, "rtsps": 5, "http": 20, "https": 20}
"""By scheme. HLS is silent for a whole segment at a time."""
FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.5, 15.0
PROVEN_S = 10.0
"""A connection that has lasted this long was sound, and so was its decoder."""
MAX_HARDWARE_FAILURES = 3
"""In a row. One may be the network's fault."""
BEHIND_S, CATCH_UP_WITHIN_S = 1.0, 5.0
"""A backlog that can't be worked off in that time is dropped with its connection."""
CLOCK_STEP_S = 2.0
LIVE_WITHIN_S = 60.0
KEY_FRAME_WITHIN_S = 15.0
"""A stream that has sent none by then is taken to renew its picture a strip at a time."""
MOTION_JPEG = cv2.VideoWriter.fourcc(*"MJPG")

NO_VIDEO = "It gives no video. `crosscam check` says why."
NOTHING_NEW = "It gives old video, and no new."
BROKE_OFF = "It broke off."
TOO_SLOW = "This machine can't decode it as fast as it comes."
RECORDING = "It is a recording, and not live. Download it, and give the file."

# OpenCV's FFmpeg verifies certificates, and would look for authorities in the folders of the machine that built it.
os.environ.setdefault("SSL_CERT_FILE", ssl.get_default_verify_paths().cafile or certifi.where())


def shown(url: str) -> str:
    """The host alone, as cameras take passwords before it, in the path or in the query. A raw @ may be in any."""
    scheme, _, rest = url.partition("://")
    host = re.fullmatch(r"(?:[^/?]*@)?([\w.-]+|\[[\da-f:]+\])(:\d+)?(?:[/?][^@]*)?", rest)
    return f"{scheme}://{host[1]}{host[2] or ''}" if host else f"the {scheme} stream"


def read_within_s(url: str) -> int:
    if (scheme := url.partition("://")[0]) not in READ_WITHIN_S:
        raise InputError("A stream's address must begin with rtsp://, rtsps://, http:// or https://.")
    return READ_WITHIN_S[scheme]


def open_stream(url: str, threads: int = 1, *, packets: bool = False) -> cv2.VideoCapture:
    limits_s = {cv2.CAP_PROP_OPEN_TIMEOUT_MSEC: OPEN_WITHIN_S, cv2.CAP_PROP_READ_TIMEOUT_MSEC: read_within_s(url)}
    options = [each for name, limit_s in limits_s.items() for each in (name, 1000 * limit_s)]
    return open_packets(url, options) if packets else open_pictures(url, threads, options)


def is_recording(url: str, capture: cv2.VideoCapture) -> bool:
    """Read again at each reconnection, it would give the same vehicles for ever."""
    return url.startswith("http") and capture.get(cv2.CAP_PROP_FRAME_COUNT) > 0


def is_key_frame(capture: cv2.VideoCapture) -> bool:
    return capture.get(cv2.CAP_PROP_FRAME_TYPE) == ord("I")


@dataclass(kw_only=True, slots=True)
class StreamReader(Reader):
    """Times count from the first frame, on this machine's clock."""

    url: str
    on_break: Callable[[str], None]
    """Told why, whenever a connection has ended or failed. It may raise, to give up."""
    duration_s: float = math.inf
    stopping: threading.Event = field(default_factory=threading.Event)
    saturated: Callable[[], bool] = bool
    """Whether this process has no time to spare."""
    origin_s: float = 0.0
    """The Unix time of the first frame."""
    _began: float | None = None
    _behind_since: float | None = None

    @property
    def is_behind(self) -> bool:
        """Whether newer frames are piling up behind the last one."""
        return self._behind_since is not None

    @property
    def elapsed_s(self) -> float:
        return 0.0 if self._began is None else time.monotonic() - self._began

    @property
    def clock_was_set(self) -> bool:
        """Then `origin_s` no longer holds. A machine that has slept counts too."""
        return abs(self.origin_s + self.elapsed_s - time.time()) > CLOCK_STEP_S

    def _grabs(self) -> Iterator[Grabbed]:
        pause_s, failures = FIRST_PAUSE_S, 0
        while not self._is_over():
            source, connected = open_stream(self.url, self.threads, packets=bool(self.hardware)), time.monotonic()
            try:
                reason = yield from self._connection(source)
            except UnavailableError as error:
                reason, failures = BROKE_OFF, 1 if time.monotonic() - connected > PROVEN_S else failures + 1
                if self._began is None or failures >= MAX_HARDWARE_FAILURES:
                    self.hardware = None
                    self._tell_refusal(shown(self.url), str(error))
                    continue
            finally:
                source.release()
            if self._is_over():
                return
            self.on_break(reason)
            pause_s = FIRST_PAUSE_S if time.monotonic() - connected > PROVEN_S else pause_s
            self.stopping.wait(min(pause_s, self.duration_s - self.elapsed_s))
            pause_s = min(2 * pause_s, LONGEST_PAUSE_S)

    def _connection(self, source: cv2.VideoCapture) -> Generator[Grabbed, None, str]:
        """Returns why it ended."""
        if not source.isOpened():
            return NO_VIDEO
        if is_recording(self.url, source):
            return RECORDING
        capture: Capture = self.hardware(source) if self.hardware else source
        stamps, clock, time_s = FrameClock(period_s(capture)), LiveClock(period_s(capture)), self.until_s - 0.001
        # HLS begins with its last few segments, which may have been counted, and does so even if the camera has died.
        replays = self.url.startswith("http") and source.get(cv2.CAP_PROP_FOURCC) != MOTION_JPEG
        self._behind_since, reason, connected_s = None, NOTHING_NEW if replays else NO_VIDEO, self.elapsed_s
        # Until a key frame comes, FFmpeg paints what moves onto grey. A hardware decoder begins at one.
        is_whole = bool(self.hardware)
        while not self._is_over() and (waited_s := self._grab(capture)) is not None:
            if self._began is None:
                self._began, self.origin_s = time.monotonic(), time.time()
            arrival = Arrival(stamps.time_of(capture.get(cv2.CAP_PROP_POS_MSEC) / 1000), self.elapsed_s)
            taken_s = clock.time_of(arrival, waited_s, saturated=self.saturated())
            is_whole = is_whole or is_key_frame(source) or arrival.at_s - connected_s > KEY_FRAME_WITHIN_S
            if not is_whole or (replays and not clock.is_live):
                if arrival.at_s - connected_s > LIVE_WITHIN_S:
                    break
                continue
            time_s = max(round(taken_s, 3), time_s + 0.001)
            behind = arrival.at_s - time_s > BEHIND_S + clock.burst_s and arrival.at_s > connected_s + SETTLES_WITHIN_S
            self._behind_since, reason = (self._behind_since or arrival.at_s) if behind else None, BROKE_OFF
            if self._behind_since and arrival.at_s - self._behind_since > CATCH_UP_WITHIN_S:
                return TOO_SLOW
            yield Grabbed(capture, round(time_s, 3), clock.period_s * clock.rate)
        return reason

    def _grab(self, capture: Capture) -> float | None:
        """How long it stood idle for the frame, or None if none came. After a time-out, FFmpeg gives stale ones."""
        began, began_working = time.monotonic(), time.thread_time()
        grabbed, took_s = capture.grab(), time.monotonic() - began
        return took_s - (time.thread_time() - began_working) if grabbed and took_s < read_within_s(self.url) else None

    def _is_over(self) -> bool:
        return self.stopping.is_set() or self.elapsed_s >= self.duration_s
