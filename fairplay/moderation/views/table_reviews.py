"""This module reviews one stored table: who gave chips to whom, and how the two are connected.

A review rests only on stored tables. It needs no scan, and says nothing about cases.
"""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Column, Connection, Select, func, select

from fairplay.core.api_fields import StaffMessage
from fairplay.core.messages.catalog import Message, message
from fairplay.moderation.access.conflicts import is_involved, require_uninvolved
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.refusals import NotFoundError
from fairplay.moderation.texts import as_id
from fairplay.records.record import TableRecord
from fairplay.replay.gifts import Gift, GiftKind, describe_gift, gifts_of
from fairplay.store.database import reading
from fairplay.store.schema import SAME_SEAT, origins, seats, tables
from fairplay.store.tables import read_table
from fairplay.store.voids import VOID_ROWS, void_among
from fairplay.store.workspace import Workspace

ReviewStatus = Literal["reviewed", "void", "no_moves"]


@dataclass(frozen=True, slots=True)
class ReviewFinding:
    """Chips that `giver` could see it was giving to `receiver`.

    The places are by account. `shared_address`, `shared_device` and the three counts of tables
    cover every stored table that is not void. They are context, and never make a finding.
    """

    giver: str
    receiver: str
    kinds: list[GiftKind]
    moves: list[int]
    chips: int
    places_with: dict[str, int]
    places_without: dict[str, int]
    changed_winner: bool
    summary: StaffMessage
    shared_address: bool
    shared_device: bool
    tables_together: int
    giver_tables: int
    receiver_tables: int


@dataclass(frozen=True, slots=True)
class TableReview:
    """The gifts at one table, the largest first. Only a table that is `reviewed` can have any.

    `unjudged_rounds` counts the rounds that were left out because their cards are not all known.
    """

    table_id: str
    status: ReviewStatus
    summary: StaffMessage
    unjudged_rounds: int
    findings: list[ReviewFinding]


def may_review(workspace: Workspace, record: TableRecord, *, by: Actor) -> bool:
    """Return whether the actor may read the table's review. Nobody reviews their own table."""
    with reading(workspace.db) as tx:
        return not is_involved(tx, by, [seat.account for seat in record.seats])


def review_table(workspace: Workspace, table_id: str, *, by: Actor) -> TableReview:
    """Judge a whole table. Staff who sat at it are refused, whatever the review would say."""
    by.require(Permission.READ_CASES)
    record = read_table(workspace.db, table_id)
    if record is None:
        raise NotFoundError("no_table", table=as_id(table_id))
    table_id = record.table_id
    stored = select(tables.c.batch, tables.c.rounds, tables.c.unjudged)
    with reading(workspace.db) as tx:
        require_uninvolved(tx, by, [seat.account for seat in record.seats])
        if void_among(tx, [table_id]):
            return TableReview(table_id, "void", message("review.void"), 0, [])
        batch, rounds, unjudged = tx.execute(stored.where(tables.c.table_id == table_id)).one()
        if batch is None or unjudged == rounds:
            return TableReview(table_id, "no_moves", message("review.no_moves"), unjudged, [])
        findings = [_finding(tx, record, gift) for gift in gifts_of(record)]
    return TableReview(table_id, "reviewed", _summary(findings, unjudged), unjudged, findings)


def _summary(findings: list[ReviewFinding], unjudged: int) -> Message:
    if not findings:
        found = message("review.nothing")
    elif any(finding.changed_winner for finding in findings):
        found = message("review.changed_winner")
    else:
        found = message("review.found")
    return message("review.partly", found=found, rounds=unjudged) if unjudged else found


def _finding(tx: Connection, record: TableRecord, gift: Gift) -> ReviewFinding:
    accounts = [seat.account for seat in record.seats]
    giver, receiver = accounts[gift.giver], accounts[gift.receiver]

    def is_shared(alias: Column[str]) -> bool:
        used = select(alias).join_from(seats, origins, SAME_SEAT).where(alias.is_not(None))
        used = used.where(seats.c.table_row.not_in(VOID_ROWS))
        by_giver, by_receiver = (used.where(seats.c.account == name) for name in (giver, receiver))
        return tx.execute(by_giver.intersect(by_receiver).limit(1)).first() is not None

    together = _tables_of(giver).where(seats.c.table_row.in_(_tables_of(receiver)))
    return ReviewFinding(
        giver=giver,
        receiver=receiver,
        kinds=gift.kinds,
        moves=gift.moves,
        chips=gift.chips,
        places_with=dict(zip(accounts, gift.places_with, strict=True)),
        places_without=dict(zip(accounts, gift.places_without, strict=True)),
        changed_winner=gift.changed_winner,
        summary=describe_gift(gift, accounts),
        shared_address=is_shared(origins.c.address_alias),
        shared_device=is_shared(origins.c.device_alias),
        tables_together=_count(tx, together),
        giver_tables=_count(tx, _tables_of(giver)),
        receiver_tables=_count(tx, _tables_of(receiver)),
    )


def _tables_of(account: str) -> Select[int]:
    """Return a query for the rows of the account's tables that are not void."""
    own = seats.c.account == account, seats.c.table_row.not_in(VOID_ROWS)
    return select(seats.c.table_row).where(*own).correlate(None)


def _count(tx: Connection, rows: Select[int]) -> int:
    return tx.execute(select(func.count()).select_from(rows.subquery())).scalar_one()
