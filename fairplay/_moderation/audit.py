"""The audit log, which is also each case's history. It is only ever added to."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, insert, select

from fairplay._moderation.access import Actor, Permission
from fairplay._moderation.desk import Desk
from fairplay._moderation.pages import FIRST_PAGE, Page, Window, dated, read_page
from fairplay._moderation.texts import as_id
from fairplay._records.times import to_microseconds
from fairplay._store.case_schema import audit
from fairplay._store.database import reading


@dataclass(frozen=True, slots=True)
class Entry:
    """``actor`` is None for what Fairplay did to a case by itself, which only its history shows."""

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
) -> None:
    entry = {"at": to_microseconds(now), "actor": by and by.name, "action": action}
    tx.execute(insert(audit).values(**entry, case_id=case_id, reason=reason, details=details))


def list_audit(
    desk: Desk,
    window: Window = FIRST_PAGE,
    *,
    by: Actor,
    case_id: int | None = None,
    actor: str | None = None,
    newest_first: bool = False,
) -> Page[Entry]:
    by.require(Permission.MODERATE)
    query = select(audit).where(audit.c.actor.is_not(None))
    if case_id is not None:
        query = query.where(audit.c.case_id == case_id)
    if actor is not None:
        query = query.where(audit.c.actor == as_id(actor))
    with reading(desk.db) as tx:
        return read_page(tx, query, audit.c.id, window, dated(Entry), descending=newest_first)


def history_of(tx: Connection, case_id: int) -> list[Entry]:
    query = select(audit).where(audit.c.case_id == case_id).order_by(audit.c.id)
    return list(map(dated(Entry), tx.execute(query)))
