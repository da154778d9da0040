"""Opens a run's folder: for one writer at a time, and never over anyone else's files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, create_engine, event, inspect
from sqlalchemy.exc import DatabaseError, IntegrityError

from pipeline.store import schema
from pipeline.store.layout import LOCK_FILE, STORE_FILE
from pipeline.store.settings import get_setting, set_setting
from workers.errors import InputError

PRAGMAS = "PRAGMA page_size=16384; PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA cache_size=-131072"


@contextmanager
def writing(folder: Path) -> Iterator[Connection]:
    """Whatever the caller doesn't commit is rolled back."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / STORE_FILE).exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise InputError(f"{folder} holds other files and is not a run. Give --out a new or empty folder.")
    try:
        with FileLock(folder / LOCK_FILE, blocking=False), _connect(folder) as store:
            if not inspect(store).get_table_names():
                schema.metadata.create_all(store)
                set_setting(store, "format", schema.FORMAT)
                store.commit()
            yield _checked(store, folder)
    except Timeout:
        raise InputError(
            f"Another crosscam is working in {folder}. Wait for it, or give --out another folder."
        ) from None


@contextmanager
def reading(folder: Path) -> Iterator[Connection]:
    """Sees the run as it was at one moment, even while it is being written."""
    if not (folder / STORE_FILE).is_file():
        raise InputError(f"{folder} is not a run. Give the folder that --out named.")
    with _connect(folder) as store:
        yield _checked(store, folder)


def claim(store: Connection, folder: Path, origin: str) -> None:
    """`origin` says in words where the run's sightings come from. Sightings of two origins are never mixed."""
    stored = get_setting(store, "origin")
    if stored not in (None, origin):
        raise InputError(f"{folder} holds a run of {stored}, and this one is of {origin}. Give --out a new folder.")
    set_setting(store, "origin", origin)


@contextmanager
def _connect(folder: Path) -> Iterator[Connection]:
    engine = create_engine(
        URL.create("sqlite", database=str(folder / STORE_FILE)), connect_args={"isolation_level": None}
    )
    event.listen(engine, "connect", lambda raw, _: raw.executescript(PRAGMAS))
    # Python's sqlite3 begins no transaction for reads or for creating tables, so we do.
    event.listen(engine, "begin", lambda store: store.exec_driver_sql("BEGIN"))
    try:
        with engine.connect() as store:
            yield store
    except IntegrityError:
        raise
    except DatabaseError as error:
        raise InputError(f"{folder / STORE_FILE} can't be used: {error.orig}. Check the file and its disk.") from None
    finally:
        engine.dispose()


def _checked(store: Connection, folder: Path) -> Connection:
    if (found := get_setting(store, "format")) != schema.FORMAT:
        raise InputError(
            f"{folder} has store format {found}, and this crosscam reads {schema.FORMAT}. Upgrade crosscam."
        )
    return store
