"""This migration adds cases, reports, decisions, tokens and the nightly schedule."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_TIME = sa.BigInteger()
_TEXT = sa.Text()
_JSON = sa.JSON()


def upgrade() -> None:
    op.add_column("scans", sa.Column("basis", _JSON))
    op.add_column(
        "flags", sa.Column("settled", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    _create("nights", {"day": _TEXT, "scan": _ID}, key=["day"], optional="scan")
    _create("watched_files", {"path": _TEXT, "version": _TEXT}, key=["path"])
    _create(
        "tokens",
        {"id": _ID, "name": _TEXT, "role": _TEXT, "digest": _TEXT}
        | {"created_at": _TIME, "revoked_at": _TIME},
        optional="revoked_at",
        unique="digest",
    )
    _create("staff_accounts", {"name": _TEXT, "account": _TEXT}, key=["name", "account"])
    _create_cases()
    _create_verdicts()


def _create_cases() -> None:
    _create(
        "cases",
        {"id": _ID, "status": _TEXT, "opened_at": _TIME, "merged_into": _ID}
        | {"claimed_by": _TEXT, "claimed_until": _TIME, "scan": _ID, "kinds": _TEXT}
        | {"accounts": _JSON, "beneficiary": _TEXT}
        | {"score": sa.Double(), "harm": sa.Double(), "beneficiary_rating": sa.Double()}
        | {"summary": _JSON, "grounds": _JSON, "flags": _JSON},
        optional="merged_into claimed_by claimed_until scan beneficiary",
    )
    op.create_index("ix_cases_status", "cases", ["status", "score"])
    _create(
        "case_accounts",
        {"case_id": _ID, "account": _TEXT},
        key=["case_id", "account"],
        indexed="account",
    )
    _create(
        "reports",
        {"id": _ID, "fingerprint": _TEXT, "at": _TIME, "reporter": _TEXT, "accounts": _JSON}
        | {"reason": _TEXT, "table_id": _TEXT, "move": sa.BigInteger(), "text": _TEXT}
        | {"status": _TEXT, "case_id": _ID, "message": _JSON, "reading": _JSON},
        optional="table_id move text case_id reading",
        unique="fingerprint",
        indexed="reporter status case_id",
    )
    _create(
        "report_accounts",
        {"report_id": _ID, "account": _TEXT},
        key=["report_id", "account"],
        indexed="account",
    )


def _create_verdicts() -> None:
    _create(
        "decisions",
        {"id": _ID, "case_id": _ID, "at": _TIME, "actor": _TEXT, "reason": _TEXT}
        | {"terms": _JSON, "flags": _JSON},
        indexed="case_id",
    )
    _create(
        "appeals",
        {"id": _ID, "at": _TIME, "case_id": _ID, "decision_id": _ID}
        | {"account": _TEXT, "text": _TEXT, "status": _TEXT},
        indexed="case_id",
    )
    _create(
        "sanctions",
        {"decision_id": _ID, "account": _TEXT, "kind": _TEXT, "until": _TIME},
        key=["decision_id", "account"],
        optional="until",
        indexed="account",
    )
    _create(
        "reversals",
        {"decision_id": _ID, "at": _TIME, "actor": _TEXT, "reason": _TEXT},
        key=["decision_id"],
    )
    _create(
        "different_people", {"id": _ID, "one": _TEXT, "other": _TEXT, "different": sa.Boolean()}
    )
    _create(
        "actions",
        {"id": _ID, "at": _TIME, "type": _TEXT, "account": _TEXT, "case_id": _ID}
        | {"message": _JSON, "details": _JSON},
    )
    _create(
        "audit",
        {"id": _ID, "at": _TIME, "actor": _TEXT, "action": _TEXT, "case_id": _ID}
        | {"reason": _TEXT, "details": _JSON},
        optional="actor case_id reason",
        indexed="case_id",
    )


def _create(
    table: str,
    columns: dict[str, Any],
    *,
    key: list[str] | None = None,
    optional: str = "",
    unique: str = "",
    indexed: str = "",
) -> None:
    """The key is ``id`` unless given. The other options name columns, separated by spaces."""
    targets = {"case_id": "cases.id", "report_id": "reports.id", "decision_id": "decisions.id"}
    op.create_table(
        table,
        *(
            sa.Column(name, kind, nullable=name in optional.split())
            for name, kind in columns.items()
        ),
        sa.PrimaryKeyConstraint(*key or ["id"], name=f"pk_{table}"),
        *(sa.UniqueConstraint(name, name=f"uq_{table}_{name}") for name in unique.split()),
        *(
            sa.ForeignKeyConstraint([name], [target], name=f"fk_{table}_{name}")
            for name, target in targets.items()
            if name in columns
        ),
    )
    for name in indexed.split():
        op.create_index(f"ix_{table}_{name}", table, [name])
