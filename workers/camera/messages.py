"""What a camera worker is given, and what it publishes beside sightings and heartbeats."""

from dataclasses import dataclass, field

from topology.sighting import Record
from workers.sources.stretch import Stretch


@dataclass(frozen=True, slots=True)
class Job:
    number: int
    stretch: Stretch
    state: bytes | None
    """From the last bookmark of an earlier attempt."""
    done_s: float = 0.0

    @property
    def left_s(self) -> float:
        return self.stretch.duration_s - self.done_s


@dataclass(frozen=True, slots=True)
class Bookmark:
    """A job can resume from this state, once everything that it published afterwards is taken back."""

    state: bytes
    done_s: float


@dataclass(frozen=True, slots=True)
class Finished:
    problems: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Effort:
    """The work on a job since its last effort was published."""

    footage_s: float = 0.0
    frames_decoded: int = 0
    frames_examined: int = 0

    def __add__(self, other: "Effort") -> "Effort":
        return Effort(
            self.footage_s + other.footage_s,
            self.frames_decoded + other.frames_decoded,
            self.frames_examined + other.frames_examined,
        )


@dataclass(frozen=True, slots=True)
class Notice:
    """Something that the user should see now, and that changes no result."""

    text: str


@dataclass(frozen=True, slots=True)
class Started(Notice):
    jobs_waiting: int = field(compare=False)
    """Those of this worker's that open only when others finish."""


Message = Record | Bookmark | Finished | Effort | Notice | OSError
"""An OSError is why a job was left at a bookmark although nobody stopped the worker."""
