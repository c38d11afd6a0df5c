"""Labels: what moderators know of accounts, and scans must heed."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, insert, select, update

from fairplay.core.messages.catalog import message
from fairplay.detection.flags import Flag
from fairplay.moderation.access import audit
from fairplay.moderation.access.conflicts import own_accounts, require_impartial
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.pages import FIRST_PAGE, Page, PageRequest, read_page
from fairplay.moderation.refusals import InvalidError, NotFoundError
from fairplay.moderation.seating import require_accounts
from fairplay.moderation.texts import as_id, as_ids, as_reason
from fairplay.records.times import from_microseconds, to_microseconds
from fairplay.store.case_schema import label_accounts, labels
from fairplay.store.database import reading, writing
from fairplay.store.labels import in_force
from fairplay.store.workspace import Workspace

LabelName = Literal["trusted", "watched", "house"]


@dataclass(frozen=True, slots=True)
class Label:
    id: int
    label: LabelName
    accounts: list[str]
    reason: str
    author: str
    at: datetime
    until: datetime | None
    lifted_at: datetime | None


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
    """The same label again, while it holds, gets the first one back."""
    by.require(Permission.MODERATE)
    accounts, reason = sorted(as_ids(accounts)), as_reason(reason)
    if until is not None and until <= now:
        raise InvalidError("label_until")
    row = {"label": label, "reason": reason, "actor": by.name}
    end = until and to_microseconds(until)
    with writing(workspace.db) as tx:
        require_accounts(tx, accounts)
        require_impartial(tx, workspace, by, accounts)
        for held in tx.execute(
            select(labels).filter_by(**row, until=end).where(in_force(now))
        ).all():
            if held.accounts == accounts:
                return _label(held)
        new = insert(labels).values(**row, until=end, accounts=accounts, at=to_microseconds(now))
        made = _label(tx.execute(new.returning(labels)).one())
        tx.execute(insert(label_accounts), [{"label_id": made.id, "account": a} for a in accounts])
        audit.log(
            tx, "label", None, by, now, reason, label=label, accounts=accounts, until=made.until
        )
    return made


def lift_label(
    workspace: Workspace, label_id: int, reason: str, *, by: Actor, now: datetime
) -> Label:
    """Lifting it again changes nothing."""
    by.require(Permission.MODERATE)
    reason, this = as_reason(reason), labels.c.id == label_id
    with writing(workspace.db) as tx:
        if (row := tx.execute(select(labels).where(this)).first()) is None:
            raise NotFoundError("no_label", label=label_id)
        require_impartial(tx, workspace, by, row.accounts)
        if row.lifted_at is not None:
            return _label(row)
        tx.execute(update(labels).where(this).values(lifted_at=to_microseconds(now)))
        audit.log(tx, "label_lifted", None, by, now, reason, label=row.label, accounts=row.accounts)
    return replace(_label(row), lifted_at=now)


def list_labels(
    workspace: Workspace,
    paging: PageRequest = FIRST_PAGE,
    *,
    by: Actor,
    now: datetime,
    label: LabelName | None = None,
    account: str | None = None,
    ended: bool = False,
) -> Page[Label]:
    """Newest first: those that hold, and with ``ended`` the others too."""
    by.require(Permission.READ_CASES)
    query = select(labels).where(~_on(own_accounts(by)), *([] if ended else [in_force(now)]))
    if label is not None:
        query = query.where(labels.c.label == label)
    if account is not None:
        query = query.where(_on([as_id(account)]))
    with reading(workspace.db) as tx:
        return read_page(tx, query, labels.c.id, paging, _label, descending=True)


def labels_in_force(tx: Connection, now: datetime, *chosen: ColumnElement[bool]) -> list[Label]:
    query = select(labels).where(in_force(now), *chosen).order_by(labels.c.id)
    return list(map(_label, tx.execute(query)))


def labels_on(
    tx: Connection, accounts: Collection[str] | None, by: Actor, now: datetime
) -> list[Label]:
    """Those that hold, and that this reader may see. None is any account."""
    chosen = [] if accounts is None else [_on(accounts)]
    return labels_in_force(tx, now, *chosen, ~_on(own_accounts(by)))


def heeding_trust(flags: Iterable[Flag], held: Iterable[Label]) -> list[Flag]:
    """A flag wholly among the accounts of one `trusted` label becomes a lead."""
    trusted = [set(each.accounts) for each in held if each.label == "trusted"]
    heeded = [
        replace(flag, queued=False, innocent=[*flag.innocent, message("innocent.trusted")])
        if any(group.issuperset(flag.accounts) for group in trusted)
        else flag
        for flag in flags
    ]
    return sorted(heeded, key=lambda flag: (not flag.queued, -flag.score))


def _on(accounts: Any) -> ColumnElement[bool]:
    named = select(label_accounts.c.label_id).where(label_accounts.c.account.in_(accounts))
    return labels.c.id.in_(named)


def _label(row: Row[Any]) -> Label:
    until, lifted_at = (at and from_microseconds(at) for at in (row.until, row.lifted_at))
    at = from_microseconds(row.at)
    return Label(row.id, row.label, row.accounts, row.reason, row.actor, at, until, lifted_at)
