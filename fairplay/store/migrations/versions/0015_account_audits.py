"""This migration indexes the aliases of origins, and adds each scan's record of what it tested."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    for column in "address_alias", "device_alias", "identity_alias":
        op.create_index(f"ix_origins_{column}", "origins", [column])
    op.create_table(
        "coverage",
        sa.Column("scan", _ID, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("account", sa.Text(), nullable=False),
        sa.Column("body", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("scan", "position", name="pk_coverage"),
        sa.ForeignKeyConstraint(["scan"], ["scans.id"], name="fk_coverage_scan"),
    )
    op.create_index("ix_coverage_account", "coverage", ["account"])
