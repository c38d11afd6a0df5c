"""This migration adds the indexes and tables that keep the queue and searches fast."""

import hashlib
import re
import unicodedata
from itertools import pairwise

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"

_QUEUE_ORDER = ["score DESC", "harm DESC", "harm_chips DESC", "beneficiary_rating DESC", "id"]
_INDEXES = {
    "ix_cases_opened": ("cases", ["status", "opened_at"]),
    "ix_cases_merged_into": ("cases", ["merged_into"]),
    "ix_case_versions_news": ("case_versions", ["is_news", "at"]),
    "ix_reports_at": ("reports", ["at"]),
    "ix_decisions_at": ("decisions", ["at"]),
    "ix_different_people_pair": ("different_people", ["one", "other"]),
    "ix_audit_action": ("audit", ["action", "at"]),
    "ix_notices_table_id": ("notices", ["table_id", "scan"]),
}
_ACCENTS = re.compile("[\u0300-\u036f]")
_PLAIN_LETTERS = str.maketrans("øłđħ\N{LATIN SMALL LETTER DOTLESS I}", "oldhi")


def upgrade() -> None:
    _mark_news()
    _index_names()
    _index_table_ids()
    order = list(map(sa.text, _QUEUE_ORDER))
    op.drop_index("ix_cases_status", "cases")
    op.create_index("ix_cases_queue", "cases", ["status", *order])
    op.create_index("ix_cases_priority", "cases", order)
    for name, (table, columns) in _INDEXES.items():
        op.create_index(name, table, columns)


def _mark_news() -> None:
    """Mark each version of a case that changed more than the tables that its suspects played."""
    op.add_column(
        "case_versions",
        sa.Column("is_news", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    case, version = sa.column("case_id", sa.BigInteger()), sa.column("version", sa.Integer())
    state, is_news = sa.column("state", sa.JSON()), sa.column("is_news", sa.Boolean())
    versions, tx = sa.table("case_versions", case, version, state, is_news), op.get_bind()
    ignored = {"covered_tables": None}
    for old, new in pairwise(tx.execute(sa.select(versions).order_by(case, version)).all()):
        if old.case_id == new.case_id and old.state | ignored != new.state | ignored:
            this = case == new.case_id, version == new.version
            tx.execute(sa.update(versions).where(*this).values(is_news=True))


def _index_names() -> None:
    columns = "account", "name_digest", "name", "folded_account", "folded_name"
    table = op.create_table(
        "account_names",
        *(sa.Column(name, sa.Text(), nullable=False) for name in columns),
        sa.PrimaryKeyConstraint("account", "name_digest", name="pk_account_names"),
    )
    used = op.get_bind().execute(sa.text("SELECT DISTINCT account, COALESCE(name, '') FROM seats"))
    rows = [(a, _digest(name), name, _folded(a), _folded(name)) for a, name in used]
    op.bulk_insert(table, [dict(zip(columns, row, strict=True)) for row in rows])


def _index_table_ids() -> None:
    table = op.create_table(
        "folded_table_ids",
        sa.Column("table_id", sa.Text(), nullable=False),
        sa.Column("folded_digest", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("table_id", name="pk_folded_table_ids"),
    )
    rows = [
        {"table_id": each, "folded_digest": _digest(_folded(each))}
        for each in op.get_bind().scalars(sa.text("SELECT table_id FROM tables"))
        if _folded(each) != each
    ]
    op.bulk_insert(table, rows)
    op.create_index("ix_folded_table_ids_folded_digest", "folded_table_ids", ["folded_digest"])


def _folded(text: str) -> str:
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]
