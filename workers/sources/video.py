"""One video file, through OpenCV."""

import math
from dataclasses import dataclass
from pathlib import Path

import cv2

from workers.errors import InputError, UnavailableError
from workers.sources.capture import Capture, Hardware, open_packets, open_pictures, period_s
from workers.sources.mp4 import read_header
from workers.sources.mpeg import PROGRAM_SUFFIXES, steps_back

MAX_PIXELS = 8192 * 8192
MIN_FPS = 0.75
MAX_FAILED_GRABS = 200
"""A grab fails on a damaged frame as it does at the end, so the end is believed only after this many
more than the header promises."""
MAX_DAMAGED_FRAMES = 50_000
RESTART_S = 1.0
"""A frame this much earlier than the one before means that the file's clock started again."""
WRAPPED_S = 12 * 3600.0
"""So does one this much later: FFmpeg takes a long step back for an overflow of MPEG's clock, and adds 26.5 hours."""
SEEK_MARGIN_S = 2.0
TRIMMED_S = 0.3
"""A file that shows this much less than it holds was trimmed."""
BARE_JPEG_SUFFIXES = {".mjpeg", ".mjpg"}
"""FFmpeg makes up time stamps for these."""
_TEXT_CODECS = {cv2.VideoWriter.fourcc(*"ansi"), cv2.VideoWriter.fourcc(*"bint")}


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
        step_s = stamp_s + self.correction_s - self.last_s
        if stamp_s == self.last_stamp_s or step_s < -RESTART_S or WRAPPED_S < step_s < math.inf:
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
    is_bare: bool
    """A bare H.264, H.265 or Motion JPEG stream has no time stamps, and its `fps` is only assumed."""


class Video:
    """`grab` decodes the next frame. Only the capture's `retrieve` pays for converting it to colour."""

    def __init__(self, path: Path, threads: int = 1, hardware: Hardware | None = None) -> None:
        self._path, self._threads, self._hardware = path, threads, hardware
        self.refusal: str | None = None
        """Why the hardware decoder left the file, or the rest of it, to OpenCV."""
        self._open()

    def _open(self) -> None:
        address = str(self._path.absolute())
        self.capture: Capture = open_pictures(address, self._threads)
        self.clock = FrameClock(period_s(self.capture))
        self._frames_stated = self.capture.get(cv2.CAP_PROP_FRAME_COUNT)
        self.frames_lost = 0
        if self._hardware and not self.refusal:
            if self.capture.get(cv2.CAP_PROP_ORIENTATION_META):
                self.refusal = "it is rotated"
            elif self._path.suffix.lower() == ".avi":
                self.refusal = "AVI doesn't say when each frame is shown"
            elif self._hides_frames(1.5 * self.clock.period_s):
                self.refusal = "it was trimmed without re-encoding"
            else:
                self.capture = self._hardware(open_packets(address))

    def grab(self) -> float | None:
        """The next frame's time since the file began, or None at the end."""
        try:
            return self._grab()
        except UnavailableError as error:
            self.refusal, reached = str(error), self.clock
        self._open()
        if not reached.correction_s:
            self.skip_towards(reached.last_s)
        while (time_s := self._grab()) is not None and time_s < reached.last_s + reached.period_s / 4:
            pass
        return time_s

    def _grab(self) -> float | None:
        frames_left = self._frames_stated - max(self.clock.last_s, 0) / self.clock.period_s
        for failures in range(MAX_FAILED_GRABS + int(min(max(frames_left, 0), MAX_DAMAGED_FRAMES))):
            if self.capture.grab():
                self.frames_lost += failures
                return self.clock.time_of(self.capture.get(cv2.CAP_PROP_POS_MSEC) / 1000)
        return None

    def skip_towards(self, time_s: float) -> None:
        """Save decoding what is well before that time, if the file can seek. Only for files with sound time stamps."""
        if time_s > 2 * SEEK_MARGIN_S and not steps_back(self._path, RESTART_S):
            self.capture.set(cv2.CAP_PROP_POS_MSEC, 1000 * (time_s - SEEK_MARGIN_S))
            landed_s = self.grab()
            if landed_s is None or not 0 <= landed_s < time_s:
                self._open()

    def facts(self) -> VideoFacts:
        """For a file that has just been opened."""
        if self.capture.get(cv2.CAP_PROP_FRAME_WIDTH) * self.capture.get(cv2.CAP_PROP_FRAME_HEIGHT) > MAX_PIXELS:
            raise InputError(f"{self._path} has frames of more than {MAX_PIXELS:,} pixels. Scale it down.")
        first = self.capture.retrieve()[1] if self.grab() is not None else None
        if first is None or self.capture.get(cv2.CAP_PROP_FOURCC) in _TEXT_CODECS:
            raise InputError(f"{self._path} is not a video that can be read. Check that it plays, or leave it out.")
        if self.grab() is None:
            raise InputError(f"{self._path} is a single picture, not a video. For pictures, use `crosscam detect`.")
        if 0 < (fps := self.capture.get(cv2.CAP_PROP_FPS)) < MIN_FPS:
            raise InputError(
                f"{self._path} has {fps:.2g} frames a second, and following a vehicle takes {MIN_FPS:g}. "
                "For single pictures, use `crosscam detect`."
            )
        (height, width), is_timed = first.shape[:2], self.clock.last_stamp_s != 0
        duration_s, created_s = round(self._duration_s(fps, is_timed=is_timed), 3), read_header(self._path).created_s
        is_bare = (not is_timed and self._frames_stated <= 1) or self._path.suffix.lower() in BARE_JPEG_SUFFIXES
        return VideoFacts(width, height, 1 / self.clock.period_s, duration_s, created_s, is_bare)

    def _duration_s(self, fps: float, *, is_timed: bool) -> float:
        """OpenCV's frame count is the header's or an estimate. Where it can't be trusted, the file is read through."""
        header = read_header(self._path)
        is_partial = (header.is_fragmented and header.duration_s) or steps_back(self._path, RESTART_S)
        if is_partial or self._frames_stated <= 1 or fps <= 0:
            # Packets need no decoding, but in bare and program streams not all of them have a time.
            if is_timed and self._path.suffix.lower() not in PROGRAM_SUFFIXES:
                self.capture, self.clock = open_packets(str(self._path.absolute())), FrameClock(self.clock.period_s)
        elif self._hides_frames(TRIMMED_S):
            self.skip_towards(header.duration_s or 0)
        else:
            return self._frames_stated / fps
        while self.grab() is not None:
            pass
        return max(self.clock.last_s, 0) + self.clock.period_s

    def _hides_frames(self, least_s: float) -> bool:
        """A file that was trimmed without re-encoding still holds and counts the frames that it hides."""
        shown_s = read_header(self._path).duration_s
        return bool(shown_s and shown_s < self._frames_stated * self.clock.period_s - least_s)


def probe(path: Path) -> VideoFacts:
    if any("\ud800" <= letter <= "\udfff" for letter in str(path.absolute())):
        raise InputError(f"{path!a} has a name that is not valid text, which the decoder can't open. Rename it.")
    if path.is_fifo() or path.is_char_device():
        raise InputError(f"{path} is a pipe or a device, and a recording is read more than once. Save it as a file.")
    with path.open("rb") as file:
        if not file.read(1):
            raise InputError(f"{path} is empty. Copy the recording again, or leave it out.")
    return Video(path).facts()


def open_writer(path: Path, fps: float, size: tuple[int, int]) -> cv2.VideoWriter:
    # FFmpeg would take the 07 of a relative 07:00/a.mp4 for a protocol.
    writer = cv2.VideoWriter(str(path.absolute()), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*"mp4v"), fps, size)
    if not writer.isOpened():
        raise InputError(f"{path} can't be written. Check its folder and its disk.")
    return writer
