"""This module decides what becomes of a player's report.

No number of reports opens a case. Only what the play itself shows can open one.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import chain
from typing import Literal, NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Connection, select

from fairplay.core.messages.catalog import Message, message
from fairplay.core.policy import LOSING_KINDS, SOLO_KINDS, FlagKind
from fairplay.detection.flags import Flag, MoveReport
from fairplay.moderation.cases.decided import (
    are_different,
    is_judged,
    read_different_people,
    standing_decisions,
)
from fairplay.moderation.cases.evidence import (
    CaseEvidence,
    CaseReason,
    add_reason,
    is_about,
    is_solo,
    open_case,
    open_case_about,
    read_evidence,
    solo_case_of,
)
from fairplay.moderation.cases.excluding_labels import read_excluding_labels
from fairplay.moderation.cases.merging import merge_duplicates
from fairplay.moderation.cases.reported_gifts import ReportedGift, read_reported_gifts
from fairplay.moderation.cases.versions import note_version
from fairplay.store.labels import labelled
from fairplay.store.schema import flag_accounts, flags, site
from fairplay.store.tables import read_table
from fairplay.store.voids import void_among
from fairplay.store.workspace import Workspace

ReportReason = Literal["same_ip", FlagKind, "other"]

_REASONS_THAT_NEED_AN_ACT = ("same_ip", "kingmaking")
# These are also a player's own moves, although they are not bets.
_OTHER_CHOICES = ("show", "pick", "rejoin")


class Complaint(NamedTuple):
    """What a report claims, without its free text."""

    reporter: str
    accounts: list[str]
    reason: ReportReason
    table_id: str | None
    move: int | None


class ReportedMove(NamedTuple):
    """What a report's table shows. ``maker`` is None if no player made the cited move."""

    awaited: bool = False  # Whether the report's table has not arrived yet.
    maker: str | None = None
    reading: MoveReport | None = None
    has_outsiders: bool = False
    gifts: Sequence[ReportedGift] = ()  # What the table's review found about the reported accounts.


class TriageResult(NamedTuple):
    status: str
    message: Message
    case_id: int | None = None
    reading: MoveReport | None = None


def look_up_move(workspace: Workspace, complaint: Complaint) -> ReportedMove:
    """Analyse the cited table and move. This replays a table, so call it outside the write lock."""
    if complaint.table_id is None:
        return ReportedMove()
    table = read_table(workspace.db, complaint.table_id)
    if table is None:
        return ReportedMove(awaited=True)
    gifts = read_reported_gifts(workspace, table, complaint.accounts, complaint.move)
    found = ReportedMove(has_outsiders=len(table.seats) > 2, gifts=gifts)
    if complaint.move is None:
        return found
    from fairplay.moderation.cases.cited_moves import read_reported_move

    if reading := read_reported_move(workspace, complaint.table_id, complaint.move):
        return found._replace(maker=reading.account, reading=reading)
    events = chain(*table.play.events) if table.play else ()
    event = str(dict(enumerate(events, 1)).get(complaint.move))
    makers = (
        seat.account
        for at, seat in enumerate(table.seats)
        if event.startswith(tuple(f"{at} {verb} " for verb in _OTHER_CHOICES))
    )
    return found._replace(maker=next(makers, None))


def triage(
    tx: Connection, complaint: Complaint, cited: ReportedMove, now: datetime
) -> TriageResult:
    """Judge a report, and open or extend its case if it has one."""
    if complaint.table_id and void_among(tx, [complaint.table_id]):
        return TriageResult("closed", message("report.closed_void"))
    if cited.awaited:
        return TriageResult("waiting", message("report.waiting"))
    reason = complaint.reason
    if reason in _REASONS_THAT_NEED_AN_ACT and not (
        cited.gifts or cited.maker in complaint.accounts
    ):
        return TriageResult("closed", message(f"report.closed_{reason}"), reading=cited.reading)
    found = _reasons_for_case(tx, complaint, cited, now)
    thrown = found[0] if found else None
    about_one_person = reason == "multi_account" and not thrown
    if about_one_person and are_different(
        complaint.accounts, read_different_people(tx, complaint.accounts)
    ):
        return TriageResult("noted", message("report.noted"), reading=cited.reading)
    if reason in SOLO_KINDS:
        case_id = _solo_case_for(tx, complaint, thrown, now)
    else:
        # A report belongs to one case, which is that of the largest gift.
        for gift in found[1:]:
            update_joined_case(tx, _case_for(tx, complaint.accounts, gift, now), now)
        case_id = _case_for(tx, complaint.accounts, thrown, now)
    status = "open" if case_id else "noted"
    return TriageResult(status, message(f"report.{status}"), case_id, cited.reading)


def update_joined_case(tx: Connection, case_id: int | None, now: datetime) -> None:
    """Update the case that a report or its reason has joined, if there is one."""
    if case_id is not None:
        merge_duplicates(tx, case_id, now)
        note_version(tx, case_id, now)


def _reasons_for_case(
    tx: Connection, complaint: Complaint, cited: ReportedMove, now: datetime
) -> Sequence[CaseReason]:
    """Return a reason for the thrown move, or for each gift, that no decision covers.

    A reason accuses only the player who gave the chips and the player who got them.
    """
    table_id, move = complaint.table_id or "", cited.reading
    kind = "kingmaking" if cited.has_outsiders else "boosting"
    if complaint.reason in ("kingmaking", "boosting"):
        kind = complaint.reason

    def reason(giver: str, receiver: str, note: Message, gift: ReportedGift | None) -> CaseReason:
        accused = None if receiver == complaint.reporter else receiver
        accounts = [accused, giver] if accused else [giver]
        harm = (gift.harm, gift.harm_chips) if gift else None
        return CaseReason(kind, accounts, [table_id], note, accused, harm)

    house = tx.scalars(labelled("house", now)).all()
    if move and move.thrown and move.paid and move.account in complaint.accounts:
        note = message("ground.thrown", table=table_id, move=complaint.move, note=move.note)
        gift = next(iter(cited.gifts), None)
        found = [] if move.paid in house else [reason(move.account, move.paid, note, gift)]
    else:
        found = [
            reason(gift.giver, gift.receiver, _gift_note(table_id, gift), gift)
            for gift in cited.gifts
            if gift.receiver not in house
        ]
    return [each for each in found if not _is_decided(tx, each)]


def _gift_note(table_id: str, gift: ReportedGift) -> Message:
    """Word a gift as a reason. A link leads to ``move``, and the viewer cites all the ``moves``."""
    moves = gift.moves
    return message("ground.gift", table=table_id, move=moves[-1], moves=moves, note=gift.note)


def _is_decided(tx: Connection, reason: CaseReason) -> bool:
    """Return whether a decision on the reason's accounts, or on its giver alone, covers it."""
    standing, giver = standing_decisions(tx, reason.accounts), reason.accounts[-1]
    solo = [each for each in standing if is_solo(each.terms.kinds, each.terms.suspects)]
    on_all = is_judged(reason.kind, reason.accounts, reason.tables, standing)
    return on_all or is_judged("sandbagging", [giver], reason.tables, solo)


def _case_for(
    tx: Connection, accounts: list[str], thrown: CaseReason | None, now: datetime
) -> int | None:
    """Find or open the case for a report. Return None if the report has no case."""
    suspects = thrown.accounts if thrown else accounts
    if len(suspects) == 1 and thrown and (case_id := _join_solo_case(tx, accounts, thrown, now)):
        return case_id
    if case_id := open_case_about(tx, suspects):
        if thrown:
            add_reason(tx, case_id, thrown, now)
        return case_id
    scan = tx.scalar(select(site.c.published_scan))
    leads = _leads_on(tx, scan, suspects, now)
    if not leads and (case_id := _join_solo_case(tx, accounts, thrown, now)):
        return case_id
    if thrown:
        return open_case(tx, CaseEvidence(leads, [thrown], scan if leads else None), now)
    return open_case(tx, CaseEvidence(leads, [], scan), now, lead_of_scan=scan) if leads else None


def _solo_case_for(
    tx: Connection, complaint: Complaint, thrown: CaseReason | None, now: datetime
) -> int | None:
    """Find or open the case for a report about solo play, which accuses no other account."""
    accounts = complaint.accounts
    if case_id := _join_solo_case(tx, accounts, thrown, now) or solo_case_of(tx, accounts):
        return case_id
    scan = tx.scalar(select(site.c.published_scan))
    leads = _leads_on(tx, scan, accounts, now, flags.c.kind == complaint.reason)
    return open_case(tx, CaseEvidence(leads, [], scan), now, lead_of_scan=scan) if leads else None


def _join_solo_case(
    tx: Connection, accounts: list[str], thrown: CaseReason | None, now: datetime
) -> int | None:
    """Return the id of the open case about the account's own play, or None if none fits.

    A move that gave chips away is added to a sandbagging case. A sandbagger loses to whoever is
    there, so that move accuses nobody else.
    """
    if thrown is None:
        return solo_case_of(tx, accounts)
    maker = [name for name in thrown.accounts if name != thrown.beneficiary]
    case_id = solo_case_of(tx, maker)
    if case_id and LOSING_KINDS.isdisjoint(read_evidence(tx, case_id).kinds):
        return None
    if case_id:
        own = replace(thrown, kind="sandbagging", accounts=maker, beneficiary=None)
        add_reason(tx, case_id, own, now)
    return case_id


def _leads_on(
    tx: Connection,
    scan: int | None,
    accounts: list[str],
    now: datetime,
    *chosen: ColumnElement[bool],
) -> list[Flag]:
    """Return the strongest flag about these accounts, and the other flags on the same people.

    A flag about solo play is returned only if its account was reported alone, and never together
    with another flag.
    """
    named = select(flag_accounts.c.position).where(
        flag_accounts.c.scan == scan, flag_accounts.c.account.in_(accounts)
    )
    query = select(flags.c.body).where(
        flags.c.scan == scan, ~flags.c.settled, flags.c.position.in_(named), *chosen
    )
    found = msgspec.convert(tx.scalars(query.order_by(flags.c.position)).all(), list[Flag])
    is_excluded = read_excluding_labels(tx, found, now).is_about_losing_to_house
    leads = [flag for flag in found if is_about(accounts, flag.accounts) and not is_excluded(flag)]
    if leads and leads[0].kind in SOLO_KINDS and len(accounts) == 1:
        return leads[:1]
    leads = [flag for flag in leads if flag.kind not in SOLO_KINDS]
    return [flag for flag in leads if set(flag.accounts) <= set(leads[0].accounts)]
