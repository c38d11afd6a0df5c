"""One account: how it stands, how its rating came about, and erasing where it played from."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, Engine, func, select

from fairplay._moderation import audit
from fairplay._moderation.access import Actor, Permission
from fairplay._moderation.desk import Desk
from fairplay._moderation.effects import standing_of
from fairplay._moderation.refolding import Refolder
from fairplay._moderation.refusals import NotFoundError
from fairplay._moderation.seating import has_played
from fairplay._moderation.texts import as_id
from fairplay._moderation.verdicts import (
    Decision,
    adjustments_of,
    concerning,
    read_decisions,
    standing_decisions,
)
from fairplay._rating.elo import Ratings
from fairplay._rating.history import Line, history_of
from fairplay._settings import PrivacySettings
from fairplay._store import erasure
from fairplay._store.case_schema import case_accounts
from fairplay._store.database import reading, writing
from fairplay._store.schema import ratings, seats, site


@dataclass(frozen=True, slots=True)
class Account:
    """``decisions`` are those on its cases, whether or not they sanctioned it."""

    account: str
    name: str | None
    status: str
    suspended_until: datetime | None
    ratings: dict[str, float]  # By game; none for a removed account.
    cases: list[int]
    decisions: list[Decision]


def read_account(desk: Desk, account: str, *, by: Actor, now: datetime) -> Account:
    by.require(Permission.READ_CASES)
    account = as_id(account)
    shown = ratings.c.scan == select(site.c.published_scan).scalar_subquery()
    rated = select(ratings.c.game, ratings.c.rating).where(shown, ratings.c.account == account)
    in_cases = select(case_accounts.c.case_id).where(case_accounts.c.account == account)
    with reading(desk.db) as tx:
        _require_known(tx, account)
        made = read_decisions(tx, concerning([account]))
        return Account(
            account,
            _names(tx, [account]).get(account),
            *standing_of(account, (each for each in made if not each.reversed), now),
            dict(sorted((game, rating) for game, rating in tx.execute(rated))),
            sorted(tx.scalars(in_cases)),
            made,
        )


def read_names(desk: Desk, accounts: Collection[str], *, by: Actor) -> dict[str, str]:
    """The name that each last played under, for those that have one."""
    by.require(Permission.READ_PLAY)
    with reading(desk.db) as tx:
        return _names(tx, accounts)


def read_rating_history(desk: Desk, account: str, *, by: Actor) -> list[Line]:
    """As of the last scan and the decisions made since. A removed account keeps its history."""
    account, folded = as_id(account), current_ratings(desk, by=by)
    with reading(desk.db) as tx:
        _require_known(tx, account)
    return history_of(folded, account)


def current_ratings(desk: Desk, *, by: Actor) -> Ratings:
    """The whole fold, with every seat's change: the last scan and the decisions made since."""
    by.require(Permission.READ_CASES)
    with reading(desk.db) as tx:
        return Refolder(desk).ratings(tx, adjustments_of(standing_decisions(tx)))


def erase_origins(desk: Desk, account: str, *, by: Actor, now: datetime) -> erasure.Erased:
    """Erase an account's addresses and devices on request."""
    by.require(Permission.ADMINISTER)
    account = as_id(account)
    erased = erasure.erase_account(desk.db, account, now, aliases_since(desk.settings.privacy, now))
    with writing(desk.db) as tx:
        audit.log(tx, "erasure", None, by, now, account=account, seats=erased.seats)
    return erased


def erase_expired(db: Engine, privacy: PrivacySettings, now: datetime) -> erasure.Erased:
    """Erase whatever has been kept for its time."""
    days = privacy.keep_addresses_days
    cutoff = now - timedelta(days) if days else None
    return erasure.expire(db, cutoff, now, aliases_since(privacy, now))


def aliases_since(privacy: PrivacySettings, now: datetime) -> datetime:
    """An account sanctioned after this keeps its aliases, so that its return is seen."""
    return now - timedelta(privacy.keep_sanctioned_aliases_days)


def _require_known(tx: Connection, account: str) -> None:
    if not has_played(tx, account):
        raise NotFoundError("no_account", account=account)


def _names(tx: Connection, accounts: Collection[str]) -> dict[str, str]:
    named = seats.c.account.in_(accounts), seats.c.name.is_not(None)
    latest = select(func.max(seats.c.table_row)).where(*named).group_by(seats.c.account)
    query = select(seats.c.account, seats.c.name).where(*named, seats.c.table_row.in_(latest))
    return {row.account: row.name for row in tx.execute(query.order_by(seats.c.table_row))}
