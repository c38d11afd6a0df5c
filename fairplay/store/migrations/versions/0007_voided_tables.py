"""Add voids, bookmarks with checksums, and the index of look-alike names."""

import hashlib
import re
import unicodedata

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _add_voids()
    _replace_bookmarks()
    _add_known_names()
    op.add_column("nights", sa.Column("changed_tables", sa.Integer()))


def _add_voids() -> None:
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


def _replace_bookmarks() -> None:
    """Drop the old positions, which hold no checksums. Each source is then read once in full."""
    op.drop_table("bookmarks")
    op.create_table(
        "bookmarks",
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("id_digest", sa.Text(), nullable=False),
        sa.Column("table_id", sa.Text(), nullable=False),
        sa.Column("seats_checksum", sa.BigInteger(), nullable=False),
        sa.Column("moves", sa.BigInteger(), nullable=False),
        sa.Column("moves_checksum", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("source", "id_digest", name="pk_bookmarks"),
        sqlite_with_rowid=False,
    )


def _add_known_names() -> None:
    known_names = op.create_table(
        "known_names",
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("kind", "name", name="pk_known_names"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_known_names_key", "known_names", ["key", "kind"])
    for kind, table in ("account", "seats"), ("game", "tables"):
        names = op.get_bind().scalars(sa.text(f"SELECT DISTINCT {kind} FROM {table}")).all()
        rows = [{"kind": kind, "name": name, "key": _key_of(name)} for name in names]
        op.bulk_insert(known_names, rows)


def _key_of(name: str) -> str:
    """Return the digest of a name's look-alike key, as this revision defines the key."""
    text = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    partners = re.split(r"[&+/,;·]| (?:and|und|et|y) ", text)
    key = " & ".join(sorted(partner.strip() for partner in partners))
    return hashlib.sha256(key.encode()).hexdigest()[:32]
