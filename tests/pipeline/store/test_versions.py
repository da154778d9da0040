import shutil

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from pipeline.store import log, schema, versions
from tests.traffic import corridor
from workers.errors import InputError

NEXT = """
from alembic import op
import sqlalchemy as sa
revision, down_revision = "next", "{version}"
def upgrade():
    op.add_column("sightings", sa.Column("colour", sa.Text))
"""


def test_migrations_build_the_very_schema_that_the_code_uses(any_store):
    with any_store.editing() as store:
        schema.metadata.drop_all(store)
        versions.version_table.drop(store)
        versions.migrate(store, any_store.name)
        assert versions.is_current(store)
        context = MigrationContext.configure(store, opts={"version_table": versions.version_table.name})
        differences = compare_metadata(context, schema.metadata)
    assert [each for each in differences if "modify_comment" not in str(each)] == []


def test_older_store_is_migrated_whole_and_a_newer_one_is_refused(any_store, tmp_path, monkeypatch):
    with any_store.editing() as store:
        log.append(store, sightings := corridor(vehicles=2))
    later = shutil.copytree(versions.MIGRATIONS, tmp_path / "migrations")
    (later / "versions" / "next.py").write_text(NEXT.format(version=schema.VERSION))
    with monkeypatch.context() as patch, any_store.editing() as store:
        patch.setattr(versions, "MIGRATIONS", later)
        patch.setattr(schema, "VERSION", "next")
        versions.bring_up_to_date(store, any_store.name)
        assert versions.is_current(store)
        assert list(log.in_time_order(store)) == [sightings]
    with any_store.editing() as store, pytest.raises(InputError, match="later version"):
        versions.bring_up_to_date(store, any_store.name)
