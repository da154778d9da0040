"""A live camera, read across as many connections as it takes. Either decoder reconnects through this one loop."""

import math
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass

import cv2

from workers.errors import InputError, UnavailableError
from workers.sources.capture import Capture, open_packets, open_pictures, period_s
from workers.sources.reader import Grabbed, Reader
from workers.sources.video import FrameClock

SCHEMES = ("rtsp", "rtsps")
TIME_OUTS = (cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, 10_000, cv2.CAP_PROP_READ_TIMEOUT_MSEC, 5000)
FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.5, 30.0
PROVEN_S = 10.0
"""A connection that has lasted this long was sound, and so was its decoder."""
MAX_HARDWARE_FAILURES = 3
"""In a row. One may be the network's fault."""


def shown(url: str) -> str:
    """The host alone, as cameras take passwords before it, in the path or in the query. A raw @ may be in any."""
    scheme, _, rest = url.partition("://")
    host = re.fullmatch(r"(?:[^/?]*@)?([\w.-]+|\[[\da-f:]+\])(:\d+)?(?:[/?][^@]*)?", rest)
    return f"{scheme}://{host[1]}{host[2] or ''}" if host else f"the {scheme} stream"


@dataclass(kw_only=True, slots=True)
class StreamReader(Reader):
    """Times count from the first frame. The camera's stamps pace them within a connection, and our clock between."""

    url: str
    duration_s: float = math.inf

    def _grabs(self) -> Iterator[Grabbed]:
        if self.url.partition("://")[0] not in SCHEMES:
            raise InputError(f"{shown(self.url)} can't be read. Give a file, or an address that begins rtsp://.")
        began, pause_s, failures = None, FIRST_PAUSE_S, 0
        while began is None or time.monotonic() - began < self.duration_s:
            capture, connected, offset_s = self._connect(), time.monotonic(), None
            clock = FrameClock(period_s(capture))
            try:
                while capture.grab():
                    stamp_s = clock.time_of(capture.get(cv2.CAP_PROP_POS_MSEC) / 1000)
                    began = began or time.monotonic()
                    if offset_s is None:
                        offset_s = max(time.monotonic() - began, self.until_s) - stamp_s
                    if offset_s + stamp_s >= self.duration_s:
                        return
                    yield Grabbed(capture, round(offset_s + stamp_s, 3), clock.period_s)
            except UnavailableError as error:
                failures = 1 if offset_s is not None and time.monotonic() - connected > PROVEN_S else failures + 1
                if began is None or failures >= MAX_HARDWARE_FAILURES:
                    self.hardware = None
                    self._tell_refusal(shown(self.url), str(error))
                    continue
            if began is None:
                raise InputError(f"{shown(self.url)} gives no video. Check the address, the password and the network.")
            if offset_s is not None:
                self.on_notice(f"{shown(self.url)} broke off at {self.until_s:.0f} s. Reconnecting.")
            pause_s = FIRST_PAUSE_S if time.monotonic() - connected > PROVEN_S else pause_s
            time.sleep(max(0, min(pause_s, began + self.duration_s - time.monotonic())))
            pause_s = min(2 * pause_s, LONGEST_PAUSE_S)

    def _connect(self) -> Capture:
        if not self.hardware:
            return open_pictures(self.url, self.threads, TIME_OUTS)
        source = open_packets(self.url, TIME_OUTS)
        return self.hardware(source) if source.isOpened() else source
