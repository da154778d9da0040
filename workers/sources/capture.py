"""Opens a file or a stream through OpenCV's FFmpeg, which does all reading whoever decodes."""

import os
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import cv2

ASSUMED_FPS, MAX_FPS = 25.0, 480.0

# FFmpeg would print a line for every damaged block. We report the damage once, in the summary.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
# OpenCV would open one source at a time, so a dead camera's time-outs would hold up every other.
os.environ.setdefault("OPENCV_FFMPEG_IS_THREAD_SAFE", "1")
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


class Capture(Protocol):
    """The part of `cv2.VideoCapture` that sources use. Only a hardware decoder raises, with UnavailableError."""

    def grab(self) -> bool: ...

    def retrieve(self) -> tuple[bool, Any]: ...

    def get(self, name: int, /) -> float: ...

    def set(self, name: int, value: float, /) -> bool: ...


Hardware = Callable[[cv2.VideoCapture], Capture]
"""Makes a decoder of a capture that `open_packets` gave."""


def open_pictures(address: str, threads: int, options: Sequence[int] = ()) -> cv2.VideoCapture:
    return cv2.VideoCapture(address, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, threads, *options])


def open_packets(address: str, options: Sequence[int] = ()) -> cv2.VideoCapture:
    """It gives each frame still compressed, in the order of decoding."""
    return cv2.VideoCapture(address, cv2.CAP_FFMPEG, [cv2.CAP_PROP_FORMAT, -1, *options])


def period_s(capture: Capture) -> float:
    fps = capture.get(cv2.CAP_PROP_FPS)
    return 1 / (fps if 0 < fps <= MAX_FPS else ASSUMED_FPS)
