"""This module builds the queries that tell which labels are in force."""

from datetime import datetime

from sqlalchemy import ColumnElement, Select, select

from fairplay.store.case_schema import label_accounts, labels


def in_force(now: datetime | ColumnElement[datetime]) -> ColumnElement[bool]:
    """Return the condition that a label is neither lifted nor expired."""
    unexpired = labels.c.until.is_(None) | (labels.c.until > now)
    return labels.c.lifted_at.is_(None) & unexpired


def labelled(label: str, now: datetime) -> Select[str]:
    """Return a query for the accounts that have this label in force."""
    accounts = select(label_accounts.c.account).join(labels)
    return accounts.where(labels.c.label == label, in_force(now))
