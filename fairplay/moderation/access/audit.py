"""This module keeps the audit log, which is also each case's history. Entries are only added."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, func, insert, or_, select

from fairplay.moderation.access.conflicts import hidden_cases, own_accounts, plays
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.pages import FIRST_PAGE, Page, PageRequest, read_page, row_as
from fairplay.moderation.texts import as_id
from fairplay.store.case_schema import audit, case_accounts
from fairplay.store.database import reading
from fairplay.store.json_arrays import has_any
from fairplay.store.schema import seats, tables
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
    """Tell whether the actor's last entry in the audit log is the same as this one, and recent.

    The caller can then treat the request as a repeat, such as a double click.
    """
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
    account: str | None = None,
    since: datetime | None = None,
    newest_first: bool = False,
) -> Page[Entry]:
    """Return a page of what people did, without the entries about the reader's own accounts.

    ``account`` selects the entries that name that account, and the entries of its cases.
    """
    by.require(Permission.MODERATE)
    query = select(audit).where(audit.c.actor.is_not(None))
    if since is not None:
        query = query.where(audit.c.at >= since)
    if case_id is not None:
        query = query.where(audit.c.case_id == case_id)
    if actor is not None:
        query = query.where(audit.c.actor == as_id(actor))
    if account is not None:
        query = query.where(_is_about(as_id(account)))
    with reading(workspace.db) as tx:
        hidden = hidden_cases(tx, by)
        if plays(tx, by):
            query = query.where(~_is_hidden(own_accounts(by), hidden))
        page = read_page(tx, query, audit.c.id, paging, row_as(Entry), descending=newest_first)
    return Page([_without_cases(entry, hidden) for entry in page.items], page.next)


def _is_about(account: str) -> ColumnElement[bool]:
    its_cases = select(case_accounts.c.case_id).where(case_accounts.c.account == account)
    return or_(
        audit.c.case_id.in_(its_cases),
        audit.c.details["account"].as_string() == account,
        has_any(audit.c.details["accounts"], [account]),
    )


def _is_hidden(own: Select[str], hidden: Collection[int]) -> ColumnElement[bool]:
    """Return the condition that an entry would show that the ``own`` accounts are suspected."""
    own_tables = select(tables.c.table_id).join(seats).where(seats.c.account.in_(own))
    table_id = func.coalesce(audit.c.details["table_id"].as_string(), "")
    return (
        func.coalesce(audit.c.case_id, 0).in_(hidden)
        | has_any(audit.c.details["accounts"], own)
        | ((audit.c.action == "addresses_read") & table_id.in_(own_tables))
    )


def _without_cases(entry: Entry, hidden: Collection[int]) -> Entry:
    """Remove the hidden cases from an entry that lists cases, as a clock correction does."""
    if "cases" not in entry.details:
        return entry
    shown = [case_id for case_id in entry.details["cases"] if case_id not in hidden]
    return replace(entry, details=entry.details | {"cases": shown})


def history_of(tx: Connection, case_id: int, merged: Collection[int] = ()) -> list[Entry]:
    """Return a case's audit entries, and the comments on the ``merged`` cases that joined it."""
    carried = audit.c.case_id.in_(merged) & (audit.c.action == "comment")
    query = select(audit).where((audit.c.case_id == case_id) | carried).order_by(audit.c.id)
    return list(map(row_as(Entry), tx.execute(query)))
