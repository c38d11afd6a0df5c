"""This migration gives each seat an optional identity, and the alias of that identity."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    for column in ("identity", "identity_alias"):
        op.add_column("origins", sa.Column(column, sa.Text()))
        if op.get_bind().dialect.name == "postgresql":
            # PostgreSQL would copy sample values into its statistics, which erasure misses.
            op.execute(f'ALTER TABLE origins ALTER COLUMN "{column}" SET STATISTICS 0')
