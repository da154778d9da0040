"""Named blocks of bytes, of any size."""

from typing import Literal

from sqlalchemy import Connection, select

from pipeline.store.schema import states

State = Literal["snapshot", "graph", "starting graph"]
PART_BYTES = 1 << 24
"""SQLite refuses a value of a gigabyte, and copies each one that it takes."""


def save_state(store: Connection, name: State, content: bytes | None) -> None:
    store.execute(states.delete().where(states.c.name == name))
    for part, first in enumerate(range(0, len(content or b""), PART_BYTES)):
        store.execute(
            states.insert().values(name=name, part=part, content=(content or b"")[first : first + PART_BYTES])
        )


def load_state(store: Connection, name: State) -> bytes | None:
    return b"".join(store.scalars(select(states.c.content).where(states.c.name == name).order_by("part"))) or None
