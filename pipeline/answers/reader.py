"""Reads the totals for one question: its intervals, their vehicles and their coverage."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Self
from zoneinfo import ZoneInfo

import numpy as np
from sqlalchemy import Connection

from pipeline.answers.question import Question, grids, local_day
from pipeline.store.browsing import camera_names
from pipeline.store.selections import UNKNOWN
from pipeline.store.settings import time_zone
from pipeline.store.totals import Span, watched_spans
from pipeline.totals.catalogue import Catalogue, Label, LabelKind, load_catalogue
from pipeline.totals.levels import DAY, QUARTER
from pipeline.totals.reading import LevelReader
from pipeline.totals.table import Kind, Totals
from topology.arrays import Floats, Indices
from workers.errors import InputError

CAMERA_DAYS = 100
"""So many are read at once, which bounds the memory of any answer."""


@dataclass(frozen=True, slots=True)
class Extent:
    """What there is to ask about."""

    from_s: float | None
    until_s: float | None
    """Of the time with most sightings. One that lies weeks away, as from a wrong clock, is left out."""
    cameras: list[str]
    classes: list[str]
    minutes_from_s: float
    """Before this, intervals must be whole quarters of an hour."""


def extent(store: Connection) -> Extent:
    catalogue = load_catalogue(store)
    from_s, until_s = _main_era(catalogue) or (None, None)
    return Extent(
        from_s,
        until_s,
        list(catalogue.named(LabelKind.CAMERA)),
        list(catalogue.named(LabelKind.CLASS)),
        catalogue.settled * 60.0,
    )


def _main_era(catalogue: Catalogue) -> Span | None:
    return catalogue.eras[int(np.argmax(catalogue.era_sightings))] if catalogue.eras else None


@dataclass(frozen=True, slots=True)
class TotalsReader:
    """For one question. Cameras and classes are the catalogue's labels, and edges are minutes since 1970."""

    store: Connection
    catalogue: Catalogue
    zone: ZoneInfo
    question: Question
    cameras: list[int]
    """Those that are asked about, in the order of their names."""
    classes: list[int]

    @classmethod
    def open(cls, store: Connection, question: Question) -> Self:
        catalogue = load_catalogue(store)
        # One that has been down from the start is in no totals. Its cells are to be empty, not missing.
        for name in camera_names(store) - catalogue.named(LabelKind.CAMERA).keys():
            catalogue.with_heartbeats.add(catalogue.number(Label(LabelKind.CAMERA, name)))
        cameras = _chosen("camera", question.cameras, catalogue.named(LabelKind.CAMERA))
        classes = _chosen("class", question.classes, catalogue.named(LabelKind.CLASS) | {UNKNOWN: 0})
        if (named_unknown := catalogue.find(Label(LabelKind.CLASS, UNKNOWN))) and UNKNOWN in question.classes:
            classes.append(named_unknown)
        return cls(store, catalogue, time_zone(store), question, cameras, classes)

    def windows(self, cameras: int | None = None) -> Iterator[Indices]:
        """The edges of the question's intervals, in runs of whole days. `cameras` says how many will be read."""
        asked, eras = self.question, self.catalogue.eras
        if not eras and None in (asked.from_s, asked.until_s):
            return
        earliest = self._rounded(asked.from_s or 0, math.floor)
        latest = None if asked.until_s is None else self._rounded(asked.until_s, math.ceil)
        if asked.interval_s is None or None not in (asked.from_s, latest):
            first_s = eras[0][0] if asked.from_s is None else earliest * 60
            eras = [(first_s, eras[-1][1] if latest is None else latest * 60)]
        for from_s, until_s in eras:
            first, until = max(self._rounded(from_s, math.floor), earliest), self._rounded(until_s, math.ceil)
            until = until if latest is None else min(until, latest)
            if first >= until:
                continue
            if asked.interval_s is None:
                yield np.array([first, until])
                continue
            days = max(CAMERA_DAYS // max(cameras or len(self.cameras), 1), 1)
            for edges in grids(first, until, asked.interval_s // 60, self.zone, days):
                yield self._checked(edges.clip(earliest, latest))

    def windows_with_traffic(self, cameras: int | None = None) -> Iterator[Indices]:
        """Without those that lie outside the site's time, for answers that have no rows there."""
        for edges in self.windows(cameras):
            if any(from_s < edges[-1] * 60 and until_s >= edges[0] * 60 for from_s, until_s in self.catalogue.eras):
                yield edges

    def read(
        self, kind: Kind, edges: Indices, cameras: Sequence[int] | None = None, source: int | None = None
    ) -> Totals:
        """Of the classes that are asked about. Times are the intervals' numbers. It is not summed."""
        totals = LevelReader(
            self.store, self.catalogue, kind, self.cameras if cameras is None else cameras, source
        ).read(edges)
        return totals.where(np.isin(totals.classes, self.classes)) if self.question.classes else totals

    def ever(self, kind: Kind, cameras: Sequence[int]) -> Totals:
        """Of all time and all classes."""
        days = math.ceil(self.catalogue.eras[-1][1] / 60 / DAY) if self.catalogue.eras else 0
        return LevelReader(self.store, self.catalogue, kind, cameras).read(np.array([0, days * DAY])).summed()

    def coverage(self, cameras: Sequence[int], edges: Indices) -> Floats:
        """Cameras x intervals: the share that was watched.

        For a camera that sends no heartbeats it is NaN, or 0 where no camera has any sightings from that time.
        """
        spans = watched_spans(self.store, cameras, edges[0] * 60.0, edges[-1] * 60.0)
        shares, unknown = np.zeros((len(cameras), len(edges) - 1)), np.where(self.spanned(edges) > 0, np.nan, 0)
        for row, camera in enumerate(cameras):
            if camera in spans:
                shares[row] = _shares(spans[camera], edges)
            elif camera not in self.catalogue.with_heartbeats:
                shares[row] = unknown
        return shares

    def spanned(self, edges: Indices) -> Floats:
        """The share of each interval that lies between the site's first minute and its last."""
        eras = [
            (math.floor(from_s / 60) * 60.0, math.ceil(until_s / 60) * 60.0) for from_s, until_s in self.catalogue.eras
        ]
        return _shares(eras or [(0, 0)], edges)

    def coverage_since_drawn(self, camera: int, labels: Sequence[int], edges: Indices, whole: Floats) -> Floats:
        """That of a camera's lines or arms. `whole` is the camera's own."""
        since = max((self.catalogue.drawn.get(label, 0) for label in labels), default=0)
        if since <= edges[0]:
            return whole
        later, counted = np.r_[since, edges[edges > since]], np.zeros(len(whole))
        if len(later) > 1:
            counted[1 - len(later) :] = self.coverage([camera], later)[0] * np.diff(later)
        return counted / np.diff(edges)

    def class_name(self, label: int) -> str:
        return self.catalogue.name(label) or UNKNOWN

    def _rounded(self, at_s: float, way: Callable[[float], int]) -> int:
        step = QUARTER if at_s < self.catalogue.settled * 60 else 1
        return way(at_s / 60 / step) * step

    def _checked(self, edges: Indices) -> Indices:
        if (edges[edges < self.catalogue.settled] % QUARTER).any():
            raise InputError(
                f"Up to {local_day(self.catalogue.settled, self.zone)}, only 15-minute totals are kept. "
                "Ask for a multiple of 15 minutes, or for a later time."
            )
        return edges


def _shares(spans: list[Span], edges: Indices) -> Floats:
    """How much of each interval those cover. They are in order, and apart."""
    if spans[0][0] <= edges[0] * 60 and edges[-1] * 60 <= spans[0][1]:
        return np.ones(len(edges) - 1)
    times_s, steps_s = np.ravel(spans), np.diff(np.ravel(spans))
    steps_s[1::2] = 0
    return np.diff(np.interp(edges * 60.0, times_s, np.r_[0, steps_s.cumsum()])) / np.diff(edges * 60.0)


def count_or_none(vehicles: int, coverage: float) -> int | None:
    """A camera that was down has no count."""
    return None if coverage == 0 and not vehicles else vehicles


def least(one: float | None, other: float | None) -> float | None:
    """Of two coverages. One that is unknown is passed over."""
    return other if one is None else one if other is None else min(one, other)


def share(coverage: float) -> float | None:
    return None if math.isnan(coverage) else round(coverage, 3)


def unknown_name(noun: str, name: str, known: Iterable[str]) -> InputError:
    known = list(known)
    nearest = get_close_matches(name, known, 5, 0) if len(known) > 8 else known
    return InputError(f"This run has no {noun} {name!r}. Give one such as: {', '.join(nearest) or 'it has none yet'}.")


def _chosen(noun: str, names: Sequence[str], known: dict[str, int]) -> list[int]:
    if missing := [name for name in names if name not in known]:
        raise unknown_name(noun, missing[0], known)
    return [number for name, number in known.items() if name in names or not names]
