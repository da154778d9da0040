"""Inserts many rows at the driver's own speed."""

from collections.abc import Sequence

from sqlalchemy import Connection, Table
from sqlalchemy.dialects import postgresql, sqlite


def insert_into(store: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`, which both databases spell alike."""
    return sqlite.insert(table) if store.dialect.name == "sqlite" else postgresql.insert(table)


def insert_rows(store: Connection, table: Table, names: Sequence[str], rows: Sequence[tuple[object, ...]]) -> None:
    """`names` are in the table's order. A row whose key is taken is dropped."""
    if rows:
        statement = insert_into(store, table).inline().on_conflict_do_nothing().compile(store, column_keys=list(names))
        store.exec_driver_sql(str(statement), list(rows))


def put_row(store: Connection, table: Table, **values: object) -> None:
    """Inserts the row, or changes those columns of the one that has its key."""
    statement = insert_into(store, table).values(**values)
    store.execute(statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=values))
