"""This migration adds logged rounds, cash tables, discrepancies and discarded records."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    no = sa.false()
    op.add_column("tables", sa.Column("cash", sa.Boolean(), nullable=False, server_default=no))
    op.add_column("tables", sa.Column("variants", sa.Text()))
    op.add_column("tables", sa.Column("unjudged", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("seats", sa.Column("net", sa.BigInteger()))
    op.add_column(
        "quarantine", sa.Column("discarded", sa.Boolean(), nullable=False, server_default=no)
    )
    op.create_index("ix_quarantine_table_id", "quarantine", ["table_id"])
    op.add_column("cases", sa.Column("harm_chips", sa.Double(), nullable=False, server_default="0"))
    op.create_table(
        "discrepancies",
        sa.Column("table_row", _ID, nullable=False),
        sa.Column("round", sa.Integer(), nullable=False),
        sa.Column("move", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("chips", sa.BigInteger(), nullable=False),
        sa.Column("favoured", sa.Text(), nullable=False),
        sa.Column("paid", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["table_row"], ["tables.id"], name="fk_discrepancies_table_row", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("table_row", "round", "kind", name="pk_discrepancies"),
    )
