"""Tries a camera for a few seconds, and says what is wrong with it.

OpenCV gives no reason for a failure, but FFmpeg prints one. So the trial runs in a process of its own, whose output
is searched for known phrases and never shown, as it may quote a password.
"""

import os
import re
import subprocess
import sys
import time
from contextlib import suppress

import cv2
import msgspec

from workers.sources.stream import (
    KEY_FRAME_WITHIN_S,
    OPEN_WITHIN_S,
    RECORDING,
    is_key_frame,
    is_recording,
    open_stream,
    read_within_s,
)

WATCH_S = 2.0
MARK = b"\ntrial: "
FFMPEG_ERRORS = "16"
CAUSES = {
    b"401": "It refuses the user name or the password.",
    b"403": "It forbids this user to watch.",
    b"404": "It has no stream at that path.",
    b"certificate verify failed": "Its certificate isn't trusted. Add it to a PEM file that SSL_CERT_FILE names.",
    b"Connection refused": "Nothing listens at that host and port.",
    b"Failed to resolve": "Its host's name is not known.",
    b"unreachable": "There is no route to its host.",
    b"No route": "There is no route to its host.",
    b"Invalid data": "What answers there is not a video stream.",
}
SILENT = "It doesn't answer. Check the address, and any firewall."
UNDECODABLE = "It answers, but gives no video that can be decoded. Check the path."


class Trial(msgspec.Struct, frozen=True):
    problem: str | None = None
    picture: bytes = b""
    """A JPEG."""
    claimed_fps: float = 0.0


def try_camera(url: str) -> Trial:
    command, began = [sys.executable, "-P", "-m", __name__], time.monotonic()
    environment = os.environ | {"OPENCV_FFMPEG_LOGLEVEL": FFMPEG_ERRORS}
    with suppress(subprocess.TimeoutExpired):
        limit_s = 3 * (OPEN_WITHIN_S + read_within_s(url))
        done = subprocess.run(command, input=url.encode(), capture_output=True, env=environment, timeout=limit_s)
        log, found, rest = (done.stdout + done.stderr).partition(MARK)
        if found:
            return msgspec.json.decode(rest.partition(b"\n")[0], type=Trial)
        if causes := [cause for phrase, cause in CAUSES.items() if re.search(rb"\b%b\b" % phrase, log)]:
            return Trial(causes[0])
    return Trial(SILENT if time.monotonic() - began >= OPEN_WITHIN_S else UNDECODABLE)


def _try_here(url: str) -> Trial | None:
    capture = open_stream(url)
    if is_recording(url, capture):
        return Trial(RECORDING)
    began, frames, watch_s = time.monotonic(), 0, KEY_FRAME_WITHIN_S
    while (frames < 2 or time.monotonic() - began < watch_s) and capture.grab():
        frames += 1
        # The frames before the first key frame may be grey.
        watch_s = WATCH_S if is_key_frame(capture) else watch_s
    if frames == 1:
        return Trial("It gives a single picture, and not a stream.")
    if (picture := capture.retrieve()[1]) is None:
        return Trial("It breaks off within seconds.") if frames else None
    return Trial(None, cv2.imencode(".jpg", picture)[1].tobytes(), capture.get(cv2.CAP_PROP_FPS))


if __name__ == "__main__" and (trial := _try_here(sys.stdin.buffer.read().decode())):
    sys.stdout.buffer.write(MARK + msgspec.json.encode(trial) + b"\n")
