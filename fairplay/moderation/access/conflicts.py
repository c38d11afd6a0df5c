"""This module stops staff who also play from seeing or deciding cases about themselves.

A case about a reader's own account must look exactly like a case that does not exist. Every query
that lists or counts cases for a reader therefore leaves out `hidden_cases`.
"""

from collections.abc import Collection
from functools import cache

from sqlalchemy import Connection, Select, bindparam, func, select

from fairplay.core.messages.catalog import Message
from fairplay.moderation.access.roles import Actor
from fairplay.moderation.refusals import ForbiddenError, NotFoundError
from fairplay.store.case_schema import audit, case_accounts, cases, staff_accounts
from fairplay.store.database import reading
from fairplay.store.json_arrays import has_any
from fairplay.store.schema import seats
from fairplay.store.workspace import Workspace

# These entries of a case's history list the accounts that the case had from then on.
_LISTING_ACTIONS = ("opened", "extended", "revised")
# This statement is built once, because nearly every request runs it.
_OWN = select(staff_accounts.c.account).where(staff_accounts.c.name == bindparam("name"))


def own_accounts(by: Actor) -> Select[str]:
    """Return a query for the player accounts that are linked to the actor."""
    return select(staff_accounts.c.account).where(staff_accounts.c.name == by.name)


def read_own_accounts(tx: Connection, by: Actor) -> set[str]:
    """Return the player accounts that are linked to the actor."""
    return set(tx.scalars(_OWN, {"name": by.name}))


def plays(tx: Connection, by: Actor) -> bool:
    """Return whether any player account is linked to the actor."""
    return bool(read_own_accounts(tx, by))


def hidden_cases(tx: Connection, by: Actor) -> set[int]:
    """Return the ids of the cases that are hidden from the actor.

    These are the cases that name or once named one of the actor's accounts. A case that was merged
    with one of them, directly or through others, is hidden too, because merged cases share their
    history.
    """
    return set(tx.scalars(_own_cases(), {"name": by.name})) if plays(tx, by) else set()


@cache
def _own_cases() -> Select[int]:
    named = select(case_accounts.c.case_id).where(case_accounts.c.account.in_(_OWN))
    entry, first, linked = audit.alias(), cases.alias(), cases.alias()
    lists_own = select(entry.c.id).where(
        entry.c.case_id == audit.c.case_id,
        entry.c.action.in_(_LISTING_ACTIONS),
        has_any(entry.c.details["accounts"], _OWN),
    )
    # Only a case that was revised has lost an account.
    once_named = select(audit.c.case_id).where(audit.c.action == "revised", lists_own.exists())
    found = select(first.c.id, first.c.merged_into).where(first.c.id.in_(named.union(once_named)))
    joined = found.cte(recursive=True)
    is_merged = (linked.c.merged_into == joined.c.id) | (linked.c.id == joined.c.merged_into)
    joined = joined.union(select(linked.c.id, linked.c.merged_into).join(joined, is_merged))
    return select(joined.c.id)


def require_visible(tx: Connection, by: Actor, case_id: int) -> None:
    """Give the same refusal for a case that is hidden from the actor as for one that is absent."""
    exists = tx.scalar(select(cases.c.id).where(cases.c.id == case_id)) is not None
    if case_id in hidden_cases(tx, by) or not exists:
        raise NotFoundError("no_case", case=case_id)


def is_involved(tx: Connection, by: Actor, accounts: Collection[str]) -> bool:
    """Return whether one of the actor's own accounts is among ``accounts``."""
    return not read_own_accounts(tx, by).isdisjoint(accounts)


def require_uninvolved(tx: Connection, by: Actor, accounts: Collection[str]) -> None:
    """Refuse an actor who has named an account of their own in a request.

    Never use this on the accounts of a stored case or label: the refusal would show that it exists.
    """
    if is_involved(tx, by, accounts):
        raise ForbiddenError("own_account")


def require_impartial(
    tx: Connection, workspace: Workspace, by: Actor, accounts: Collection[str]
) -> None:
    """Refuse an actor whose own account, or a frequent opponent of it, is among ``accounts``."""
    require_uninvolved(tx, by, accounts)
    if not (own := tx.scalars(own_accounts(by)).all()):
        return
    mine, theirs = seats.alias(), seats.alias()
    frequent = (
        select(theirs.c.account)
        .join(mine, mine.c.table_row == theirs.c.table_row)
        .where(mine.c.account.in_(own), theirs.c.account.in_(accounts))
        .group_by(theirs.c.account)
        .having(func.count() >= workspace.settings.moderation.frequent_opponent_tables)
    )
    if opponents := sorted(tx.scalars(frequent)):
        raise ForbiddenError("frequent_opponent", accounts=opponents)


def read_conflict(workspace: Workspace, accounts: Collection[str], *, by: Actor) -> Message | None:
    """Return why the actor may not decide about these accounts, or None if the actor may."""
    with reading(workspace.db) as tx:
        try:
            require_impartial(tx, workspace, by, accounts)
        except ForbiddenError as refusal:
            return refusal.said
    return None
