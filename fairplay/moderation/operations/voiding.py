"""This module voids the tables that the site has cancelled, reinstates them, and lists them.

Ratings, annulments and cases change in the same transaction. The next scan works out the flags.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select

from fairplay.moderation.access import audit
from fairplay.moderation.access.conflicts import require_uninvolved
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.cases.reports import judge_waiting_reports
from fairplay.moderation.cases.voided import note_in_cases, reopen_reports
from fairplay.moderation.decisions.refunds import refunded_among
from fairplay.moderation.decisions.voided import prepare_void, updating_ratings
from fairplay.moderation.pages import FIRST_PAGE, Page, PageRequest, read_page
from fairplay.moderation.refusals import NotFoundError
from fairplay.moderation.texts import as_ids, as_reason
from fairplay.store.database import in_groups, reading, writing
from fairplay.store.schema import seats, tables, voids
from fairplay.store.voids import (
    STANDING_VOIDS,
    Void,
    ever_voided_among,
    set_void,
    void_among,
    void_of,
)
from fairplay.store.workspace import Workspace


@dataclass(frozen=True, slots=True)
class VoidReceipt:
    """`changed` lists the tables whose state changed, and `unchanged` those that had it already.

    `not_stored` lists the ids, from either list, under which no table has arrived yet.
    `refunded` lists those for which a decision has already refunded chips.
    """

    changed: list[str]
    unchanged: list[str]
    not_stored: list[str]
    refunded: list[str]


def void_tables(
    workspace: Workspace, table_ids: Sequence[str], reason: str, *, by: Actor, now: datetime
) -> VoidReceipt:
    """Take tables out of ratings and evidence. A table that is void keeps its first reason."""
    return _change(workspace, as_ids(table_ids), True, reason, by, now)


def reinstate_tables(
    workspace: Workspace, table_ids: Sequence[str], reason: str, *, by: Actor, now: datetime
) -> VoidReceipt:
    """Let void tables count again. If any id was never voided, the whole request is refused."""
    receipt = _change(workspace, as_ids(table_ids), False, reason, by, now)
    judge_waiting_reports(workspace, now)
    return receipt


def list_voids(workspace: Workspace, paging: PageRequest = FIRST_PAGE, *, by: Actor) -> Page[Void]:
    """List the tables that are void, in the order in which they were voided."""
    by.require(Permission.READ_PLAY)
    with reading(workspace.db) as tx:
        return read_page(tx, STANDING_VOIDS, voids.c.id, paging, void_of)


def _change(
    workspace: Workspace, table_ids: list[str], void: bool, reason: str, by: Actor, now: datetime
) -> VoidReceipt:
    by.require(Permission.SEND)
    reason = as_reason(reason)
    action = "tables_voided" if void else "tables_reinstated"
    prepared = prepare_void(workspace, table_ids) if void else None
    with writing(workspace.db) as tx:
        if not void:
            _require_voided_before(tx, table_ids)
        void_now, accounts_at = void_among(tx, table_ids), _read_accounts(tx, table_ids)
        refunded = refunded_among(tx, table_ids)
        changed = [each for each in table_ids if (each in void_now) != void]
        if changed:
            accounts = {account for each in changed for account in accounts_at.get(each, ())}
            require_uninvolved(tx, by, accounts)
            with updating_ratings(tx, workspace, changed, now, prepared):
                set_void(tx, changed, void, by.name, reason, now)
            audit.log(tx, action, None, by, now, reason, table_ids=changed)
            note_in_cases(tx, action, changed, accounts, now)
            if not void:
                reopen_reports(tx, changed)
    return VoidReceipt(
        changed,
        [each for each in table_ids if (each in void_now) == void],
        [each for each in table_ids if each not in accounts_at],
        [each for each in table_ids if each in refunded],
    )


def _require_voided_before(tx: Connection, table_ids: Collection[str]) -> None:
    if unknown := set(table_ids) - ever_voided_among(tx, table_ids):
        raise NotFoundError("never_voided", table=min(unknown))


def _read_accounts(tx: Connection, table_ids: Collection[str]) -> dict[str, list[str]]:
    """Return the accounts at each of the tables that is stored."""
    query = select(tables.c.table_id, seats.c.account).join(seats)
    accounts_at: dict[str, list[str]] = {}
    for group in in_groups(table_ids):
        for table_id, account in tx.execute(query.where(tables.c.table_id.in_(group))):
            accounts_at.setdefault(table_id, []).append(account)
    return accounts_at
