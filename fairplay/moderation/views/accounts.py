"""This module shows an account's status and ratings, and the opponents that its rating came
from."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, select

from fairplay.core.policy import ACTIONS
from fairplay.moderation.access.conflicts import hidden_cases
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.cases.decided import (
    ANNULLED,
    Decision,
    concerning,
    decisions_listing,
    read_decisions,
    standing_decisions,
)
from fairplay.moderation.cases.labels import Label, labels_on
from fairplay.moderation.decisions.current_ratings import read_current_ratings
from fairplay.moderation.decisions.effects import AccountStatus, standing_of
from fairplay.moderation.refusals import NotFoundError
from fairplay.moderation.seating import has_played
from fairplay.moderation.texts import as_id
from fairplay.rating.elo import Ratings
from fairplay.rating.history import HistoryLine, Source, history_of, sources_of
from fairplay.store.case_schema import case_accounts, cases
from fairplay.store.database import reading
from fairplay.store.schema import account_names, ratings, seats, site, tables
from fairplay.store.workspace import Workspace

_NAMES = select(account_names.c.account, account_names.c.name).where(
    account_names.c.account.in_(bindparam("accounts", expanding=True)), account_names.c.name != ""
)


@dataclass(frozen=True, slots=True)
class Account:
    """An account. ``decisions`` are all those on its cases, whether or not they sanctioned it."""

    account: str
    name: str | None
    status: AccountStatus
    suspended_until: datetime | None
    ratings: dict[str, float]  # The rating in each game. A removed account has none.
    cases: list[int]
    decisions: list[Decision]
    labels: list[Label]


def read_account(workspace: Workspace, account: str, *, by: Actor, now: datetime) -> Account:
    by.require(Permission.READ_CASES)
    account = as_id(account)
    # Adding 0 stops SQLite from using the index on scans, which would read every rating.
    shown = ratings.c.scan + 0 == select(site.c.published_scan).scalar_subquery()
    rated = select(ratings.c.game, ratings.c.rating).where(shown, ratings.c.account == account)
    in_cases = select(case_accounts.c.case_id).where(case_accounts.c.account == account)
    with reading(workspace.db) as tx:
        _require_known(tx, account)
        made = read_decisions(tx, concerning([account]))
        hidden = hidden_cases(tx, by)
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
    """Return the standing sanctions and the labels of each of these accounts that has any.

    A `trusted` label counts only if it names all of the accounts, as it has no effect otherwise.
    """
    by.require(Permission.READ_CASES)
    marks: dict[str, dict[str, None]] = {}
    with reading(workspace.db) as tx:
        standing, labels = _visible_decisions(tx, by, accounts), labels_on(tx, accounts, by, now)
    for decision in standing:
        for account, verb in decision.sanctions.items():
            is_over = decision.terms.until is not None and decision.terms.until <= now
            if not is_over or ACTIONS[verb].suspends:
                marks.setdefault(account, {})["was_suspended" if is_over else verb] = None
    for label in labels:
        if label.label != "trusted" or set(accounts) <= set(label.accounts):
            for account in label.accounts:
                marks.setdefault(account, {})[label.label] = None
    return {account: list(marks[account]) for account in accounts if account in marks}


def read_annulled(workspace: Workspace, table_ids: Collection[str], *, by: Actor) -> set[str]:
    """Return those of the tables that standing decisions annul."""
    by.require(Permission.READ_CASES)
    with reading(workspace.db) as tx:
        hidden, made = hidden_cases(tx, by), decisions_listing(tx, table_ids, ANNULLED)
    standing = [each for each in made if not each.reversed and each.case_id not in hidden]
    return {table for each in standing for table in each.terms.annulled}.intersection(table_ids)


def read_open_cases(
    workspace: Workspace, accounts: Collection[str], *, by: Actor
) -> dict[str, list[int]]:
    """Return the ids of the open cases of each of these accounts that has any."""
    by.require(Permission.READ_CASES)
    # With the status among the conditions, SQLite would go through every open case.
    query = select(case_accounts, cases.c.status).join(cases)
    query = query.where(case_accounts.c.account.in_(accounts)).order_by(case_accounts.c.case_id)
    found: dict[str, list[int]] = {}
    with reading(workspace.db) as tx:
        hidden = hidden_cases(tx, by)
        for case_id, account, status in tx.execute(query):
            if status == "open" and case_id not in hidden:
                found.setdefault(account, []).append(case_id)
    return found


def _visible_decisions(tx: Connection, by: Actor, about: Collection[str]) -> list[Decision]:
    hidden = hidden_cases(tx, by)
    return [each for each in standing_decisions(tx, about) if each.case_id not in hidden]


def read_names(workspace: Workspace, accounts: Collection[str], *, by: Actor) -> dict[str, str]:
    """Return the name that each account last played under, if it has one."""
    by.require(Permission.READ_PLAY)
    with reading(workspace.db) as tx:
        return _names(tx, accounts)


def read_rating_history(workspace: Workspace, account: str, *, by: Actor) -> list[HistoryLine]:
    """Return an account's rating history. A removed account keeps its history."""
    account, rated = as_id(account), current_ratings(workspace, by=by)
    with reading(workspace.db) as tx:
        _require_known(tx, account)
    return history_of(rated, account)


def current_ratings(workspace: Workspace, *, by: Actor) -> Ratings:
    """Rate the last scan's tables under every decision so far, with each seat's change."""
    by.require(Permission.READ_CASES)
    with reading(workspace.db) as tx:
        return read_current_ratings(tx, workspace)


def _require_known(tx: Connection, account: str) -> None:
    if not has_played(tx, account):
        raise NotFoundError("no_account", account=account)


def _names(tx: Connection, accounts: Collection[str]) -> dict[str, str]:
    """Return each account's name at its table that ended last, as old tables may arrive late."""
    known = tx.execute(_NAMES, {"accounts": list(accounts)}).all()
    counts = Counter(account for account, _ in known)
    renamed = [account for account, count in counts.items() if count > 1]
    return dict(known) | (_latest_names(tx, renamed) if renamed else {})


def _latest_names(tx: Connection, accounts: Collection[str]) -> dict[str, str]:
    """Find the latest names by reading every seat of these accounts."""
    newest = func.row_number().over(
        partition_by=seats.c.account, order_by=(tables.c.ended_at.desc(), tables.c.id.desc())
    )
    named = select(seats.c.account, seats.c.name, newest.label("nth")).join(tables)
    found = named.where(seats.c.account.in_(accounts), seats.c.name.is_not(None)).subquery()
    return {row.account: row.name for row in tx.execute(select(found).where(found.c.nth == 1))}


_LEADERS = 50  # The number of accounts on the leaderboard, which is one page.
# Each leader is shown with this many of the opponents from whom it gained most. That is enough to
# reveal a few accounts that feed it.
_BEST_SOURCES = 3


@dataclass(frozen=True, slots=True)
class Career:
    """The rating history of one account in one game."""

    game: str
    rating: float
    lines: list[HistoryLine]
    sources: list[Source]


@dataclass(frozen=True, slots=True)
class Leader:
    account: str
    rating: float
    tables: int
    best_sources: list[Source]
    # The share of the leader's net rating gain that came from `best_sources`. Losses to other
    # opponents can raise it above 1.
    share: float | None


class Leaderboard(NamedTuple):
    games: list[str]
    game: str | None
    leaders: list[Leader]


def read_careers(workspace: Workspace, account: str, *, by: Actor) -> list[Career]:
    """Return an account's career in each game, with the longest history first."""
    account, ratings = as_id(account), current_ratings(workspace, by=by)
    lines, careers = history_of(ratings, account), []
    for player in ratings.ledger.players_of(account):
        game = ratings.ledger.games[player]
        own = [line for line in lines if line.game == game]
        sources = sources_of(ratings, player, workspace.settings.rating.weight_seats)
        careers.append(Career(game, float(ratings.rating[player]), own, sources))
    return sorted(careers, key=lambda career: -len(career.lines))


def read_leaderboard(workspace: Workspace, game: str | None, *, by: Actor) -> Leaderboard:
    """Return a game's best accounts. The default is the game with the most players."""
    ratings, settings = current_ratings(workspace, by=by), workspace.settings.rating
    games = ratings.final["game"].value_counts().index.tolist()
    game = game if game in games else next(iter(games), None)
    top, leaders = ratings.final[ratings.final["game"] == game].head(_LEADERS), []
    columns = (top[name].tolist() for name in ("account", "rating", "tables"))
    for player, account, rating, table_count in zip(top.index, *columns, strict=True):
        sources = sources_of(ratings, player, settings.weight_seats)
        best = [source for source in sources[:_BEST_SOURCES] if source.points > 0]
        gained = sum(source.points for source in sources)
        share = sum(source.points for source in best) / gained if gained >= 1 else None
        leaders.append(Leader(account, rating, table_count, best, share))
    return Leaderboard(games, game, leaders)
