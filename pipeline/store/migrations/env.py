"""Alembic runs this file to migrate the store that `pipeline.store.versions` hands it."""

from alembic import context

from pipeline.store.versions import version_table

context.configure(connection=context.config.attributes["store"], version_table=version_table.name)
context.run_migrations()
