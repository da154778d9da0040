"""Stores tallies at several levels of detail, so that a year is read from a few dozen rows a camera.

A row holds one kind of tally for one camera and one period, as compressed entries. Vehicles go into the finest level.
A period gets its row at the next level once it is over, and anything that comes later still is added to both.
"""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, product
from typing import NamedTuple, TypeVar

import numpy as np
from sqlalchemy import Connection

from pipeline.answers.keeping.ledger import Ledger, Sort
from pipeline.answers.keeping.tally import NOTHING, SOURCE_SHIFT, Kind, Tally, run_starts
from pipeline.store.totals import Packed, add_packed, drop_packed, load_packed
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


def add(store: Connection, ledger: Ledger, kind: Kind, tally: Tally) -> None:
    until, done = ledger.rolling or (0, 0)
    for level, (period, slot) in enumerate(LEVELS):
        if level:
            tally = tally.where(
                ceiling(tally.times + 1, period) <= np.where(tally.cameras <= done, until, ledger.rolled)
            )
        tally = replace(tally, times=floor(tally.times, slot)).summed()
        _merge(store, kind, level, tally if level else tally.where(tally.times >= ledger.settled))


def _merge(store: Connection, kind: Kind, level: int, tally: Tally) -> None:
    period = LEVELS[level].period
    starts = floor(tally.times, period)
    periods = np.unique(starts)
    for run in np.split(periods, np.flatnonzero(np.diff(periods) > period) + 1) if tally else []:
        part = tally.where((starts >= run[0]) & (starts <= run[-1]))
        place = (kind, level, np.unique(part.cameras).tolist(), int(run[0]), int(run[-1]) + 1)
        if stored := unpacked(level, load_packed(store, *place)):
            drop_packed(store, *place)
            part = Tally.joined([stored, part]).summed()
        add_packed(store, kind, level, _packed(level, part))


def roll_up(store: Connection, ledger: Ledger, minute: int) -> None:
    """Give every period that ends by then its rows, for a few cameras. `ledger.rolling` is set while more wait."""
    if not ledger.rolling and floor(minute, HOUR) <= ledger.rolled:
        return
    until, done = ledger.rolling or (floor(minute, HOUR), 0)
    waiting = sorted(camera for camera in ledger.named(Sort.CAMERA).values() if camera > done)
    for level in range(1, len(LEVELS)):
        fill_level(store, ledger, level, waiting[:CAMERAS_AT_ONCE], ledger.rolled, until)
    if len(waiting) > CAMERAS_AT_ONCE:
        ledger.rolling = (until, waiting[CAMERAS_AT_ONCE - 1])
    else:
        ledger.rolled, ledger.rolling = until, None


def fill_level(store: Connection, ledger: Ledger, level: int, cameras: list[int], after: int, by: int) -> None:
    """From the level below, for the periods that end after the one minute and by the other."""
    period, slot = LEVELS[level]
    for start, kind in product(_starts_in_eras(ledger, floor(after, period), floor(by, period), period), Kind):
        finer = unpacked(level - 1, load_packed(store, kind, level - 1, cameras, start, start + period))
        add_packed(store, kind, level, _packed(level, replace(finer, times=floor(finer.times, slot)).summed()))


def drop_minutes(store: Connection, ledger: Ledger, minute: int) -> None:
    """Before that, only quarters of an hour and longer periods are kept."""
    if (minute := min(floor(minute, HOUR), ledger.rolled)) > ledger.settled:
        for kind in Kind:
            drop_packed(store, kind, 0, list(ledger.named(Sort.CAMERA).values()), 0, minute)
        ledger.settled = minute


def _starts_in_eras(ledger: Ledger, first: int, until: int, period: int) -> list[int]:
    """Those of the periods between those minutes in which anything was seen."""
    starts = {
        start
        for from_s, until_s in ledger.eras
        for start in range(max(first, floor(int(from_s // 60), period)), min(until, int(until_s // 60) + 1), period)
    }
    return sorted(starts)


def _packed(level: int, tally: Tally) -> Iterator[Packed]:
    period, slot = LEVELS[level]
    starts, entries = floor(tally.times, period), np.empty(len(tally), ENTRY)
    entries["slot"], entries["key"], entries["count"] = tally.times % period // slot, tally.keys, tally.counts
    for first, until in pairwise([*run_starts(tally.cameras, starts).tolist(), len(tally)]):
        yield Packed(int(tally.cameras[first]), int(starts[first]), zlib.compress(entries[first:until].tobytes(), 1))


def unpacked(level: int, rows: Sequence[tuple[int, int, bytes]], source: int | None = None) -> Tally:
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
    return Tally(np.repeat(cameras, lengths), times, entries["key"].astype(np.intp), entries["count"].astype(np.intp))


def floor(minutes: Minutes, step: int) -> Minutes:
    return minutes // step * step


def ceiling(minutes: Minutes, step: int) -> Minutes:
    return -(-minutes // step) * step
