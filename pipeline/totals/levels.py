"""Stores totals at several levels of detail, so that a year is read from a few dozen rows a camera.

A row holds one kind of totals for one camera and one period, as compressed entries. Vehicles go into the finest level.
A period gets its row at the next level once it is over, and anything that comes later still is added to both.
"""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, product
from typing import NamedTuple, TypeVar

import numpy as np
from sqlalchemy import Connection

from pipeline.store.totals import Packed, add_packed, drop_packed, load_packed
from pipeline.totals.catalogue import Catalogue, LabelKind
from pipeline.totals.table import NOTHING, SOURCE_SHIFT, Kind, Totals, run_starts
from topology.arrays import Indices

QUARTER, HOUR, DAY = 15, 60, 1440
Minutes = TypeVar("Minutes", int, Indices)


class Level(NamedTuple):
    """In minutes: the period of a row, and that of an entry in it."""

    period: int
    slot: int


LEVELS = (Level(QUARTER, 1), Level(HOUR, QUARTER), Level(DAY, DAY), Level(8 * DAY, 8 * DAY), Level(32 * DAY, 32 * DAY))
ENTRY = np.dtype([("slot", "u1"), ("key", "<i8"), ("count", "<i4")])
CAMERAS_AT_ONCE = 20
"""So many are rolled up at once, which bounds the memory and the time that other writers wait."""


def add(store: Connection, catalogue: Catalogue, kind: Kind, totals: Totals) -> None:
    until, done = catalogue.rolling or (0, 0)
    for level, (period, slot) in enumerate(LEVELS):
        if level:
            totals = totals.where(
                ceiling(totals.times + 1, period) <= np.where(totals.cameras <= done, until, catalogue.rolled)
            )
        totals = replace(totals, times=floor(totals.times, slot)).summed()
        _merge(store, kind, level, totals if level else totals.where(totals.times >= catalogue.settled))


def _merge(store: Connection, kind: Kind, level: int, totals: Totals) -> None:
    period = LEVELS[level].period
    starts = floor(totals.times, period)
    periods = np.unique(starts)
    for run in np.split(periods, np.flatnonzero(np.diff(periods) > period) + 1) if totals else []:
        part = totals.where((starts >= run[0]) & (starts <= run[-1]))
        cameras, first, until = np.unique(part.cameras).tolist(), int(run[0]), int(run[-1]) + 1
        if stored := unpacked(level, load_packed(store, kind, level, cameras, first, until)):
            drop_packed(store, kind, level, cameras, first, until)
            part = Totals.joined([stored, part]).summed()
        add_packed(store, kind, level, _packed(level, part))


def roll_up(store: Connection, catalogue: Catalogue, minute: int) -> None:
    """Give every period that ends by then its rows, for a few cameras. `catalogue.rolling` is set while more wait."""
    if not catalogue.rolling and floor(minute, HOUR) <= catalogue.rolled:
        return
    until, done = catalogue.rolling or (floor(minute, HOUR), 0)
    waiting = sorted(camera for camera in catalogue.named(LabelKind.CAMERA).values() if camera > done)
    for level in range(1, len(LEVELS)):
        fill_level(store, catalogue, level, waiting[:CAMERAS_AT_ONCE], catalogue.rolled, until)
    if len(waiting) > CAMERAS_AT_ONCE:
        catalogue.rolling = (until, waiting[CAMERAS_AT_ONCE - 1])
    else:
        catalogue.rolled, catalogue.rolling = until, None


def fill_level(store: Connection, catalogue: Catalogue, level: int, cameras: list[int], after: int, by: int) -> None:
    """From the level below, for the periods that end after the one minute and by the other."""
    period, slot = LEVELS[level]
    for start, kind in product(_starts_in_eras(catalogue, floor(after, period), floor(by, period), period), Kind):
        finer = unpacked(level - 1, load_packed(store, kind, level - 1, cameras, start, start + period))
        add_packed(store, kind, level, _packed(level, replace(finer, times=floor(finer.times, slot)).summed()))


def drop_minutes(store: Connection, catalogue: Catalogue, minute: int) -> None:
    """Before that, only quarters of an hour and longer periods are kept."""
    if (minute := min(floor(minute, HOUR), catalogue.rolled)) > catalogue.settled:
        for kind in Kind:
            drop_packed(store, kind, 0, list(catalogue.named(LabelKind.CAMERA).values()), 0, minute)
        catalogue.settled = minute


def _starts_in_eras(catalogue: Catalogue, first: int, until: int, period: int) -> list[int]:
    """Those of the periods between those minutes in which anything was seen."""
    starts = {
        start
        for from_s, until_s in catalogue.eras
        for start in range(max(first, floor(int(from_s // 60), period)), min(until, int(until_s // 60) + 1), period)
    }
    return sorted(starts)


def _packed(level: int, totals: Totals) -> Iterator[Packed]:
    period, slot = LEVELS[level]
    starts, entries = floor(totals.times, period), np.empty(len(totals), ENTRY)
    entries["slot"], entries["key"], entries["count"] = totals.times % period // slot, totals.keys, totals.counts
    for first, until in pairwise([*run_starts(totals.cameras, starts).tolist(), len(totals)]):
        yield Packed(int(totals.cameras[first]), int(starts[first]), zlib.compress(entries[first:until].tobytes(), 1))


def unpacked(level: int, rows: Sequence[tuple[int, int, bytes]], source: int | None = None) -> Totals:
    """With a source, only its entries are kept."""
    if not rows:
        return NOTHING
    cameras, starts, contents = zip(*rows, strict=True)
    raw = list(map(zlib.decompress, contents))
    entries, lengths = np.frombuffer(b"".join(raw), ENTRY), np.fromiter(map(len, raw), np.intp) // ENTRY.itemsize
    if source is not None:
        kept = np.flatnonzero(entries["key"] >> SOURCE_SHIFT == source)
        entries, lengths = entries[kept], np.diff(np.searchsorted(kept, lengths.cumsum()), prepend=0)
    times = np.repeat(starts, lengths)
    if LEVELS[level].slot < LEVELS[level].period:
        times += entries["slot"] * np.intp(LEVELS[level].slot)
    return Totals(np.repeat(cameras, lengths), times, entries["key"].astype(np.intp), entries["count"].astype(np.intp))


def floor(minutes: Minutes, step: int) -> Minutes:
    return minutes // step * step


def ceiling(minutes: Minutes, step: int) -> Minutes:
    return -(-minutes // step) * step
