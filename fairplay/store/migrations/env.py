"""Alembic runs this on the connection, and in the transaction, that `open_database` gives it."""

from alembic import context

from fairplay.store.schema import VERSION_TABLE

if __name__ != "fairplay.store.migrations.env":  # Alembic loads it under a name of its own.
    context.configure(context.config.attributes["connection"], version_table=VERSION_TABLE)
    context.run_migrations()
