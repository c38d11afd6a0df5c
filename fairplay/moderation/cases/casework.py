"""This module lets moderators open, claim and comment on cases.

It also lets them record that some accounts belong to different people.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import combinations

from sqlalchemy import Connection, insert, select, update

from fairplay.core.messages.catalog import message
from fairplay.core.policy import IDENTITY_KINDS, SOLO_KINDS, CaseKind
from fairplay.detection.flags import Flag
from fairplay.moderation.access import audit
from fairplay.moderation.access.conflicts import hidden_cases, require_impartial, require_uninvolved
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.cases.decided import are_different, read_different_people, settle_flags
from fairplay.moderation.cases.evidence import (
    CaseEvidence,
    CaseReason,
    add_reason,
    duplicate_cases,
    open_case,
    open_case_about,
)
from fairplay.moderation.cases.leads import read_leads, tables_of_leads, take_in_leads, with_leads
from fairplay.moderation.cases.merging import merge_duplicates
from fairplay.moderation.cases.queue import readable_case, require_unclaimed, workable_case
from fairplay.moderation.cases.versions import note_version
from fairplay.moderation.refusals import ConflictError, InvalidError
from fairplay.moderation.seating import require_accounts, require_tables
from fairplay.moderation.texts import as_ids, as_reason
from fairplay.store.case_schema import case_accounts, cases, different_people
from fairplay.store.database import writing
from fairplay.store.workspace import Workspace


def claim_case(workspace: Workspace, case_id: int, *, by: Actor, now: datetime) -> None:
    """Keep other moderators from deciding a case for a while. Claiming again renews the claim."""
    by.require(Permission.MODERATE)
    until = now + timedelta(minutes=workspace.settings.moderation.claim_minutes)
    with writing(workspace.db) as tx:
        case = workable_case(tx, workspace, case_id, by, now)
        this = update(cases).where(cases.c.id == case_id)
        tx.execute(this.values(claimed_by=by.name, claimed_until=until))
        if case.claimed_by is None:
            audit.log(tx, "claim", case_id, by, now)


def release_case(workspace: Workspace, case_id: int, *, by: Actor, now: datetime) -> None:
    """End the moderator's own claim on a case. An admin may end anyone's claim."""
    by.require(Permission.MODERATE)
    with writing(workspace.db) as tx:
        case = readable_case(tx, case_id, by, now)
        if not by.may(Permission.ADMINISTER):
            require_unclaimed(case, by)
        if case.claimed_by is not None:
            tx.execute(update(cases).where(cases.c.id == case_id).values(claimed_by=None))
            audit.log(tx, "release", case_id, by, now, holder=case.claimed_by)


def comment_on_case(
    workspace: Workspace, case_id: int, text: str, *, by: Actor, now: datetime
) -> None:
    by.require(Permission.MODERATE)
    with writing(workspace.db) as tx:
        case, text = readable_case(tx, case_id, by, now), as_reason(text)
        if not audit.was_just_done(tx, "comment", case.id, by, now, text):
            audit.log(tx, "comment", case.id, by, now, text)


def open_case_by_hand(
    workspace: Workspace,
    accounts: Sequence[str],
    reason: str,
    *,
    kind: CaseKind = "other",
    tables: Sequence[str] = (),
    from_lead: bool = False,
    always_join: bool = False,
    by: Actor,
    now: datetime,
) -> int:
    """Open a case, or join the open case on the same suspects, and return its id.

    If ``from_lead`` is true, the lead of this kind on exactly these accounts becomes part of the
    case's evidence, with its tables and moves. If neither ``from_lead`` nor ``always_join`` is
    true, and an open case already has all of these accounts, the request is refused as a conflict.
    """
    by.require(Permission.MODERATE)
    accounts, tables, reason = as_ids(accounts), as_ids(tables), as_reason(reason)
    if kind in SOLO_KINDS and len(accounts) > 1:
        raise InvalidError("one_account")
    if from_lead and tables:
        raise InvalidError("tables_with_lead")
    with writing(workspace.db) as tx:
        require_accounts(tx, accounts)
        require_tables(tx, tables, accounts)
        require_uninvolved(tx, by, accounts)
        leads = _leads_named(tx, accounts, kind, by) if from_lead else []
        if leads and kind not in IDENTITY_KINDS:
            tables = tables_of_leads(leads)
        note = message("ground.by_hand", who=by.name, reason=reason)
        by_hand = CaseReason(kind, accounts, tables, note)
        # Joining a case that is hidden from this moderator would show that it exists.
        hidden = hidden_cases(tx, by)
        duplicates = duplicate_cases(tx, accounts, solo=kind in SOLO_KINDS, besides=hidden)
        if not duplicates:
            evidence = with_leads(tx, CaseEvidence(reasons=[by_hand]), leads)
            case_id = open_case(tx, evidence, now, by, reason)
        else:
            for duplicate in duplicates:
                held = readable_case(tx, duplicate, by, now).accounts
                if set(accounts) <= set(held) and not (always_join or from_lead):
                    raise ConflictError("already_open", case=duplicate)
            if add_reason(tx, case_id := duplicates[0], by_hand, now):
                audit.log(tx, "joined", case_id, by, now, reason, accounts=accounts)
            take_in_leads(tx, case_id, leads, now)
            merge_duplicates(tx, case_id, now, besides=hidden)
        note_version(tx, case_id, now)
        return case_id


def _leads_named(tx: Connection, accounts: list[str], kind: str, by: Actor) -> list[Flag]:
    """Return the leads of this kind on exactly these accounts, or refuse if there is none."""
    found = read_leads(tx, accounts, by)
    leads = [lead for lead in found if lead.kind == kind and set(lead.accounts) == set(accounts)]
    if not leads:
        raise ConflictError("no_lead", accounts=accounts)
    return leads


def mark_different_people(
    workspace: Workspace,
    accounts: Sequence[str],
    reason: str,
    *,
    different: bool = True,
    case_id: int | None = None,
    by: Actor,
    now: datetime,
) -> None:
    """Record that no two of these accounts are one person, or withdraw that record.

    Different people can still cheat together, so the record hides only flags about identity.
    """
    by.require(Permission.MODERATE)
    accounts, reason = sorted(as_ids(accounts)), as_reason(reason)
    if len(accounts) < 2:
        raise InvalidError("two_accounts")
    pairs = [{"one": a, "other": b, "different": different} for a, b in combinations(accounts, 2)]
    with writing(workspace.db) as tx:
        require_accounts(tx, accounts)
        require_impartial(tx, workspace, by, accounts)
        if case_id is None:
            case_id = open_case_about(tx, accounts, besides=hidden_cases(tx, by))
        else:
            readable_case(tx, case_id, by, now)
        action = "different_people" if different else "different_people_withdrawn"
        if audit.was_just_done(tx, action, case_id, by, now, reason, accounts=accounts) and (
            are_different(accounts, read_different_people(tx, accounts)) == different
        ):
            return
        tx.execute(insert(different_people), pairs)
        settle_flags(tx)
        audit.log(tx, action, case_id, by, now, reason, accounts=accounts)
        named = select(case_accounts.c.case_id).join(cases).where(cases.c.status != "merged")
        for each in set(tx.scalars(named.where(case_accounts.c.account.in_(accounts)))):
            note_version(tx, each, now)
