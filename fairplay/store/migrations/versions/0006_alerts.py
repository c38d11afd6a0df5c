"""This migration adds recent import counts, each night's failed sources, and the webhook."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "influxes",
        sa.Column("id", _ID, nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("stored", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_influxes"),
    )
    op.create_index("ix_influxes_at", "influxes", ["at"])
    op.add_column("quarantine", sa.Column("influx", _ID))
    op.create_index("ix_quarantine_influx", "quarantine", ["influx", "discarded"])
    op.create_table(
        "outbox",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("due_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_outbox"),
    )
    op.create_table(
        "webhook",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("scan", _ID, nullable=False),
        sa.Column("action", _ID, nullable=False),
        sa.Column("problems", sa.JSON(), nullable=False),
        sa.Column("problems_at", sa.BigInteger(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_webhook"),
    )
    op.add_column("nights", sa.Column("failed_sources", sa.Integer()))
    _count_failed_sources()


def _count_failed_sources() -> None:
    tx = op.get_bind()
    nights = sa.table("nights", sa.column("scan"), sa.column("failed_sources"))
    scans = sa.table("scans", sa.column("id"), sa.column("report", sa.JSON()))
    reports = sa.select(scans).join(nights, nights.c.scan == scans.c.id)
    for scan, report in tx.execute(reports).all():
        if imported := report and report.get("imported"):
            counted = nights.update().values(failed_sources=len(imported["failures"]))
            tx.execute(counted.where(nights.c.scan == scan))
