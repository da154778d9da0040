"""Unbroken footage from one camera, read across as many files as it is cut into."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from workers.sources.reader import Grabbed, Place, Reader
from workers.sources.video import Video, VideoFacts, probe

SHORTFALL_S = 1.0
"""A file that gives out more than this before its stated end is reported as broken."""


@dataclass(frozen=True, slots=True)
class Piece:
    """The part of one file that a stretch uses."""

    path: str
    fingerprint: str
    offset_s: float
    """When the file begins, in the stretch's time."""
    from_s: float
    until_s: float
    """Both in the file's own time."""
    runs_to_end: bool


@dataclass(frozen=True, slots=True)
class Stretch:
    camera: str
    start_s: float
    """Unix time. All other times are relative to it, so a change of clock changes nothing that was seen."""
    pieces: tuple[Piece, ...]

    @classmethod
    def of_file(cls, path: Path, facts: VideoFacts | None = None) -> "Stretch":
        duration_s = (facts or probe(path)).duration_s
        return cls(path.stem, 0.0, (Piece(str(path), "", 0.0, 0.0, duration_s, runs_to_end=True),))

    @property
    def duration_s(self) -> float:
        return self.pieces[-1].offset_s + self.pieces[-1].until_s


@dataclass(slots=True)
class StretchReader(Reader):
    stretch: Stretch

    def _grabs(self) -> Iterator[Grabbed]:
        resumed = self.place
        for number, piece in list(enumerate(self.stretch.pieces))[resumed.piece :]:
            video = Video(Path(piece.path), self.threads, self.hardware)
            from_s, offset_s = piece.from_s, max(piece.offset_s, round(self.until_s - piece.from_s, 3))
            if number == resumed.piece and resumed.offset_s is not None:
                from_s, offset_s = resumed.file_s + 1e-4, resumed.offset_s
                self.until_s = offset_s + resumed.file_s + video.clock.period_s
            if number > resumed.piece or resumed.seekable:
                video.skip_towards(from_s)
            frames_lost = video.frames_lost
            while (file_s := video.grab()) is not None and (piece.runs_to_end or file_s < piece.until_s):
                if video.refusal:
                    self._tell_refusal(piece.path, video.refusal)
                if file_s >= from_s:
                    if video.frames_lost > frames_lost:
                        self._report(f"{piece.path} is damaged in places, so vehicles may be missed or counted twice.")
                    self.place = Place(number, offset_s, file_s, not video.clock.correction_s, self.place.problems)
                    yield Grabbed(video.capture, round(offset_s + file_s, 3), video.clock.period_s, video.frames_lost)
                frames_lost = video.frames_lost
            reached_s = max(0, video.clock.last_s + video.clock.period_s)
            if reached_s < piece.until_s - SHORTFALL_S:
                _check_still_there(Path(piece.path))
                self._report(f"{piece.path} could only be read for {reached_s:.0f} s of {piece.until_s:.0f} s.")

    def _report(self, problem: str) -> None:
        if problem not in self.place.problems:
            self.place = replace(self.place, problems=(*self.place.problems, problem))


def _check_still_there(path: Path) -> None:
    """Raises OSError if the file ended early because its disk went away. That passes, and damage doesn't."""
    with path.open("rb") as file:
        file.read(1)
