"""A store, in a run's folder or in PostgreSQL. Only this file and rows.py know how the two differ.

Either takes one writer at a time, so positions in the log become visible in their order.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DataError, DBAPIError, IntegrityError

from pipeline.site.addresses import address
from pipeline.site.paths import SITE_SUFFIXES
from pipeline.store.layout import STORE_FILE
from pipeline.store.versions import bring_up_to_date, is_blank, is_current
from workers.errors import InputError

WAIT_FOR_WRITER_S = 30
OTHERS_TURN_S = 0.15
"""A pause between transactions that lets another writer in. One that waits for SQLite looks every tenth of a second."""
PRAGMAS = (
    "PRAGMA page_size=16384; PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA cache_size=-131072; "
    "PRAGMA journal_size_limit=0; PRAGMA secure_delete=ON"
)
TAKE_TURN = (
    "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; "
    f"SET LOCAL lock_timeout = '{WAIT_FOR_WRITER_S}s'; SET LOCAL idle_in_transaction_session_timeout = '20s'; "
    "SELECT pg_advisory_xact_lock(hashtext('crosscam'))"
)
"""At a stricter level, which a server may have as its default, a writer would not see the one that it waited for.
The server ends the turn of a writer that has hung."""
POSTGRES_OPTIONS = {"client_encoding": "UTF8", "connect_timeout": 5, "tcp_user_timeout": 15_000, "keepalives_idle": 10}
POSTGRES_ENCODINGS = ("UTF8", "SQL_ASCII")
"""Those that can hold any name."""


class StoreError(InputError):
    """The store is out of reach, full, busy or damaged. What was not committed is not in it."""


@dataclass(frozen=True, slots=True)
class Store:
    """Any thread may use it."""

    engine: Engine
    name: str
    """Safe to show."""
    folder: Path | None

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Sees the store as it was at one moment, even while it is being written."""
        with self._connected(writes=False) as connection:
            yield connection

    @contextmanager
    def editing(self) -> Iterator[Connection]:
        """One transaction, which commits at the end. Other writers wait for it, so keep it short."""
        with self.writing() as connection:
            yield connection
            connection.commit()

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Whatever the caller doesn't commit is rolled back. Other writers get their turn between its transactions."""
        with self._connected(writes=True) as connection:
            yield connection

    def ping(self) -> None:
        """Raises StoreError if it is out of reach."""
        with self.reading() as connection:
            connection.exec_driver_sql("SELECT 1")

    def overwrite_erased(self) -> None:
        """SQLite's files hold the old pages until a checkpoint. PostgreSQL's autovacuum sees to its own."""
        if self.folder:
            # With no patience, it gives way to a reader instead of holding up the writers.
            with (
                suppress(sqlite3.OperationalError),
                closing(sqlite3.connect(self.folder / STORE_FILE, timeout=0)) as raw,
            ):
                raw.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _connected(self, *, writes: bool) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection.execution_options(writes=writes)
        except (DataError, IntegrityError):
            raise
        except (DBAPIError, self.engine.dialect.loaded_dbapi.Error) as error:
            # COPY goes straight to the driver, so its errors come unwrapped.
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            remedy = "Check the file and its disk." if self.folder else "Check the server and the address."
            raise StoreError(f"The store at {self.name} can't be used: {cause}. {remedy}") from None


def open_store(run: str | Path, *, create: bool = False) -> Store:
    """`run` is a run's folder, a postgresql:// URL, or a site file whose `store` is one."""
    if "://" in str(run):
        store = reach_postgres(str(run))
    elif Path(run).is_file() and Path(run).suffix.lower() in SITE_SUFFIXES:
        store = reach_postgres(_store_of_site(Path(run)))
    else:
        store = _in_folder(Path(run), create=create)
    with store.reading() as connection:
        if is_current(connection):
            return store
        if is_blank(connection) and not create:
            raise InputError(f"{store.name} holds no run yet. Start `crosscam run` or `crosscam matcher` on it first.")
    with store.editing() as connection:
        if not store.folder:
            check_encoding(connection, store.name)
        bring_up_to_date(connection, store.name)
    return store


def _store_of_site(path: Path) -> str:
    from pipeline.site.file import read_site

    if not (url := read_site(path).store):
        raise InputError(f"{path} names no `store`. Give the folder that --out named.")
    return url


def _in_folder(folder: Path, *, create: bool) -> Store:
    if not (folder / STORE_FILE).is_file():
        if not create:
            raise InputError(f"{folder} is not a run. Give the folder that --out named.")
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file. Give --out a new folder.")
        folder.mkdir(parents=True, exist_ok=True)
        if any(not path.name.startswith((".", STORE_FILE)) for path in folder.iterdir()):
            raise InputError(f"{folder} holds other files and is not a run. Give --out a new or empty folder.")
    engine = create_engine(
        URL.create("sqlite", database=str(folder / STORE_FILE)),
        connect_args={"isolation_level": None, "timeout": WAIT_FOR_WRITER_S},
    )
    event.listen(engine, "connect", lambda raw, _: raw.executescript(PRAGMAS))
    # Python's sqlite3 begins no transaction for reads or for creating tables, so we do.
    _begin_with(engine, reading="BEGIN", writing="BEGIN IMMEDIATE")
    return Store(engine, str(folder), folder)


def reach_postgres(text: str) -> Store:
    try:
        url = make_url(address(text))
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.drivername not in ("postgresql", "postgres"):
        raise InputError("A store's address must look like postgresql://USER:PASSWORD@HOST/DATABASE.")
    if not find_spec("psycopg"):
        raise InputError("PostgreSQL needs a driver. Install crosscam's `postgres` extra.")
    engine = create_engine(
        url.set(drivername="postgresql+psycopg"),
        connect_args=POSTGRES_OPTIONS,
        paramstyle="format",
        pool_pre_ping=True,
    )
    _begin_with(engine, reading="SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", writing=TAKE_TURN)
    return Store(engine, str(URL.create("postgresql", host=url.host, port=url.port, database=url.database)), None)


def check_encoding(store: Connection, name: str) -> None:
    """Of a PostgreSQL database."""
    if (encoding := store.exec_driver_sql("SHOW server_encoding").scalar()) not in POSTGRES_ENCODINGS:
        raise InputError(f"{name} has the encoding {encoding}. Create the database with ENCODING 'UTF8'.")


def _begin_with(engine: Engine, *, reading: str, writing: str) -> None:
    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        connection.exec_driver_sql(writing if connection.get_execution_options().get("writes") else reading)
