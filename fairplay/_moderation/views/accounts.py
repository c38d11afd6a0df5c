"""One account: how it stands, and how its rating came about."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, func, select

from fairplay._moderation.access.conflicts import own_accounts, own_cases
from fairplay._moderation.access.roles import Actor, Permission
from fairplay._moderation.cases.decided import (
    Decision,
    concerning,
    read_decisions,
    standing_decisions,
)
from fairplay._moderation.cases.labels import Label, labels_in_force, labels_on
from fairplay._moderation.decisions.adjustments import read_adjustments
from fairplay._moderation.decisions.effects import standing_of
from fairplay._moderation.decisions.refolding import Refolder
from fairplay._moderation.refusals import NotFoundError
from fairplay._moderation.seating import has_played
from fairplay._moderation.texts import as_id
from fairplay._policy import ACTIONS
from fairplay._rating.elo import Ratings
from fairplay._rating.history import Line, history_of
from fairplay._store.case_schema import case_accounts
from fairplay._store.database import reading
from fairplay._store.schema import ratings, seats, site, tables
from fairplay._workspace import Workspace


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


def read_account(workspace: Workspace, account: str, *, by: Actor, now: datetime) -> Account:
    by.require(Permission.READ_CASES)
    account = as_id(account)
    shown = ratings.c.scan == select(site.c.published_scan).scalar_subquery()
    rated = select(ratings.c.game, ratings.c.rating).where(shown, ratings.c.account == account)
    in_cases = select(case_accounts.c.case_id).where(case_accounts.c.account == account)
    with reading(workspace.db) as tx:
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
    workspace: Workspace, accounts: Collection[str], *, by: Actor, now: datetime
) -> dict[str, list[str]]:
    """For each that has any: the sanctions that stand on it, and its labels."""
    by.require(Permission.READ_CASES)
    marks: dict[str, dict[str, None]] = {}
    with reading(workspace.db) as tx:
        standing, labels = standing_decisions(tx), labels_in_force(tx, now)
        own = set(tx.scalars(own_accounts(by)))
    for decision in standing:
        for account, verb in decision.sanctions.items():
            is_over = decision.terms.until is not None and decision.terms.until <= now
            if not is_over or ACTIONS[verb].suspends:
                marks.setdefault(account, {})["was_suspended" if is_over else verb] = None
    for label in labels:
        for account in label.accounts if own.isdisjoint(label.accounts) else ():
            marks.setdefault(account, {})[label.label] = None
    return {account: list(marks[account]) for account in accounts if account in marks}


def read_annulled(workspace: Workspace, *, by: Actor) -> set[str]:
    """The tables that standing decisions annul."""
    by.require(Permission.READ_CASES)
    with reading(workspace.db) as tx:
        return {table for each in standing_decisions(tx) for table in each.terms.annulled}


def read_names(workspace: Workspace, accounts: Collection[str], *, by: Actor) -> dict[str, str]:
    """The name that each last played under, for those that have one."""
    by.require(Permission.READ_PLAY)
    with reading(workspace.db) as tx:
        return _names(tx, accounts)


def read_rating_history(workspace: Workspace, account: str, *, by: Actor) -> list[Line]:
    """As of the last scan and the decisions made since. A removed account keeps its history."""
    account, folded = as_id(account), current_ratings(workspace, by=by)
    with reading(workspace.db) as tx:
        _require_known(tx, account)
    return history_of(folded, account)


def current_ratings(workspace: Workspace, *, by: Actor) -> Ratings:
    """The whole fold, with every seat's change: the last scan and the decisions made since."""
    by.require(Permission.READ_CASES)
    with reading(workspace.db) as tx:
        return Refolder(workspace).rater(tx)(read_adjustments(tx))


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
