"""One video file, through OpenCV."""

import math
import os
from dataclasses import dataclass
from pathlib import Path

import cv2

from workers.boxes import Image
from workers.errors import InputError
from workers.sources.mp4 import read_header

ASSUMED_FPS, MAX_FPS = 25.0, 480.0
MAX_PIXELS = 8192 * 8192
MAX_FAILED_GRABS = 200
"""A grab fails on a damaged frame as it does at the end, so the end is believed only after this many
more than the header promises."""
MAX_DAMAGED_FRAMES = 50_000
RESTART_S = 1.0
"""A frame this much earlier than the one before means that the file's clock started again."""
SEEK_MARGIN_S = 2.0
TRIMMED_S = 0.3
_TEXT_CODECS = {cv2.VideoWriter.fourcc(*"ansi"), cv2.VideoWriter.fourcc(*"bint")}

# FFmpeg would print a line for every damaged block. We report the damage once, in the summary.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


@dataclass(slots=True)
class FrameClock:
    """Turns a file's time stamps, which may repeat, step back or restart, into times that always rise."""

    period_s: float
    last_s: float = -math.inf
    last_stamp_s: float = -math.inf
    correction_s: float = 0.0

    def time_of(self, stamp_s: float) -> float:
        if not math.isfinite(stamp_s):
            stamp_s = max(self.last_stamp_s, 0.0)
        if stamp_s == self.last_stamp_s or stamp_s + self.correction_s < self.last_s - RESTART_S:
            self.correction_s = self.last_s + self.period_s - stamp_s
        self.last_s, self.last_stamp_s = max(stamp_s + self.correction_s, self.last_s + 0.001), stamp_s
        return self.last_s


@dataclass(frozen=True, slots=True)
class VideoFacts:
    width: int
    height: int
    fps: float
    duration_s: float
    created_s: float | None


class Video:
    """`grab` decodes the next frame. Only `picture` pays for converting it to colour."""

    def __init__(self, path: Path, threads: int = 1) -> None:
        self._path, self._threads = path, threads
        self._open()

    def _open(self) -> None:
        self._capture = cv2.VideoCapture(
            str(self._path.absolute()), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, self._threads]
        )
        fps = self._capture.get(cv2.CAP_PROP_FPS)
        self.clock = FrameClock(1 / (fps if 0 < fps <= MAX_FPS else ASSUMED_FPS))
        self._frames_stated = self._capture.get(cv2.CAP_PROP_FRAME_COUNT)
        self.frames_lost = 0

    def grab(self) -> float | None:
        """The next frame's time since the file began, or None at the end."""
        frames_left = self._frames_stated - max(self.clock.last_s, 0) / self.clock.period_s
        for failures in range(MAX_FAILED_GRABS + int(min(max(frames_left, 0), MAX_DAMAGED_FRAMES))):
            if self._capture.grab():
                self.frames_lost += failures
                return self.clock.time_of(self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000)
        return None

    def picture(self) -> Image | None:
        converted, picture = self._capture.retrieve()
        return picture.view("uint8") if converted else None

    def skip_towards(self, time_s: float) -> None:
        """Save decoding what is well before that time, if the file can seek. Only for files with sound time stamps."""
        if time_s > 2 * SEEK_MARGIN_S:
            self._capture.set(cv2.CAP_PROP_POS_MSEC, 1000 * (time_s - SEEK_MARGIN_S))
            landed_s = self.grab()
            if landed_s is None or not time_s - 2 * SEEK_MARGIN_S < landed_s < time_s:
                self._open()

    def facts(self) -> VideoFacts:
        """For a file that has just been opened. One whose header has no length is read to its end."""
        first = self.picture() if self.grab() is not None else None
        is_text = self._capture.get(cv2.CAP_PROP_FOURCC) in _TEXT_CODECS
        if first is None or is_text:
            raise InputError(f"{self._path} is not a video that can be read. Check that it plays, or leave it out.")
        if first.shape[0] * first.shape[1] > MAX_PIXELS:
            raise InputError(f"{self._path} has frames of more than {MAX_PIXELS:,} pixels. Scale it down.")
        if self.grab() is None:
            raise InputError(f"{self._path} is a single picture, not a video. For pictures, use `crosscam detect`.")
        fps, header = self._capture.get(cv2.CAP_PROP_FPS), read_header(self._path)
        duration_s = self._frames_stated / fps if self._frames_stated > 1 and fps > 0 else None
        # A file that was trimmed without re-encoding still counts the frames that it hides.
        if not duration_s or (header.duration_s and header.duration_s < duration_s - TRIMMED_S):
            self.skip_towards(header.duration_s or 0)
            while self.grab() is not None:
                pass
            duration_s = self.clock.last_s + self.clock.period_s
        height, width = first.shape[:2]
        return VideoFacts(width, height, 1 / self.clock.period_s, round(duration_s, 3), header.created_s)


def probe(path: Path) -> VideoFacts:
    if any("\ud800" <= letter <= "\udfff" for letter in str(path.absolute())):
        raise InputError(f"{path!a} has a name that is not valid text, which the decoder can't open. Rename it.")
    with path.open("rb") as file:
        if not file.read(1):
            raise InputError(f"{path} is empty. Copy the recording again, or leave it out.")
    return Video(path).facts()


def open_writer(path: Path, fps: float, size: tuple[int, int]) -> cv2.VideoWriter:
    writer = cv2.VideoWriter(str(path), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*"mp4v"), fps, size)
    if not writer.isOpened():
        raise InputError(f"{path} can't be written. Check its folder and its disk.")
    return writer
