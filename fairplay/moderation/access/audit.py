"""This module keeps the audit log, which is also each case's history. Entries are only added."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, insert, select

from fairplay.moderation.access.conflicts import own_accounts, own_cases
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.pages import FIRST_PAGE, Page, PageRequest, read_page, row_as
from fairplay.moderation.texts import as_id
from fairplay.store.case_schema import audit
from fairplay.store.database import reading
from fairplay.store.workspace import Workspace

_DOUBLE_CLICK = timedelta(seconds=10)  # A repeat within this time is the same act.
_RECENT_ENTRIES = 100  # An actor's last entry is looked for among this many.


@dataclass(frozen=True, slots=True)
class Entry:
    """This is one entry of the audit log.

    ``actor`` is None for a change that Fairplay made to a case by itself. Only the case's history
    shows such entries.
    """

    id: int
    at: datetime
    actor: str | None
    action: str
    case_id: int | None
    reason: str | None
    details: dict[str, Any]


def log(
    tx: Connection,
    action: str,
    case_id: int | None,
    by: Actor | None,
    now: datetime,
    reason: str | None = None,
    **details: object,
) -> int:
    """Add an entry to the audit log, and return its id."""
    entry = {"at": now, "actor": by and by.name, "action": action}
    new = insert(audit).values(**entry, case_id=case_id, reason=reason, details=details)
    id: int = tx.execute(new.returning(audit.c.id)).scalar_one()
    return id


def was_just_done(
    tx: Connection,
    action: str,
    case_id: int | None,
    by: Actor,
    now: datetime,
    reason: str | None = None,
    *,
    within: timedelta = _DOUBLE_CLICK,
    **details: object,
) -> bool:
    """Tell whether `log` would repeat this actor's last entry within a short time."""
    recent = select(audit).order_by(audit.c.id.desc()).limit(_RECENT_ENTRIES)
    last = next(
        (row_as(Entry)(row) for row in tx.execute(recent).all() if row.actor == by.name), None
    )
    return (
        last is not None
        and (last.action, last.case_id, last.reason) == (action, case_id, reason)
        and details.items() <= last.details.items()
        and now - last.at < within
    )


def list_audit(
    workspace: Workspace,
    paging: PageRequest = FIRST_PAGE,
    *,
    by: Actor,
    case_id: int | None = None,
    actor: str | None = None,
    since: datetime | None = None,
    newest_first: bool = False,
) -> Page[Entry]:
    """Return a page of what people did, without the entries about the reader's own accounts."""
    by.require(Permission.MODERATE)
    query = select(audit).where(audit.c.actor.is_not(None))
    query = query.where(audit.c.case_id.is_(None) | audit.c.case_id.not_in(own_cases(by)))
    if since is not None:
        query = query.where(audit.c.at >= since)
    if case_id is not None:
        query = query.where(audit.c.case_id == case_id)
    if actor is not None:
        query = query.where(audit.c.actor == as_id(actor))
    with reading(workspace.db) as tx:
        page = read_page(tx, query, audit.c.id, paging, row_as(Entry), descending=newest_first)
        own = set(tx.scalars(own_accounts(by)))
    return Page([e for e in page.items if own.isdisjoint(e.details.get("accounts", ()))], page.next)


def history_of(tx: Connection, case_id: int, merged: Collection[int] = ()) -> list[Entry]:
    """Return a case's entries, with the comments on the cases that were ``merged`` into it."""
    carried = audit.c.case_id.in_(merged) & (audit.c.action == "comment")
    query = select(audit).where((audit.c.case_id == case_id) | carried).order_by(audit.c.id)
    return list(map(row_as(Entry), tx.execute(query)))
