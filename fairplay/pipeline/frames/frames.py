"""The frames of play, which a site and a detector's view of it both have."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Unpack

import pandas as pd
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from fairplay.core.errors import FairplayError
from fairplay.core.settings import changed_settings
from fairplay.pipeline.frames import chips, play, ratings
from fairplay.pipeline.frames.decisions import read_decisions
from fairplay.pipeline.frames.filters import Choice, Filters, Ids, choice_of
from fairplay.store.database import explained, reading
from fairplay.store.scan_inputs import ScanInputs, published_inputs
from fairplay.store.workspace import Workspace


class Frames:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._zone = workspace, workspace.settings.site.zone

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
        with plain_failures():
            return self._local(read_decisions(self._workspace, self._choice(filters), odds=odds))

    def pairs(self, *, min_tables: int = 1, **filters: Unpack[Filters]) -> pd.DataFrame:
        """A row for each account and opponent, so two for each pair; most tables first."""
        with self._reading() as tx:
            return self._local(play.read_pairs(tx, self._choice(filters), min_tables))

    def chips(self, **filters: Unpack[Filters]) -> pd.DataFrame:
        """A row for each seat of a table with moves, with its ``net`` chips."""
        with self._reading() as tx:
            return self._local(chips.read_chips(tx, self._choice(filters)))

    def flows(self, **filters: Unpack[Filters]) -> pd.DataFrame:
        """A row for each account that paid another; the greatest ``net`` flow first."""
        with self._reading() as tx:
            return chips.read_flows(tx, self._choice(filters))

    def ratings(self, *, game: Ids = None, account: Ids = None) -> pd.DataFrame:
        """A row for each account and game, best first in each game."""
        with self._reading() as tx:
            return ratings.read_ratings(tx, self._choice({"game": game, "account": account}))

    def history(
        self, *, k: Sequence[Sequence[float]] | None = None, **filters: Unpack[Filters]
    ) -> pd.DataFrame:
        """A row for each rated seat and each decision's line, in the order in which they count.

        With ``k``, they are as they would be under that value of the setting ``rating.k``.
        """
        with self._reading() as tx:
            home, choice, basis = self._workspace.home, self._choice(filters), self._basis(tx)
            if basis and k is not None:
                steps = changed_settings(self._workspace.settings, {"rating.k": k}).rating.k
                basis = replace(basis, rating=basis.rating.model_copy(update={"k": steps}))
            return self._local(ratings.read_history(tx, home, basis, choice))

    def _basis(self, tx: Connection) -> ScanInputs | None:
        return published_inputs(tx)

    def _choice(self, filters: Filters) -> Choice:
        return choice_of(filters, self._zone)

    @contextmanager
    def _reading(self) -> Iterator[Connection]:
        with plain_failures(), reading(self._workspace.db) as tx:
            yield tx

    def _local(self, frame: pd.DataFrame) -> pd.DataFrame:
        times = [str(name) for name, kind in frame.dtypes.items() if kind.kind == "M"]
        return frame.assign(**{name: frame[name].dt.tz_convert(self._zone) for name in times})


@contextmanager
def plain_failures() -> Iterator[None]:
    try:
        yield
    except DBAPIError as error:
        raise FairplayError(f"the database failed: {explained(error)}") from None
    except OSError as error:
        raise FairplayError(f"cannot use {error.filename or 'a cache'}: {error.strerror}") from None
