"""How far the totals have been kept, and the names that their numbers stand for."""

from collections.abc import Iterable
from enum import IntEnum
from functools import cached_property

import numpy as np
from msgspec import Struct, field
from sqlalchemy import Connection

from pipeline.store.totals import Span, joined_spans, load_note, save_note
from pipeline.totals.table import LAST_LABEL
from pipeline.units import DAY_S
from topology.arrays import Floats, Indices

ERA_GAP_S = 8 * DAY_S
"""Sightings that are further apart than this lie in different eras."""
MOST_CLASSES = 100
OTHER = "other"


class LabelKind(IntEnum):
    NONE = 0
    CAMERA = 1
    LINE = 2
    ARM = 3
    DIRECTION = 4
    CLASS = 5


class Label(Struct, frozen=True, array_like=True, gc=False):
    """A name that totals hold as a number: its place in the catalogue's `labels`."""

    kind: LabelKind
    name: str
    camera: str = ""
    """Of a line or an arm."""


class Recount(Struct):
    """Markings have changed, and the rows up to these are still counted by the old ones. Both are JSON, by camera."""

    old: dict[str, str]
    new: dict[str, str]
    position: int
    link: int
    added: list[int]
    """The labels of the new lines and arms."""


class Catalogue(Struct, dict=True):
    """It is stored beside the totals, and changes in the same transactions. Minutes are since 1970."""

    position: int = 0
    link: int = 0
    """The last record of the log, and the last link, that are in the totals."""
    links: int = 0
    doubt: float = 0.0
    """How many links there have been, and the sum of what their confidences fall short of 1."""
    rolled: int = 0
    """Periods that end by this minute have rows at every level."""
    rolling: tuple[int, int] | None = None
    """While that is being moved on: the minute that it will be, and the last camera that is there already."""
    settled: int = 0
    """Before this minute, totals go by the quarter of an hour."""
    deleted: int = 0
    """Before this minute, sightings have been deleted."""
    eras: list[Span] = []
    """The times in which anything was seen or watched. Weeks of nothing, as after a wrong clock, lie between them."""
    era_sightings: list[int] = []
    with_heartbeats: set[int] = set()
    """The cameras that have sent heartbeats."""
    labels: list[Label] = field(default_factory=lambda: [Label(LabelKind.NONE, "")])
    drawn: dict[int, int] = {}
    """For lines and arms that were drawn after sightings had been deleted, the minute from which they are counted."""
    recounts: list[Recount] = []

    @cached_property
    def _numbers(self) -> dict[Label, int]:
        return {label: number for number, label in enumerate(self.labels)}

    def find(self, label: Label) -> int | None:
        return self._numbers.get(label)

    def number(self, label: Label) -> int:
        """A new label gets the next one. A feed that makes up names without end can't use them all up."""
        if label in self._numbers:
            return self._numbers[label]
        is_full = len(self.labels) >= LAST_LABEL - len(LabelKind)
        if is_full or (label.kind is LabelKind.CLASS and len(self.named(LabelKind.CLASS)) >= MOST_CLASSES):
            label = Label(label.kind, OTHER)
        if label not in self._numbers:
            self._numbers[label] = len(self.labels)
            self.labels.append(label)
        return self._numbers[label]

    def numbers_of(self, kind: LabelKind, names: Iterable[str | None]) -> Indices:
        """A missing name is 0."""
        names = list(names)
        numbers = {name: self.number(Label(kind, name)) if name else 0 for name in dict.fromkeys(names)}
        return np.fromiter(map(numbers.__getitem__, names), np.intp, len(names))

    def named(self, kind: LabelKind) -> dict[str, int]:
        """In the order of the names."""
        return dict(sorted((label.name, number) for number, label in enumerate(self.labels) if label.kind is kind))

    def extend_eras(self, seen_s: Floats, watched: list[Span]) -> None:
        seen_s = np.sort(seen_s)
        runs = [run for run in np.split(seen_s, np.flatnonzero(np.diff(seen_s) > ERA_GAP_S) + 1) if len(run)]
        # A sighting belongs to the minute that begins at its end, and a heartbeat to the one that ends there.
        spans = self.eras + [(float(run[0]), float(run[-1]) + 0.001) for run in runs]
        sightings = self.era_sightings + list(map(len, runs))
        self.eras = joined_spans(spans + watched, ERA_GAP_S)
        eras = np.searchsorted([from_s for from_s, _ in self.eras], [from_s for from_s, _ in spans], "right") - 1
        self.era_sightings = np.bincount(eras, sightings, len(self.eras)).astype(int).tolist()

    def note_deleted(self, minute: int) -> None:
        """Lines and arms that are still to be counted will have no coverage of the sightings before that minute."""
        self.deleted = max(self.deleted, minute)
        self.drawn |= {label: self.deleted for recount in self.recounts for label in recount.added if self.deleted}

    def name(self, number: int) -> str:
        return self.labels[number].name


def load_catalogue(store: Connection) -> Catalogue:
    return load_note(store, "catalogue", Catalogue) or Catalogue()


def save_catalogue(store: Connection, catalogue: Catalogue) -> None:
    save_note(store, "catalogue", catalogue)
