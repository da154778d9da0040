"""The store's format has versions. Alembic leads from each to the next, and is loaded only when it must."""

from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, String, Table, inspect, select

from pipeline.store import schema
from workers.errors import InputError

MIGRATIONS = Path(__file__).with_name("migrations")
version_table = Table("crosscam_version", MetaData(), Column("version_num", String(32), primary_key=True))


def is_blank(store: Connection) -> bool:
    return not inspect(store).has_table(version_table.name)


def is_current(store: Connection) -> bool:
    return not is_blank(store) and store.scalar(select(version_table)) == schema.VERSION


def bring_up_to_date(store: Connection, name: str) -> None:
    """In the caller's transaction, so a migration that fails leaves the store as it was."""
    if is_blank(store):
        if taken := set(inspect(store).get_table_names()) & schema.metadata.tables.keys():
            raise InputError(f"{name} has a table `{min(taken)}` that is not crosscam's. Give a new store.")
        schema.metadata.create_all(store)
        version_table.create(store)
        store.execute(version_table.insert().values(version_num=schema.VERSION))
    elif not is_current(store):
        migrate(store, name)


def migrate(store: Connection, name: str) -> None:
    from alembic import command, config, util

    settings = config.Config(attributes={"store": store})
    settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    try:
        command.upgrade(settings, "head")
    except util.CommandError:
        raise InputError(f"{name} was written by a later version of crosscam. Upgrade crosscam.") from None
