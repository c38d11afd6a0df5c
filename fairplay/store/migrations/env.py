"""Alembic runs this script on the connection and transaction that `open_database` gives it."""

from alembic import context

from fairplay.store.schema import VERSION_TABLE

if __name__ != "fairplay.store.migrations.env":  # Alembic loads this file under another name.
    context.configure(context.config.attributes["connection"], version_table=VERSION_TABLE)
    context.run_migrations()
