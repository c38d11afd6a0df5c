"""Moderators who also play, and the cases that they must leave to others."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import Connection, Engine, delete, func, insert, select

from fairplay._moderation import audit
from fairplay._moderation.access import OPERATOR, Actor, Permission
from fairplay._moderation.desk import Desk
from fairplay._moderation.refusals import ForbiddenError, InvalidError, NotFoundError
from fairplay._moderation.texts import as_id
from fairplay._store.case_schema import staff_accounts
from fairplay._store.database import reading, writing
from fairplay._store.schema import seats

_LONGEST_NAME = 100


def staff_name(text: str) -> str:
    name = as_id(text).strip()
    if not 0 < len(name) <= _LONGEST_NAME or not name.isprintable() or name == OPERATOR.name:
        raise InvalidError("staff_name", most=_LONGEST_NAME, reserved=OPERATOR.name)
    return name


def link_account(
    db: Engine, name: str, account: str, *, linked: bool = True, by: Actor, now: datetime
) -> None:
    """Record that whoever acts under this name plays as this account, or no longer does."""
    by.require(Permission.ADMINISTER)
    link = {"name": staff_name(name), "account": as_id(account)}
    with writing(db) as tx:
        existed = tx.execute(delete(staff_accounts).filter_by(**link)).rowcount
        if linked:
            tx.execute(insert(staff_accounts).values(link))
        elif not existed:
            raise NotFoundError("no_link", **link)
        action = "staff_linked" if linked else "staff_unlinked"
        audit.log(tx, action, None, by, now, name=link["name"], account=link["account"])


def list_links(db: Engine, *, by: Actor) -> list[tuple[str, str]]:
    by.require(Permission.ADMINISTER)
    with reading(db) as tx:
        return sorted((name, account) for name, account in tx.execute(select(staff_accounts)))


def require_impartial(tx: Connection, desk: Desk, by: Actor, accounts: Collection[str]) -> None:
    """Refuse someone whose own account, or a frequent opponent of it, is among these."""
    own = set(tx.scalars(select(staff_accounts.c.account).where(staff_accounts.c.name == by.name)))
    if not own:
        return
    if not own.isdisjoint(accounts):
        raise ForbiddenError("own_account")
    mine, theirs = seats.alias(), seats.alias()
    frequent = (
        select(theirs.c.account)
        .join(mine, mine.c.table_row == theirs.c.table_row)
        .where(mine.c.account.in_(own), theirs.c.account.in_(accounts))
        .group_by(theirs.c.account)
        .having(func.count() >= desk.settings.moderation.frequent_opponent_tables)
    )
    if opponents := sorted(tx.scalars(frequent)):
        raise ForbiddenError("frequent_opponent", accounts=opponents)
