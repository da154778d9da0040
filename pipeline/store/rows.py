"""Writes and looks up many rows at the driver's own speed, which each database reaches in its own way."""

from collections.abc import Sequence

import msgspec
from sqlalchemy import JSON, ColumnElement, Connection, Table, any_, cast, func, literal, select
from sqlalchemy.dialects import postgresql, sqlite

Rows = Sequence[tuple[object, ...]]
MIN_ROWS_TO_COPY = 50
"""COPY takes more round trips than INSERT, and far less time for each row."""


def insert_rows(store: Connection, table: Table, names: Sequence[str], rows: Rows) -> None:
    """`names` are in the table's order. A row whose key is taken is dropped."""
    if not _is_sqlite(store) and len(rows) >= MIN_ROWS_TO_COPY and _copy_if_new(store, table, names, rows):
        return
    if rows:
        statement = _insert(store, table).inline().on_conflict_do_nothing().compile(store, column_keys=list(names))
        store.exec_driver_sql(str(statement), list(rows))


def put_row(store: Connection, table: Table, **values: object) -> None:
    """Inserts the row, or changes those columns of the one that has its key."""
    statement = _insert(store, table).values(**values)
    store.execute(statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=values))


def is_among(store: Connection, column: ColumnElement[str], texts: Sequence[str]) -> ColumnElement[bool]:
    """Like `in_`, for any number of texts. They go as one JSON array, where `in_` would bind each by itself."""
    array = literal(msgspec.json.encode(texts).decode())
    if _is_sqlite(store):
        return column.in_(select(func.json_each(array).table_valued("value")))
    return column == any_(func.array(select(func.json_array_elements_text(cast(array, JSON))).scalar_subquery()))


def _is_sqlite(store: Connection) -> bool:
    return store.dialect.name == "sqlite"


def _insert(store: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`, which both databases spell alike."""
    return sqlite.insert(table) if _is_sqlite(store) else postgresql.insert(table)


def _copy_if_new(store: Connection, table: Table, names: Sequence[str], rows: Rows) -> bool:
    """Stores all the rows or, if a key is taken, none. Returns whether it stored them."""
    from psycopg.errors import UniqueViolation

    columns, driver = ", ".join(f'"{name}"' for name in names), store.connection.driver_connection
    assert driver is not None
    try:
        with store.begin_nested(), driver.cursor().copy(f"COPY {table.name} ({columns}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
    except UniqueViolation:
        return False
    return True
