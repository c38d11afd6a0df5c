"""Ratings beside the opponents that they came from."""

from dataclasses import dataclass
from typing import NamedTuple

from fairplay._moderation.access.roles import Actor
from fairplay._moderation.texts import as_id
from fairplay._moderation.views.accounts import current_ratings
from fairplay._rating.history import Line, history_of
from fairplay._rating.sources import Source, sources_of
from fairplay._workspace import Workspace

_LEADERS, _BEST_SOURCES = 50, 3


@dataclass(frozen=True, slots=True)
class Career:
    """One account in one game."""

    game: str
    rating: float
    lines: list[Line]
    sources: list[Source]


@dataclass(frozen=True, slots=True)
class Leader:
    account: str
    rating: float
    tables: int
    best_sources: list[Source]
    share: float | None  # Of what it gained at tables. Losses to others can take it past 1.


class Leaderboard(NamedTuple):
    games: list[str]
    game: str | None
    leaders: list[Leader]


def read_careers(workspace: Workspace, account: str, *, by: Actor) -> list[Career]:
    account, ratings = as_id(account), current_ratings(workspace, by=by)
    lines, careers = history_of(ratings, account), []
    for player in ratings.ledger.players_of(account):
        game = ratings.ledger.games[player]
        own = [line for line in lines if line.game == game]
        sources = sources_of(ratings, player, workspace.settings.rating.weight_seats)
        careers.append(Career(game, float(ratings.rating[player]), own, sources))
    return sorted(careers, key=lambda career: -len(career.lines))


def read_leaderboard(workspace: Workspace, game: str | None, *, by: Actor) -> Leaderboard:
    """Without a game that has ratings, that of the game with the most players."""
    ratings, settings = current_ratings(workspace, by=by), workspace.settings.rating
    games = ratings.final["game"].value_counts().index.tolist()
    game = game if game in games else next(iter(games), None)
    top, leaders = ratings.final[ratings.final["game"] == game].head(_LEADERS), []
    columns = (top[name].tolist() for name in ("account", "rating", "tables"))
    for player, account, rating, tables in zip(top.index, *columns, strict=True):
        sources = sources_of(ratings, player, settings.weight_seats)
        best = [source for source in sources[:_BEST_SOURCES] if source.points > 0]
        gained = sum(source.points for source in sources)
        share = sum(source.points for source in best) / gained if gained >= 1 else None
        leaders.append(Leader(account, rating, tables, best, share))
    return Leaderboard(games, game, leaders)
