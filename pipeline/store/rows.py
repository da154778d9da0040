"""Inserts many rows at the driver's own speed."""

from collections.abc import Sequence

from sqlalchemy import Connection, Table
from sqlalchemy.dialects.sqlite import insert


def insert_rows(store: Connection, table: Table, names: Sequence[str], rows: Sequence[tuple[object, ...]]) -> None:
    """`names` are in the table's order. A row whose key is taken is dropped."""
    if rows:
        statement = insert(table).on_conflict_do_nothing().compile(store, column_keys=list(names))
        store.exec_driver_sql(str(statement), list(rows))
