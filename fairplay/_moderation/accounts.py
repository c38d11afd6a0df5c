"""One account: how it stands, how its rating came about, and erasing where it played from."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, Engine, func, select

from fairplay._messages.catalog import Message, message
from fairplay._moderation import audit
from fairplay._moderation.access import Actor, Permission
from fairplay._moderation.adjustments import read_adjustments
from fairplay._moderation.conflicts import own_accounts, own_cases
from fairplay._moderation.desk import Desk
from fairplay._moderation.effects import standing_of
from fairplay._moderation.labels import Label, labels_in_force, labels_on
from fairplay._moderation.refolding import Refolder
from fairplay._moderation.refusals import NotFoundError
from fairplay._moderation.seating import has_played
from fairplay._moderation.texts import as_id
from fairplay._moderation.verdicts import (
    Decision,
    concerning,
    read_decisions,
    standing_decisions,
)
from fairplay._rating.elo import Ratings
from fairplay._rating.history import Line, history_of
from fairplay._settings import PrivacySettings
from fairplay._store import erasure
from fairplay._store.case_schema import case_accounts, cases
from fairplay._store.database import reading, writing
from fairplay._store.schema import SAME_SEAT, origins, ratings, seats, site, tables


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
    labels: list[Label]


@dataclass(frozen=True, slots=True)
class Erasure:
    """Aliases are kept while the account is in an open case, and for a time after a sanction."""

    seats: int
    quarantined: int
    aliases_kept: bool
    open_cases: list[int]
    message: Message | None


def read_account(desk: Desk, account: str, *, by: Actor, now: datetime) -> Account:
    by.require(Permission.READ_CASES)
    account = as_id(account)
    shown = ratings.c.scan == select(site.c.published_scan).scalar_subquery()
    rated = select(ratings.c.game, ratings.c.rating).where(shown, ratings.c.account == account)
    in_cases = select(case_accounts.c.case_id).where(case_accounts.c.account == account)
    with reading(desk.db) as tx:
        _require_known(tx, account)
        made = read_decisions(tx, concerning([account]))
        hidden = set(tx.scalars(own_cases(by)))
        return Account(
            account,
            _names(tx, [account]).get(account),
            *standing_of(account, (each for each in made if not each.reversed), now),
            dict(sorted((game, rating) for game, rating in tx.execute(rated))),
            sorted(set(tx.scalars(in_cases)) - hidden),
            [each for each in made if each.case_id not in hidden],
            labels_on(tx, [account], by, now),
        )


def read_marks(
    desk: Desk, accounts: Collection[str], *, by: Actor, now: datetime
) -> dict[str, list[str]]:
    """For each that has any: the sanctions that stand on it, and its labels."""
    by.require(Permission.READ_CASES)
    marks: dict[str, dict[str, None]] = {}
    with reading(desk.db) as tx:
        standing, labels = standing_decisions(tx), labels_in_force(tx, now)
        own = set(tx.scalars(own_accounts(by)))
    for decision in standing:
        for account, verb in decision.sanctions.items():
            is_over = decision.terms.until is not None and decision.terms.until <= now
            marks.setdefault(account, {})["was_suspended" if is_over else verb] = None
    for label in labels:
        for account in label.accounts if own.isdisjoint(label.accounts) else ():
            marks.setdefault(account, {})[label.label] = None
    return {account: list(marks[account]) for account in accounts if account in marks}


def read_annulled(desk: Desk, *, by: Actor) -> set[str]:
    """The tables that standing decisions annul."""
    by.require(Permission.READ_CASES)
    with reading(desk.db) as tx:
        return {table for each in standing_decisions(tx) for table in each.terms.annulled}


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
        return Refolder(desk).rater(tx)(read_adjustments(tx))


def erase_origins(desk: Desk, account: str, *, by: Actor, now: datetime) -> Erasure:
    """Erase an account's addresses and devices on request."""
    by.require(Permission.ADMINISTER)
    account = as_id(account)
    erased = erasure.erase_account(desk.db, account, now, aliases_since(desk.settings.privacy, now))
    with writing(desk.db) as tx:
        audit.log(tx, "erasure", None, by, now, account=account, seats=erased.seats)
        has_alias = origins.c.address_alias.is_not(None) | origins.c.device_alias.is_not(None)
        left = select(seats.c.seat).join(origins, SAME_SEAT).where(seats.c.account == account)
        kept = tx.scalar(left.where(has_alias).limit(1)) is not None
        named = select(cases.c.id).join(case_accounts).where(case_accounts.c.account == account)
        in_cases = sorted(
            tx.scalars(named.where(cases.c.status == "open", cases.c.id.not_in(own_cases(by))))
        )
    erasure.scrub(desk.db)  # It may fail, so the audit log comes first.
    days = desk.settings.privacy.keep_sanctioned_aliases_days
    why = (
        message("erasure.open_case", cases=in_cases)
        if in_cases
        else message("erasure.sanctioned", days=days)
    )
    return Erasure(*erased, kept, in_cases, why if kept else None)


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
    """By when the tables ended, since an old one may be imported late."""
    newest = func.row_number().over(
        partition_by=seats.c.account, order_by=(tables.c.ended_at.desc(), tables.c.id.desc())
    )
    named = select(seats.c.account, seats.c.name, newest.label("nth")).join(tables)
    found = named.where(seats.c.account.in_(accounts), seats.c.name.is_not(None)).subquery()
    return {row.account: row.name for row in tx.execute(select(found).where(found.c.nth == 1))}
