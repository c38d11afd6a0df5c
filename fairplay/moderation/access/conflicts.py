"""This module keeps staff who also play from reading or deciding cases that concern them."""

from collections.abc import Collection

from sqlalchemy import Connection, Select, func, select

from fairplay.moderation.access.roles import Actor
from fairplay.moderation.refusals import ForbiddenError
from fairplay.store.case_schema import case_accounts, cases, staff_accounts
from fairplay.store.schema import seats
from fairplay.store.workspace import Workspace


def own_accounts(by: Actor) -> Select[str]:
    """Return a query for the player accounts that are linked to the actor."""
    return select(staff_accounts.c.account).where(staff_accounts.c.name == by.name)


def own_cases(by: Actor) -> Select[int]:
    """Return a query for the cases about the actor's accounts, and the cases merged into those."""
    named = select(case_accounts.c.case_id).where(case_accounts.c.account.in_(own_accounts(by)))
    each = cases.alias()
    return select(each.c.id).where(each.c.id.in_(named) | each.c.merged_into.in_(named))


def require_uninvolved(tx: Connection, by: Actor, accounts: Collection[str]) -> None:
    """Refuse an actor whose own account is among ``accounts``."""
    if not set(tx.scalars(own_accounts(by))).isdisjoint(accounts):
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
