"""What recordings and streams share: of all the frames that are decoded, only those that are due become pictures."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from workers.sources.capture import Capture, Hardware

MIN_GAP_S, MIN_GAP_FRAMES = 2.0, 3
"""A pause between frames that is longer than both of these is missing coverage."""


@dataclass(frozen=True, slots=True)
class Place:
    """Where a reader of recordings stands, just after a frame."""

    piece: int = 0
    offset_s: float | None = None
    """The piece's true offset, which is later than planned if the file before it ran long."""
    file_s: float = -1.0
    seekable: bool = True
    problems: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class TimedFrame:
    picture: Any
    """An Image, or the hardware decoder's like of one."""
    time_s: float
    place: Place
    after_gap_from_s: float | None
    """When the footage broke off, if it did so since the last frame that was read."""

    @property
    def aspect(self) -> float:
        return float(self.picture.shape[1] / self.picture.shape[0])


class Grabbed(NamedTuple):
    capture: Capture
    time_s: float
    period_s: float
    frames_lost: int = 0


def _ignore(*_: object) -> None:
    pass


@dataclass(kw_only=True, slots=True)
class Reader(ABC):
    place: Place = field(default_factory=Place)
    threads: int = 1
    hardware: Hardware | None = None
    on_notice: Callable[[str], None] = _ignore
    on_frame: Callable[[int, float], None] = _ignore
    """Told the number, from 1, and the time of every frame that is decoded. Damaged ones keep their numbers."""
    frames_decoded: int = 0
    until_s: float = 0.0
    """The end of the last frame that was decoded."""
    size: tuple[int, int] | None = None
    """The width and height of the first picture."""
    _frames: Iterator[Grabbed] | None = None
    _refusal: str | None = None

    def read(self, due_s: float) -> TimedFrame | None:
        """The first frame at or after that time, or None when the footage has ended."""
        self._frames = self._frames or self._grabs()
        broke_off_s = None
        for capture, time_s, period_s, frames_lost in self._frames:
            if broke_off_s is None and time_s - self.until_s > max(MIN_GAP_S, MIN_GAP_FRAMES * period_s):
                broke_off_s = self.until_s
            self.frames_decoded += 1
            self.on_frame(self.frames_decoded + frames_lost, time_s)
            self.until_s = time_s + period_s
            if time_s >= due_s and (picture := capture.retrieve()[1]) is not None:
                self.size = self.size or (picture.shape[1], picture.shape[0])
                return TimedFrame(picture, time_s, self.place, broke_off_s)
        return None

    @abstractmethod
    def _grabs(self) -> Iterator[Grabbed]: ...

    def _tell_refusal(self, source: str, reason: str) -> None:
        """Once for a row of files that have the same reason."""
        if reason != self._refusal:
            self._refusal = reason
            self.on_notice(f"OpenCV decodes {source} in NVDEC's place, as {reason}.")
