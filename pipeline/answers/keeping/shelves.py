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
from pipeline.answers.keeping.tally import NOTHING, Kind, Tally, run_starts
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
CAMERAS_AT_ONCE = 100
"""So many are rolled up at once, which bounds the memory."""


def add(store: Connection, ledger: Ledger, kind: Kind, tally: Tally) -> None:
    for level, (period, slot) in enumerate(LEVELS):
        if level:
            tally = tally.where(_ceiling(tally.times + 1, period) <= ledger.rolled)
        tally = replace(tally, times=_floor(tally.times, slot)).summed()
        _merge(store, kind, level, tally if level else tally.where(tally.times >= ledger.settled))


def _merge(store: Connection, kind: Kind, level: int, tally: Tally) -> None:
    period = LEVELS[level].period
    starts = _floor(tally.times, period)
    periods = np.unique(starts)
    for run in np.split(periods, np.flatnonzero(np.diff(periods) > period) + 1) if tally else []:
        part = tally.where((starts >= run[0]) & (starts <= run[-1]))
        place = (kind, level, np.unique(part.cameras).tolist(), int(run[0]), int(run[-1]) + 1)
        if stored := _unpacked(level, load_packed(store, *place)):
            drop_packed(store, *place)
            part = Tally.joined([stored, part]).summed()
        add_packed(store, kind, level, _packed(level, part))


def roll_up(store: Connection, ledger: Ledger, minute: int) -> None:
    """Give every period that ends by then its rows."""
    if _floor(minute, HOUR) <= ledger.rolled:
        return
    for level in range(1, len(LEVELS)):
        fill_level(store, ledger, level, ledger.rolled, minute)
    ledger.rolled = _floor(minute, HOUR)


def fill_level(store: Connection, ledger: Ledger, level: int, after: int, by: int) -> None:
    """From the level below, for the periods that end after the one minute and by the other."""
    cameras, (period, slot) = list(ledger.named(Sort.CAMERA).values()), LEVELS[level]
    for start in _starts_in_eras(ledger, _floor(after, period), _floor(by, period), period):
        for kind, first in product(Kind, range(0, len(cameras), CAMERAS_AT_ONCE)):
            rows = load_packed(store, kind, level - 1, cameras[first : first + CAMERAS_AT_ONCE], start, start + period)
            finer = _unpacked(level - 1, rows)
            add_packed(store, kind, level, _packed(level, replace(finer, times=_floor(finer.times, slot)).summed()))


def drop_minutes(store: Connection, ledger: Ledger, minute: int) -> None:
    """Before that, only quarters of an hour and longer periods are kept."""
    if (minute := min(_floor(minute, HOUR), ledger.rolled)) > ledger.settled:
        for kind in Kind:
            drop_packed(store, kind, 0, list(ledger.named(Sort.CAMERA).values()), 0, minute)
        ledger.settled = minute


def read(store: Connection, ledger: Ledger, kind: Kind, cameras: Sequence[int], edges: Indices) -> Tally:
    """The vehicles between those minutes, with the number of its interval for each time. It is not summed."""
    fitting = [level for level, (_, slot) in enumerate(LEVELS) if not (edges[1:-1] % slot).any()]
    parts = []
    for level, first, until in _cover(ledger, max(fitting), int(edges[0]), int(edges[-1])) if cameras else []:
        rows = load_packed(store, kind, level, cameras, _floor(first, LEVELS[level].period), until)
        part = _unpacked(level, rows)
        parts.append(part.where((part.times >= first) & (part.times < until)) if level < 2 else part)
    tally = Tally.joined(parts)
    return replace(tally, times=np.searchsorted(edges, tally.times, "right") - 1)


def _cover(ledger: Ledger, level: int, first: int, until: int) -> list[tuple[int, int, int]]:
    """Levels and their spans: the middle from this level, and the ends from finer ones."""
    if first >= until or not level:
        return [(0, first, until)] * (first < until)
    period, slot = LEVELS[level]
    inner = _ceiling(first, slot), min(_floor(until, slot), _floor(ledger.rolled, period))
    if inner[0] >= inner[1]:
        return _cover(ledger, level - 1, first, until)
    return [*_cover(ledger, level - 1, first, inner[0]), (level, *inner), *_cover(ledger, level - 1, inner[1], until)]


def _starts_in_eras(ledger: Ledger, first: int, until: int, period: int) -> list[int]:
    """Those of the periods between those minutes in which anything was seen."""
    starts = {
        start
        for from_s, until_s in ledger.eras
        for start in range(max(first, _floor(int(from_s // 60), period)), min(until, int(until_s // 60) + 1), period)
    }
    return sorted(starts)


def _packed(level: int, tally: Tally) -> Iterator[Packed]:
    period, slot = LEVELS[level]
    starts, entries = _floor(tally.times, period), np.empty(len(tally), ENTRY)
    entries["slot"], entries["key"], entries["count"] = tally.times % period // slot, tally.keys, tally.counts
    for first, until in pairwise([*run_starts(tally.cameras, starts).tolist(), len(tally)]):
        yield Packed(int(tally.cameras[first]), int(starts[first]), zlib.compress(entries[first:until].tobytes(), 1))


def _unpacked(level: int, rows: Sequence[tuple[int, int, bytes]]) -> Tally:
    if not rows:
        return NOTHING
    cameras, starts, contents = zip(*rows, strict=True)
    raw = list(map(zlib.decompress, contents))
    entries, lengths = np.frombuffer(b"".join(raw), ENTRY), np.fromiter(map(len, raw), np.intp) // ENTRY.itemsize
    times = np.repeat(starts, lengths) + entries["slot"].astype(np.intp) * LEVELS[level].slot
    return Tally(np.repeat(cameras, lengths), times, entries["key"].astype(np.intp), entries["count"].astype(np.intp))


def _floor(minutes: Minutes, step: int) -> Minutes:
    return minutes // step * step


def _ceiling(minutes: Minutes, step: int) -> Minutes:
    return -(-minutes // step) * step
