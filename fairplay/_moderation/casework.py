"""Working a case short of deciding it."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import combinations

from sqlalchemy import insert, select, update

from fairplay._messages.catalog import message
from fairplay._moderation import audit
from fairplay._moderation.access import Actor, Permission
from fairplay._moderation.cases import CaseKind, find_case, require_unclaimed, workable_case
from fairplay._moderation.desk import Desk
from fairplay._moderation.dossiers import Dossier, Ground, open_case, open_case_about, solo_case_of
from fairplay._moderation.refusals import ConflictError, InvalidError
from fairplay._moderation.seating import require_accounts, require_tables
from fairplay._moderation.staff import require_impartial
from fairplay._moderation.texts import as_ids, as_reason
from fairplay._moderation.verdicts import settle_flags
from fairplay._records.times import to_microseconds
from fairplay._store.case_schema import cases, different_people
from fairplay._store.database import writing


def claim_case(desk: Desk, case_id: int, *, by: Actor, now: datetime) -> None:
    """Claiming it again makes the claim last longer."""
    by.require(Permission.MODERATE)
    until = to_microseconds(now + timedelta(minutes=desk.settings.moderation.claim_minutes))
    with writing(desk.db) as tx:
        case = workable_case(tx, desk, case_id, by, now)
        this = update(cases).where(cases.c.id == case_id)
        tx.execute(this.values(claimed_by=by.name, claimed_until=until))
        if case.claimed_by is None:
            audit.log(tx, "claim", case_id, by, now)


def release_case(desk: Desk, case_id: int, *, by: Actor, now: datetime) -> None:
    """Give up one's claim. An admin may end anyone's."""
    by.require(Permission.MODERATE)
    with writing(desk.db) as tx:
        case = find_case(tx, case_id, now)
        if not by.may(Permission.ADMINISTER):
            require_unclaimed(case, by)
        if case.claimed_by is not None:
            tx.execute(update(cases).where(cases.c.id == case_id).values(claimed_by=None))
            audit.log(tx, "release", case_id, by, now, holder=case.claimed_by)


def comment_on_case(desk: Desk, case_id: int, text: str, *, by: Actor, now: datetime) -> None:
    by.require(Permission.MODERATE)
    with writing(desk.db) as tx:
        audit.log(tx, "comment", find_case(tx, case_id, now).id, by, now, as_reason(text))


def open_case_by_hand(
    desk: Desk,
    accounts: Sequence[str],
    reason: str,
    *,
    kind: CaseKind = "other",
    tables: Sequence[str] = (),
    by: Actor,
    now: datetime,
) -> int:
    """Open a case, which takes in the noted reports about these accounts, and give its id."""
    by.require(Permission.MODERATE)
    accounts, tables, reason = as_ids(accounts), as_ids(tables), as_reason(reason)
    if kind == "sandbagging" and len(accounts) > 1:
        raise InvalidError("one_account")
    ground = Ground(kind, accounts, tables, message("ground.by_hand", who=by.name, reason=reason))
    with writing(desk.db) as tx:
        require_accounts(tx, accounts)
        require_tables(tx, tables, accounts)
        find = solo_case_of if kind == "sandbagging" else open_case_about
        if other := find(tx, accounts):
            held = tx.execute(select(cases.c.accounts).where(cases.c.id == other)).scalar_one()
            if set(accounts) <= set(held):
                raise ConflictError("already_open", case=other)
        return open_case(tx, Dossier(grounds=[ground]), now, by, reason)


def mark_different_people(
    desk: Desk,
    accounts: Sequence[str],
    reason: str,
    *,
    different: bool = True,
    case_id: int | None = None,
    by: Actor,
    now: datetime,
) -> None:
    """Record that no two of these accounts are one person, or take that back.

    Different people can still cheat together, so this silences only `multi_account`.
    """
    by.require(Permission.MODERATE)
    accounts, reason = sorted(as_ids(accounts)), as_reason(reason)
    if len(accounts) < 2:
        raise InvalidError("two_accounts")
    pairs = [{"one": a, "other": b, "different": different} for a, b in combinations(accounts, 2)]
    with writing(desk.db) as tx:
        require_accounts(tx, accounts)
        require_impartial(tx, desk, by, accounts)
        case_id = (
            open_case_about(tx, accounts) if case_id is None else find_case(tx, case_id, now).id
        )
        tx.execute(insert(different_people), pairs)
        settle_flags(tx)
        action = "different_people" if different else "different_people_withdrawn"
        audit.log(tx, action, case_id, by, now, reason, accounts=accounts)
