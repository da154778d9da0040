"""Named blocks of bytes, of any size."""

from typing import Literal

from sqlalchemy import Connection, select

from pipeline.store.schema import states

State = Literal["snapshot", "graph", "starting graph"]
PART_BYTES = 1 << 24
"""SQLite refuses a value of a gigabyte, and copies each one that it takes."""


def save_state(store: Connection, name: State, content: bytes | None, district: int = 0) -> None:
    store.execute(states.delete().filter_by(name=name, district=district))
    for part, first in enumerate(range(0, len(content or b""), PART_BYTES)):
        piece = (content or b"")[first : first + PART_BYTES]
        store.execute(states.insert().values(name=name, district=district, part=part, content=piece))


def load_state(store: Connection, name: State, district: int = 0) -> bytes | None:
    query = select(states.c.content).filter_by(name=name, district=district).order_by(states.c.part)
    return b"".join(store.scalars(query)) or None


def districts_with(store: Connection, name: State) -> list[int]:
    return list(store.scalars(select(states.c.district).filter_by(name=name).distinct().order_by(states.c.district)))
