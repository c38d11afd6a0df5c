"""This migration adds case versions, dated rating lines, lifted sanctions, labels and visits."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_TIME, _TEXT = sa.BigInteger(), sa.Text()
_REFERS_TO = {"case_id": "cases.id", "decision_id": "decisions.id", "label_id": "labels.id"}


def upgrade() -> None:
    op.create_index("ix_tables_batch", "tables", ["batch"])
    op.add_column("users", sa.Column("seen_at", _TIME))
    op.add_column("users", sa.Column("new_since", _TIME))
    op.add_column("cases", sa.Column("version", sa.Integer(), nullable=False, server_default="1"))
    _create("case_versions", {"case_id": _ID, "version": sa.Integer()}, at=_TIME, state=sa.JSON())
    _create(
        "labels",
        {"id": _ID},
        at=_TIME,
        actor=_TEXT,
        label=_TEXT,
        accounts=sa.JSON(),
        reason=_TEXT,
        until=_TIME,
        lifted_at=_TIME,
    )
    _create("label_accounts", {"label_id": _ID, "account": _TEXT})
    op.create_index("ix_label_accounts_account", "label_accounts", ["account"])
    _create(
        "lifted_sanctions",
        {"decision_id": _ID, "account": _TEXT},
        at=_TIME,
        actor=_TEXT,
        reason=_TEXT,
    )
    _create(
        "rating_lines",
        {"id": _ID},
        at=_TIME,
        kind=_TEXT,
        game=_TEXT,
        account=_TEXT,
        delta=sa.Double(),
        case_id=_ID,
        decision_id=_ID,
    )


def _create(table: str, key: dict[str, Any], **others: Any) -> None:
    columns = key | others
    op.create_table(
        table,
        *(sa.Column(n, kind, nullable=n in ("until", "lifted_at")) for n, kind in columns.items()),
        sa.PrimaryKeyConstraint(*key, name=f"pk_{table}"),
        *(
            sa.ForeignKeyConstraint([name], [_REFERS_TO[name]], name=f"fk_{table}_{name}")
            for name in columns
            if name in _REFERS_TO
        ),
    )
