"""Record clock jumps and alert destinations, and give stored scans all of today's fields."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

_REPORT_DEFAULTS: dict[str, Any] = {
    "quarantined": 0,
    "new_cases": 0,
    "seconds": 0.0,
    "imported": None,
    "discrepancies": [],
    "released": 0,
    "older_tables": 0,
    "rounds": 0,
    "unjudged_rounds": 0,
}
_IMPORT_DEFAULTS: dict[str, Any] = {"causes": [], "warnings": [], "released": 0}
_DEFAULT_RATING = {"start": 1500, "k": [[0, 60], [10, 40], [20, 20]], "weight_seats": 4}


def upgrade() -> None:
    op.add_column("site", sa.Column("clock_jumped_at", sa.BigInteger()))
    op.create_table(
        "alert_destinations",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("paused_until", sa.BigInteger(), nullable=False),
        sa.Column("gone", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_alert_destinations"),
    )
    op.drop_column("webhook", "failures")
    op.add_column(
        "outbox", sa.Column("destination", sa.Text(), nullable=False, server_default="webhook")
    )
    _convert_scans(op.get_bind())


def _convert_scans(tx: sa.Connection) -> None:
    scans = sa.table(
        "scans",
        sa.column("id"),
        sa.column("status"),
        sa.column("started_at"),
        sa.column("report", sa.JSON),
        sa.column("basis", sa.JSON),
    )
    for scan in tx.execute(sa.select(scans).where(scans.c.status == "done")).all():
        inputs = {"learned_row": 0, **(scan.basis or _inferred_inputs(tx, scan.started_at))}
        converted = {"report": _converted_report(scan.report or {}), "basis": inputs}
        tx.execute(sa.update(scans).where(scans.c.id == scan.id).values(converted))


def _converted_report(stored: dict[str, Any]) -> dict[str, Any]:
    report = _REPORT_DEFAULTS | stored
    report["threshold"] = report.pop("bar", None)
    failed = dict.fromkeys(report.pop("failed_detectors", []), "the error was not recorded")
    report["detector_errors"] = failed | report.get("detector_errors", {})
    if report["imported"]:
        report["imported"] = _IMPORT_DEFAULTS | report["imported"]
    return report


def _inferred_inputs(tx: sa.Connection, started_at: int) -> dict[str, Any]:
    """Return the inputs of a scan of schema 0001, which did not record them."""
    tables = sa.table("tables", sa.column("id"), sa.column("imported_at"))
    seen = sa.select(sa.func.max(tables.c.id)).where(tables.c.imported_at <= started_at)
    return {"files": "", "last_row": tx.scalar(seen) or 0, "rating": _DEFAULT_RATING}
