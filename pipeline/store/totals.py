"""The rows that hold totals and coverage, and the notes that go with them. pipeline/totals gives them meaning."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple, TypeVar

import msgspec
from sqlalchemy import ColumnElement, Connection, bindparam, select

from pipeline.store.rows import insert_rows, put_row
from pipeline.store.schema import clocks, notes, stops, totals, watched

Note = Literal["catalogue", "recent hops", "markings", "site file's markings", "zones", "ignored when matched"]
Value = TypeVar("Value")
Span = tuple[float, float]
SAME_SPAN_S = 0.01
"""Heartbeats that are closer than this differ by rounding."""


class Packed(NamedTuple):
    camera: int
    minute: int
    content: bytes


def load_note(store: Connection, name: Note, kind: type[Value]) -> Value | None:
    content = store.scalar(select(notes.c.content).where(notes.c.name == name))
    return msgspec.msgpack.decode(content, type=kind) if content else None


def save_note(store: Connection, name: Note, value: object) -> None:
    put_row(store, notes, name=name, content=msgspec.msgpack.encode(value))


def load_packed(
    store: Connection, kind: int, level: int, cameras: Sequence[int], first: int, until: int
) -> Sequence[tuple[int, int, bytes]]:
    """The rows that begin in those minutes."""
    return store.exec_driver_sql(f"SELECT camera, minute, content {_rows(kind, level, cameras, first, until)}").all()


def drop_packed(store: Connection, kind: int, level: int, cameras: Sequence[int], first: int, until: int) -> None:
    store.exec_driver_sql(f"DELETE {_rows(kind, level, cameras, first, until)}")


def _rows(kind: int, level: int, cameras: Sequence[int], first: int, until: int) -> str:
    """Only integers go in. Binding hundreds of them would take as long as the query."""
    labels = ",".join(f"{camera:d}" for camera in cameras) or "NULL"
    return (
        f"FROM totals WHERE kind = {kind:d} AND level = {level:d} AND camera IN ({labels}) "
        f"AND minute >= {first:d} AND minute < {until:d}"
    )


def add_packed(store: Connection, kind: int, level: int, rows: Iterable[Packed]) -> None:
    insert_rows(store, totals, totals.c.keys(), [(kind, level, *row) for row in rows])


def joined_spans(spans: Iterable[Span], gap_s: float) -> list[Span]:
    """In order, with those that overlap or are at most that far apart made one."""
    joined: list[Span] = []
    for from_s, until_s in sorted(spans):
        if joined and from_s <= joined[-1][1] + gap_s:
            joined[-1] = (joined[-1][0], max(joined[-1][1], until_s))
        else:
            joined.append((from_s, until_s))
    return joined


def add_watched(store: Connection, spans: dict[int, list[Span]]) -> None:
    """Each camera's spans are kept joined, so a moment that is reported twice counts once."""
    if not spans:
        return
    reach_s = min(from_s for each in spans.values() for from_s, _ in each) - SAME_SPAN_S
    near = (_of_cameras(spans), watched.c.until_s >= reach_s)
    every = {camera: list(each) for camera, each in spans.items()}
    for camera, until_s, from_s in store.execute(select(watched).where(*near)):
        every[camera].append((from_s, until_s))
    store.execute(watched.delete().where(*near))
    rows = [
        (camera, until_s, from_s)
        for camera, each in every.items()
        for from_s, until_s in joined_spans(each, SAME_SPAN_S)
    ]
    insert_rows(store, watched, watched.c.keys(), rows)


def watched_spans(store: Connection, cameras: Collection[int], from_s: float, until_s: float) -> dict[int, list[Span]]:
    """Those that touch that time, in order."""
    query = select(watched).where(_of_cameras(cameras), watched.c.until_s > from_s, watched.c.from_s < until_s)
    found = defaultdict(list)
    for camera, last_s, first_s in store.execute(query.order_by(watched.c.camera, watched.c.until_s)):
        found[camera].append((first_s, last_s))
    return found


def _of_cameras(labels: Collection[int]) -> ColumnElement[bool]:
    """They are written into the statement, as SQLite binds 32,766 values at most."""
    return watched.c.camera.in_(bindparam("labels", list(labels), literal_execute=True))


def erase_totals(store: Connection) -> None:
    """Markings and zones stay."""
    for table in (totals, watched, stops, clocks):
        store.execute(table.delete())
    store.execute(notes.delete().where(notes.c.name.in_(["catalogue", "recent hops"])))
