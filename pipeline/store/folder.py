"""Opens a run for one command: for one that makes it at a time, and never over another's sightings."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Connection

from pipeline.store.database import open_store
from pipeline.store.layout import LOCK_FILE
from pipeline.store.settings import get_setting, set_setting
from workers.errors import InputError


@contextmanager
def writing(folder: Path) -> Iterator[Connection]:
    """Whatever the caller doesn't commit is rolled back."""
    with closing(open_store(folder, create=True)) as store, holding(folder), store.writing() as connection:
        yield connection


@contextmanager
def reading(run: str | Path) -> Iterator[Connection]:
    """Sees the run as it was at one moment, even while it is being written."""
    with closing(open_store(run)) as store, store.reading() as connection:
        yield connection


@contextmanager
def holding(folder: Path) -> Iterator[None]:
    try:
        with FileLock(folder / LOCK_FILE, blocking=False):
            yield
    except Timeout:
        raise InputError(f"Another crosscam is working in {folder}. Wait for it, or give another folder.") from None


def claim(store: Connection, place: Path | str, origin: str) -> None:
    """`origin` says in words where the run's sightings come from. Sightings of two origins are never mixed."""
    stored = get_setting(store, "origin")
    if stored not in (None, origin):
        raise InputError(f"{place} holds a run of {stored}, and this one is of {origin}. Give --out a new folder.")
    set_setting(store, "origin", origin)
