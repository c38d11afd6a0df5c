"""This module defines the DataFrame methods that `Site` and a detector's `SiteData` share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Unpack

import pandas as pd
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from fairplay.core.errors import FairplayError
from fairplay.core.settings_loading import changed_settings
from fairplay.pipeline.frames import chips, play, ratings
from fairplay.pipeline.frames.decisions import read_decisions
from fairplay.pipeline.frames.filters import CheckedFilters, Filters, Ids, check_filters
from fairplay.store.database import describe_database_error, reading
from fairplay.store.scan_inputs import ScanInputs, published_inputs
from fairplay.store.workspace import Workspace


class Frames:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._zone = workspace, workspace.settings.site.zone

    def tables(self, **filters: Unpack[Filters]) -> pd.DataFrame:
        """Return a row for each table, oldest first. ``account`` selects that account's tables."""
        with self._reading() as tx:
            return self._local(play.read_tables(tx, self._checked(filters)))

    def seats(self, **filters: Unpack[Filters]) -> pd.DataFrame:
        """Return a row for each seat.

        ``address`` and ``device`` are keyed hashes, which are equal where the real values are
        equal.
        """
        with self._reading() as tx:
            return self._local(play.read_seats(tx, self._checked(filters)))

    def decisions(self, *, odds: bool = False, **filters: Unpack[Filters]) -> pd.DataFrame:
        """Return a row for each betting decision, with the situation just before it.

        ``odds`` adds the ``win_chance`` with every card known, and the move's ``cost``. That is
        slow, so select tables or accounts first.
        """
        with plain_failures():
            return self._local(read_decisions(self._workspace, self._checked(filters), odds=odds))

    def pairs(self, *, min_tables: int = 1, **filters: Unpack[Filters]) -> pd.DataFrame:
        """Return a row for each account and opponent, with the most frequent pairs first.

        Each pair appears twice, once from each side.
        """
        with self._reading() as tx:
            return self._local(play.read_pairs(tx, self._checked(filters), min_tables))

    def chips(self, **filters: Unpack[Filters]) -> pd.DataFrame:
        """Return a row for each seat of a table with moves, with its ``net`` chips."""
        with self._reading() as tx:
            return self._local(chips.read_chips(tx, self._checked(filters)))

    def flows(self, **filters: Unpack[Filters]) -> pd.DataFrame:
        """Return a row for each account that paid another, with the greatest ``net`` first."""
        with self._reading() as tx:
            return chips.read_flows(tx, self._checked(filters))

    def ratings(self, *, game: Ids = None, account: Ids = None) -> pd.DataFrame:
        """Return a row for each account and game, best first within each game."""
        with self._reading() as tx:
            return ratings.read_ratings(tx, self._checked({"game": game, "account": account}))

    def history(
        self, *, k: Sequence[Sequence[float]] | None = None, **filters: Unpack[Filters]
    ) -> pd.DataFrame:
        """Return every change of rating, from tables and decisions, in the order of rating.

        With ``k``, the changes are computed as if the setting ``rating.k`` had that value.
        """
        with self._reading() as tx:
            home, checked, inputs = (
                self._workspace.home,
                self._checked(filters),
                self._scan_inputs(tx),
            )
            if inputs and k is not None:
                steps = changed_settings(self._workspace.settings, {"rating.k": k}).rating.k
                inputs = replace(inputs, rating=inputs.rating.model_copy(update={"k": steps}))
            return self._local(ratings.read_history(tx, home, inputs, checked))

    def _scan_inputs(self, tx: Connection) -> ScanInputs | None:
        return published_inputs(tx)

    def _checked(self, filters: Filters) -> CheckedFilters:
        return check_filters(filters, self._zone)

    @contextmanager
    def _reading(self) -> Iterator[Connection]:
        with plain_failures(), reading(self._workspace.db) as tx:
            yield tx

    def _local(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Convert every time column to the site's time zone."""
        times = [str(name) for name, kind in frame.dtypes.items() if kind.kind == "M"]
        return frame.assign(**{name: frame[name].dt.tz_convert(self._zone) for name in times})


@contextmanager
def plain_failures() -> Iterator[None]:
    """Raise failures of the database and of files as `FairplayError`, in plain words."""
    try:
        yield
    except DBAPIError as error:
        raise FairplayError(f"the database failed: {describe_database_error(error)}") from None
    except OSError as error:
        raise FairplayError(f"cannot use {error.filename or 'a cache'}: {error.strerror}") from None
