"""The public, read-only view of a site."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Self, Unpack

import pandas as pd
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from fairplay._analysis import findings, play, ratings
from fairplay._analysis.backtest import Backtest, compare
from fairplay._analysis.decisions import read_decisions
from fairplay._analysis.demo import SIMULATION
from fairplay._analysis.filters import Choice, Filters, Ids, choice_of, read_ids
from fairplay._analysis.trials import Trials
from fairplay._errors import FairplayError
from fairplay._moderation.verdicts import standing_decisions
from fairplay._scan.workspace import Workspace
from fairplay._settings import changed_settings
from fairplay._store.database import explained, reading
from fairplay._store.scans import published


class Site:
    """A site's data as DataFrames, from `fairplay.open`. Each call reads what is stored then.

    The filters are ``game``, ``account`` and ``table_id``, each one id or many, and ``since``
    and ``until``, which keep the tables that ended at or after the one and before the other.
    Times, both given and returned, are in the site's time zone. Failures are `FairplayError`.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._trials = workspace, Trials(workspace)
        self._zone = workspace.settings.site.zone

    @property
    def home(self) -> Path:
        return self._workspace.home

    @property
    def simulated(self) -> bool:
        """Whether this is a demo's home, whose play is simulated."""
        return (self.home / SIMULATION / "truth.json").exists()

    @property
    def scanned_at(self) -> datetime | None:
        """When the last scan finished. Until one has, there are no ratings and no flags."""
        with _plain_failures(), published(self._workspace.db) as last:
            finished = last.scan.finished_at if last else None
        return finished and finished.astimezone(self._zone)

    def tables(self, **filters: Unpack[Filters]) -> pd.DataFrame:
        """A row for each stored table, oldest first. ``account`` keeps those where it sat."""
        with self._reading() as tx:
            return self._local(play.read_tables(tx, self._choice(filters)))

    def seats(self, **filters: Unpack[Filters]) -> pd.DataFrame:
        """A row for each seat. ``address`` and ``device`` are aliases, equal where shared."""
        with self._reading() as tx:
            return self._local(play.read_seats(tx, self._choice(filters)))

    def decisions(self, *, odds: bool = False, **filters: Unpack[Filters]) -> pd.DataFrame:
        """A row for each betting decision, as things stood just before it.

        ``odds`` adds the exact ``win_chance`` with every card face up, and the move's ``cost``.
        That is slow, so choose tables or accounts first.
        """
        with _plain_failures():
            return self._local(read_decisions(self._workspace, self._choice(filters), odds=odds))

    def pairs(self, *, min_tables: int = 1, **filters: Unpack[Filters]) -> pd.DataFrame:
        """A row for each account and opponent, so two for each pair; most tables first."""
        with self._reading() as tx:
            return self._local(play.read_pairs(tx, self._choice(filters), min_tables))

    def ratings(self, *, game: Ids = None, account: Ids = None) -> pd.DataFrame:
        """A row for each account and game, best first in each game."""
        with self._reading() as tx:
            return ratings.read_ratings(tx, self._choice({"game": game, "account": account}))

    def history(self, **filters: Unpack[Filters]) -> pd.DataFrame:
        """A row for each rated seat and each reset, in the order in which they count."""
        with self._reading() as tx:
            return self._local(ratings.read_history(tx, self._workspace, self._choice(filters)))

    def flags(self, *, kind: Ids = None, account: Ids = None, leads: bool = False) -> pd.DataFrame:
        """The flags that await a verdict, strongest first; with ``leads``, then the weaker ones.

        For the decided ones too, see `backtest`.
        """
        kinds, accounts = read_ids("kind", kind), read_ids("account", account)
        with self._reading() as tx:
            return findings.read_flags(tx, kinds, accounts, leads=leads)

    def verdicts(self, *, account: Ids = None) -> pd.DataFrame:
        """A row for each decision on a case, oldest first, with those that were reversed."""
        with self._reading() as tx:
            return self._local(findings.read_verdicts(tx, read_ids("account", account)))

    def backtest(self, settings: Mapping[str, object] | None = None) -> Backtest:
        """Detect under the current settings and under others, and compare. Nothing is published.

        ``settings`` is such as ``{"detect.false_flag_share": 0.1}``. Both runs ignore all
        verdicts, so with no settings this gives every flag, decided or not, under one model.
        """
        for key in settings or ():
            if not key.startswith(("detect.", "rating.")):
                raise FairplayError(
                    f"a backtest takes settings of detect and rating, such as"
                    f" 'detect.false_flag_share', not {key!r}"
                )
        other = changed_settings(self._workspace.settings, settings or {})
        with _plain_failures():
            current, trial = self._trials.current_and_other(other)
        with self._reading() as tx:
            found = compare(current, trial, standing_decisions(tx))
        return Backtest(found.flags, self._local(found.verdicts))

    def close(self) -> None:
        """Let go of the database. A later call connects again."""
        self._workspace.db.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Fairplay site in {self.home}{', simulated' if self.simulated else ''}>"

    def _choice(self, filters: Filters) -> Choice:
        return choice_of(filters, self._zone)

    @contextmanager
    def _reading(self) -> Iterator[Connection]:
        with _plain_failures(), reading(self._workspace.db) as tx:
            yield tx

    def _local(self, frame: pd.DataFrame) -> pd.DataFrame:
        times = [str(name) for name, kind in frame.dtypes.items() if kind.kind == "M"]
        return frame.assign(**{name: frame[name].dt.tz_convert(self._zone) for name in times})


@contextmanager
def _plain_failures() -> Iterator[None]:
    try:
        yield
    except DBAPIError as error:
        raise FairplayError(f"the database failed: {explained(error)}") from None
    except OSError as error:
        raise FairplayError(f"cannot use {error.filename or 'a cache'}: {error.strerror}") from None
