"""This module adds and lifts labels. Each change acts at once on the flags and the cases."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, insert, select, update

from fairplay.moderation.access import audit
from fairplay.moderation.access.conflicts import is_involved, require_impartial
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.cases.from_flags import update_cases_for_label
from fairplay.moderation.cases.labels import Label, LabelName, label_of
from fairplay.moderation.refusals import InvalidError, NotFoundError
from fairplay.moderation.seating import require_accounts
from fairplay.moderation.texts import as_ids, as_reason
from fairplay.store.case_schema import label_accounts, labels
from fairplay.store.database import writing
from fairplay.store.labels import in_force
from fairplay.store.scans import queue_scan
from fairplay.store.schema import scans
from fairplay.store.workspace import Workspace

_CHANGE_FLAGS = ("trusted", "house")  # Only these labels change flags and cases.


def add_label(
    workspace: Workspace,
    label: LabelName,
    accounts: Sequence[str],
    reason: str,
    until: datetime | None = None,
    *,
    by: Actor,
    now: datetime,
) -> Label:
    """Label accounts. If the same label is already in force, return that label."""
    by.require(Permission.MODERATE)
    accounts, reason = sorted(as_ids(accounts)), as_reason(reason)
    if until is not None and until <= now:
        raise InvalidError("label_until")
    if label == "separated" and len(set(accounts)) < 2:
        raise InvalidError("separated_alone")
    row = {"label": label, "reason": reason, "actor": by.name}
    with writing(workspace.db) as tx:
        require_accounts(tx, accounts)
        require_impartial(tx, workspace, by, accounts)
        for held in tx.execute(
            select(labels).filter_by(**row, until=until).where(in_force(now))
        ).all():
            if held.accounts == accounts:
                return label_of(held)
        new = insert(labels).values(**row, until=until, accounts=accounts, at=now)
        made = label_of(tx.execute(new.returning(labels)).one())
        tx.execute(insert(label_accounts), [{"label_id": made.id, "account": a} for a in accounts])
        audit.log(
            tx, "label", None, by, now, reason, label=label, accounts=accounts, until=made.until
        )
        if label in _CHANGE_FLAGS:
            update_cases_for_label(tx, accounts, now)
    return made


def lift_label(
    workspace: Workspace, label_id: int, reason: str, *, by: Actor, now: datetime
) -> Label:
    """End a label now. Lifting a label twice changes nothing."""
    by.require(Permission.MODERATE)
    reason, this = as_reason(reason), labels.c.id == label_id
    with writing(workspace.db) as tx:
        row = tx.execute(select(labels).where(this)).first()
        if row is None or is_involved(tx, by, row.accounts):
            raise NotFoundError("no_label", label=label_id)
        require_impartial(tx, workspace, by, row.accounts)
        if row.lifted_at is not None:
            return label_of(row)
        tx.execute(update(labels).where(this).values(lifted_at=now))
        audit.log(tx, "label_lifted", None, by, now, reason, label=row.label, accounts=row.accounts)
        if row.label in _CHANGE_FLAGS:
            update_cases_for_label(tx, row.accounts, now)
        if row.label == "house":
            _rescan_if_it_hid_play(tx, row, now)
    return replace(label_of(row), lifted_at=now)


def _rescan_if_it_hid_play(tx: Connection, house_label: Row[Any], now: datetime) -> None:
    """Queue a scan if any scan began while this `house` label was in force.

    That scan did not examine the losses to the label's accounts, so it has no flags to restore.
    """
    began_under_it = select(scans.c.id).where(
        scans.c.status.in_(("running", "done")), scans.c.started_at > house_label.at
    )
    if tx.scalar(began_under_it.limit(1)):
        queue_scan(tx, now)
