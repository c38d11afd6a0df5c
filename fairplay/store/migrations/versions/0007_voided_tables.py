"""Add the record of voided tables."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "voids",
        sa.Column("id", _ID, autoincrement=False, nullable=False),
        sa.Column("table_id", sa.Text(), nullable=False),
        sa.Column("void", sa.Boolean(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("scan", _ID, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_voids"),
        sa.UniqueConstraint("table_id", name="uq_voids_table_id"),
    )
    op.create_index("ix_voids_scan", "voids", ["scan"])
