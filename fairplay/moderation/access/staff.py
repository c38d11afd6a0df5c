"""This module checks staff names, and records which player accounts belong to staff."""

from datetime import datetime

from sqlalchemy import Engine, delete, insert, select

from fairplay.moderation.access import audit
from fairplay.moderation.access.roles import OPERATOR, Actor, Permission
from fairplay.moderation.refusals import InvalidError, NotFoundError
from fairplay.moderation.texts import as_id
from fairplay.store.case_schema import staff_accounts
from fairplay.store.database import reading, writing

_LONGEST_NAME = 100


def staff_name(text: str) -> str:
    """Return the normal form of a user's or token's name, or raise `InvalidError`."""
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
    """Return the (name, account) pairs in order."""
    by.require(Permission.ADMINISTER)
    with reading(db) as tx:
        return sorted((name, account) for name, account in tx.execute(select(staff_accounts)))
