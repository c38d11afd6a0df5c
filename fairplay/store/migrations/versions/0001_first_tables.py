"""This migration adds tables played, their moves and origins, quarantine, and scan results."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "batches",
        sa.Column("id", _ID, nullable=False),
        sa.Column("contents", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_batches"),
    )
    op.create_table(
        "bookmarks",
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("rows_read", sa.BigInteger(), nullable=False),
        sa.Column("table_id", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("source", name="pk_bookmarks"),
    )
    op.create_table(
        "quarantine",
        sa.Column("id", _ID, nullable=False),
        sa.Column("file", sa.Text(), nullable=False),
        sa.Column("line", sa.BigInteger(), nullable=False),
        sa.Column("table_id", sa.Text()),
        sa.Column("move", sa.Integer()),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("ended_at", sa.BigInteger()),
        sa.Column("quarantined_at", sa.BigInteger(), nullable=False),
        sa.Column("fingerprint", sa.Text()),
        sa.Column("erased_mark", sa.Text()),
        sa.Column("text", sa.Text()),
        sa.PrimaryKeyConstraint("id", name="pk_quarantine"),
        sa.UniqueConstraint("fingerprint", name="uq_quarantine_fingerprint"),
    )
    op.create_index("ix_quarantine_erased_mark", "quarantine", ["erased_mark"])
    op.create_table(
        "scans",
        sa.Column("id", _ID, nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("started_at", sa.BigInteger(), nullable=False),
        sa.Column("finished_at", sa.BigInteger()),
        sa.Column("reason", sa.Text()),
        sa.Column("report", sa.JSON()),
        sa.PrimaryKeyConstraint("id", name="pk_scans"),
    )
    op.create_table(
        "flag_accounts",
        sa.Column("scan", _ID, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("account", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["scan"], ["scans.id"], name="fk_flag_accounts_scan"),
        sa.PrimaryKeyConstraint("scan", "position", "account", name="pk_flag_accounts"),
    )
    op.create_index("ix_flag_accounts_account", "flag_accounts", ["account"])
    op.create_table(
        "flags",
        sa.Column("scan", _ID, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("score", sa.Double(), nullable=False),
        sa.Column("queued", sa.Boolean(), nullable=False),
        sa.Column("accounts", sa.JSON(), nullable=False),
        sa.Column("body", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["scan"], ["scans.id"], name="fk_flags_scan"),
        sa.PrimaryKeyConstraint("scan", "position", name="pk_flags"),
    )
    op.create_table(
        "notices",
        sa.Column("scan", _ID, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("table_id", sa.Text(), nullable=False),
        sa.Column("accounts", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["scan"], ["scans.id"], name="fk_notices_scan"),
        sa.PrimaryKeyConstraint("scan", "position", name="pk_notices"),
    )
    op.create_table(
        "plays",
        sa.Column("id", _ID, autoincrement=False, nullable=False),
        sa.Column("batch", _ID),
        sa.Column("table_id", sa.Text(), nullable=False),
        sa.Column("seats", sa.Integer(), nullable=False),
        sa.Column("packed", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["batch"], ["batches.id"], name="fk_plays_batch"),
        sa.PrimaryKeyConstraint("id", name="pk_plays"),
    )
    op.create_index("ix_plays_batch", "plays", ["batch"])
    op.create_table(
        "ratings",
        sa.Column("scan", _ID, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("game", sa.Text(), nullable=False),
        sa.Column("account", sa.Text(), nullable=False),
        sa.Column("rating", sa.Double(), nullable=False),
        sa.Column("tables", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["scan"], ["scans.id"], name="fk_ratings_scan"),
        sa.PrimaryKeyConstraint("scan", "position", name="pk_ratings"),
    )
    op.create_index("ix_ratings_account", "ratings", ["account"])
    site = op.create_table(
        "site",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("alias_key", sa.LargeBinary(), nullable=False),
        sa.Column("published_scan", _ID),
        sa.ForeignKeyConstraint(["published_scan"], ["scans.id"], name="fk_site_published_scan"),
        sa.PrimaryKeyConstraint("id", name="pk_site"),
    )
    op.create_table(
        "tables",
        sa.Column("id", _ID, autoincrement=False, nullable=False),
        sa.Column("table_id", sa.Text(), nullable=False),
        sa.Column("game", sa.Text(), nullable=False),
        sa.Column("rated", sa.Boolean(), nullable=False),
        sa.Column("started_at", sa.BigInteger()),
        sa.Column("ended_at", sa.BigInteger(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("play", _ID),
        sa.Column("batch", _ID),
        sa.Column("ante", sa.Integer(), nullable=False),
        sa.Column("rounds", sa.Integer(), nullable=False),
        sa.Column("fallback_reason", sa.Text()),
        sa.Column("imported_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["batch"], ["batches.id"], name="fk_tables_batch"),
        sa.ForeignKeyConstraint(["play"], ["plays.id"], name="fk_tables_play"),
        sa.PrimaryKeyConstraint("id", name="pk_tables"),
        sa.UniqueConstraint("table_id", name="uq_tables_table_id"),
    )
    op.create_index("ix_tables_ended_at", "tables", ["ended_at"])
    op.create_table(
        "origins",
        sa.Column("table_row", _ID, nullable=False),
        sa.Column("seat", sa.Integer(), nullable=False),
        sa.Column("ip", sa.Text()),
        sa.Column("device", sa.Text()),
        sa.Column("address_alias", sa.Text()),
        sa.Column("device_alias", sa.Text()),
        sa.Column("erased_at", sa.BigInteger()),
        sa.ForeignKeyConstraint(
            ["table_row"], ["tables.id"], name="fk_origins_table_row", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("table_row", "seat", name="pk_origins"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "seats",
        sa.Column("table_row", _ID, nullable=False),
        sa.Column("seat", sa.Integer(), nullable=False),
        sa.Column("account", sa.Text(), nullable=False),
        sa.Column("name", sa.Text()),
        sa.Column("rank", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["table_row"], ["tables.id"], name="fk_seats_table_row", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("table_row", "seat", name="pk_seats"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_seats_account", "seats", ["account"])
    op.bulk_insert(site, [{"id": 1, "alias_key": secrets.token_bytes(32)}])
