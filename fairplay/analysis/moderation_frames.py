"""This module reads cases, reports, appeals, labels, scans and the audit log as DataFrames."""

from typing import Any

import pandas as pd
from sqlalchemy import Connection, Select, select

from fairplay.core.messages.catalog import render
from fairplay.moderation.cases.decided import standing_decisions
from fairplay.pipeline.frames.columns import NESTED, NUMBER, TEXT, TIME, WHOLE, Types, frame_of
from fairplay.store.case_schema import appeals, audit, cases, labels, reports
from fairplay.store.schema import scans

_CASES = {
    "case_id": WHOLE,
    "status": TEXT,
    "kinds": NESTED,
    "accounts": NESTED,
    "beneficiary": TEXT,
    "score": NUMBER,
    "harm": NUMBER,
    "harm_chips": NUMBER,
    "opened_at": TIME,
    "decided_at": TIME,
    "action": TEXT,
    "moderator": TEXT,
    "merged_into": WHOLE,
    "summary": TEXT,
}
_REPORTS = {
    "report_id": WHOLE,
    "at": TIME,
    "reporter": TEXT,
    "accounts": NESTED,
    "reason": TEXT,
    "status": TEXT,
    "case_id": WHOLE,
    "table_id": TEXT,
    "move": WHOLE,
    "text": TEXT,
}
_APPEALS = {
    "appeal_id": WHOLE,
    "at": TIME,
    "case_id": WHOLE,
    "account": TEXT,
    "status": TEXT,
    "text": TEXT,
}
_LABELS = {
    "label_id": WHOLE,
    "label": TEXT,
    "accounts": NESTED,
    "reason": TEXT,
    "author": TEXT,
    "at": TIME,
    "until": TIME,
    "lifted_at": TIME,
}
_SCANS = {
    "scan_id": WHOLE,
    "status": TEXT,
    "started_at": TIME,
    "finished_at": TIME,
    "reason": TEXT,
    "tables": WHOLE,
    "accounts": WHOLE,
    "flags": WHOLE,
    "leads": WHOLE,
    "new_cases": WHOLE,
    "quarantined": WHOLE,
    "seconds": NUMBER,
}
_AUDIT = {
    "at": TIME,
    "actor": TEXT,
    "action": TEXT,
    "case_id": WHOLE,
    "reason": TEXT,
    "details": NESTED,
}


def read_cases(tx: Connection) -> pd.DataFrame:
    decided = {each.case_id: each for each in standing_decisions(tx)}
    listed = select(*(c for c in cases.c if c.name not in ("flags", "grounds")))
    rows = []
    for row in _rows(tx, listed.order_by(cases.c.id), "case_id"):
        made = decided.get(row["id"])
        outcome = (made.at, made.terms.action, made.actor) if made else (None, None, None)
        row |= dict(zip(("decided_at", "action", "moderator"), outcome, strict=True))
        rows.append(row | {"kinds": row["kinds"].split(), "summary": render(row["summary"])})
    return _frame(rows, _CASES)


def read_reports(tx: Connection) -> pd.DataFrame:
    return _frame(_rows(tx, select(reports).order_by(reports.c.id), "report_id"), _REPORTS)


def read_appeals(tx: Connection) -> pd.DataFrame:
    return _frame(_rows(tx, select(appeals).order_by(appeals.c.id), "appeal_id"), _APPEALS)


def read_labels(tx: Connection) -> pd.DataFrame:
    query = select(labels, labels.c.actor.label("author")).order_by(labels.c.id)
    return _frame(_rows(tx, query, "label_id"), _LABELS)


def read_scans(tx: Connection) -> pd.DataFrame:
    rows = []
    for row in _rows(tx, select(scans).order_by(scans.c.id), "scan_id"):
        report = row["report"] or {}
        flags = sum(report["queued"].values()) if "queued" in report else None
        rows.append(dict.fromkeys(_SCANS) | report | row | {"flags": flags})
    return _frame(rows, _SCANS)


def read_audit(tx: Connection) -> pd.DataFrame:
    return _frame(_rows(tx, select(audit).order_by(audit.c.id), "id"), _AUDIT)


def _rows(tx: Connection, query: Select[Any], id_name: str) -> list[dict[str, Any]]:
    return [{**row._asdict(), id_name: row.id} for row in tx.execute(query)]


def _frame(rows: list[dict[str, Any]], types: Types) -> pd.DataFrame:
    """Build a frame whose integer columns stay integers even where some values are missing."""
    return frame_of(rows, types).astype({name: "Int64" for name, k in types.items() if k is WHOLE})
