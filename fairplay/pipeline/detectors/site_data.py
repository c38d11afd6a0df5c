"""This module gives an analyst's detector its view of the site."""

from collections.abc import Collection
from copy import copy
from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd
from sqlalchemy import Connection

from fairplay.detection.data.site import SiteArrays
from fairplay.pipeline.frames.filters import CheckedFilters, Filters, Ids, read_ids
from fairplay.pipeline.frames.frames import Frames
from fairplay.pipeline.frames.ratings import folded_under
from fairplay.records.times import to_microseconds
from fairplay.store.scan_inputs import ScanInputs
from fairplay.store.workspace import Workspace


class SiteData(Frames):
    """The frames of `fairplay.Site`, limited to the tables that this scan examines."""

    def __init__(self, workspace: Workspace, site: SiteArrays, inputs: ScanInputs | None) -> None:
        super().__init__(workspace)
        tables = site.tables
        self._site = site
        self._hidden_tables = frozenset[str]()
        self._last_row = int(tables["row"].max()) if len(tables) else 0
        self._since = to_microseconds(tables["ended_at"].iloc[0]) if len(tables) else 0
        self._inputs = inputs or ScanInputs(0, "", self._last_row, workspace.settings.rating)

    def shared_tables(self, account: str, *others: str) -> list[str]:
        """Return the ids of the tables at which all of these accounts sat, oldest first."""
        site, names = self._site, read_ids("account", (account, *others)) or []
        if not all(name in site.player_of for name in names):
            return []
        rows = reduce(np.intersect1d, (site.tables_played(site.player_of[n]) for n in names))
        table_ids = (site.table_ids[row] for row in rows)
        return [table_id for table_id in table_ids if table_id not in self._hidden_tables]

    def ratings(self, *, game: Ids = None, account: Ids = None) -> pd.DataFrame:
        """Return a row for each account and game, with the best rating first in each game."""
        with self._reading() as tx:
            final = folded_under(tx, self._workspace.home, self._inputs).final
        for column, given in ("game", game), ("account", account):
            if (ids := read_ids(column, given)) is not None:
                final = final[final[column].isin(ids)]
        return final.reset_index(drop=True)

    def _without(self, table_ids: Collection[str]) -> "SiteData":
        """Return a view whose frames leave these tables out. Ratings still count them."""
        view = copy(self)
        view._hidden_tables = frozenset(table_ids)
        return view

    def _scan_inputs(self, tx: Connection) -> ScanInputs:
        return self._inputs

    def _checked(self, filters: Filters) -> CheckedFilters:
        choice = super()._checked(filters)
        since = self._since if choice.since is None else max(choice.since, self._since)
        hidden = list(self._hidden_tables)
        return replace(choice, since=since, last_row=self._last_row, hidden_tables=hidden)
