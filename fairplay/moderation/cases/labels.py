"""This module reads labels, which record what moderators know about accounts."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, bindparam, select

from fairplay.moderation.access.conflicts import own_accounts, read_own_accounts
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.pages import FIRST_PAGE, Page, PageRequest, read_page
from fairplay.moderation.texts import as_id
from fairplay.store.case_schema import label_accounts, labels
from fairplay.store.database import in_groups, reading
from fairplay.store.labels import in_force
from fairplay.store.workspace import Workspace

LabelName = Literal["trusted", "watched", "house", "separated"]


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
    """List the labels in force, newest first. ``ended`` adds the lifted and expired ones."""
    by.require(Permission.READ_CASES)
    query = select(labels).where(
        ~_names_any_of(own_accounts(by)), *([] if ended else [in_force(now)])
    )
    if label is not None:
        query = query.where(labels.c.label == label)
    if account is not None:
        query = query.where(_names_any_of([as_id(account)]))
    with reading(workspace.db) as tx:
        return read_page(tx, query, labels.c.id, paging, label_of, descending=True)


def labels_in_force(tx: Connection, now: datetime) -> list[Label]:
    query = select(labels).where(in_force(now)).order_by(labels.c.id)
    return list(map(label_of, tx.execute(query)))


def labels_on(
    tx: Connection, accounts: Collection[str] | None, by: Actor, now: datetime
) -> list[Label]:
    """Return the labels in force on these accounts that this reader may see.

    If ``accounts`` is None, return those on every account.
    """
    if accounts is None:
        found = labels_in_force(tx, now)
    else:
        groups = ({"accounts": group, "now": now} for group in in_groups(accounts))
        rows = {row.id: row for group in groups for row in tx.execute(_ON_ACCOUNTS, group).all()}
        found = [label_of(rows[each]) for each in sorted(rows)]
    own = read_own_accounts(tx, by) if found else set()
    return [label for label in found if own.isdisjoint(label.accounts)]


def _names_any_of(accounts: Any) -> ColumnElement[bool]:
    named = select(label_accounts.c.label_id).where(label_accounts.c.account.in_(accounts))
    return labels.c.id.in_(named)


# This statement is built once, because building it takes longer than running it.
_ON_ACCOUNTS = select(labels).where(
    in_force(bindparam("now")), _names_any_of(bindparam("accounts", expanding=True))
)


def label_of(row: Row[*tuple[Any, ...]]) -> Label:
    """Convert a whole row of `labels`."""
    id, at, author, label, accounts, reason, until, lifted_at = row
    return Label(id, label, accounts, reason, author, at, until, lifted_at)
