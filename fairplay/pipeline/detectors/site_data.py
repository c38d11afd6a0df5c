"""A detector's view of the site."""

from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np
import pandas as pd
from sqlalchemy import Connection

from fairplay.detection.data.site import MovesLoader, SiteArrays
from fairplay.detection.flags import Flag, Threshold
from fairplay.detection.runner import Runner
from fairplay.pipeline.frames.filters import Choice, Filters, Ids, read_ids
from fairplay.pipeline.frames.frames import Frames
from fairplay.pipeline.frames.ratings import folded_under
from fairplay.records.times import to_microseconds
from fairplay.store.scan_inputs import ScanInputs
from fairplay.store.workspace import Workspace


@dataclass(slots=True)
class Run:
    """One scan's arrays and model, and what its detectors have found so far."""

    site: SiteArrays
    runner: Runner | None  # None where there is too little play to learn from.
    load: MovesLoader
    false_share: float
    flags: list[Flag] = field(default_factory=list)
    threshold: Threshold | None = None


class SiteData(Frames):
    """The frames of `fairplay.Site`, held to the tables that this scan judges."""

    def __init__(self, workspace: Workspace, run: Run, basis: ScanInputs | None) -> None:
        super().__init__(workspace)
        tables, self._run = run.site.tables, run
        self._last_row = int(tables["row"].max()) if len(tables) else 0
        self._since = to_microseconds(tables["ended_at"].iloc[0]) if len(tables) else 0
        self._own_basis = basis or ScanInputs(0, "", self._last_row, workspace.settings.rating)

    def shared_tables(self, account: str, *others: str) -> list[str]:
        """The ids of the tables at which all of these accounts sat, oldest first."""
        site, names = self._run.site, read_ids("account", (account, *others)) or []
        if not all(name in site.player_of for name in names):
            return []
        shared = reduce(np.intersect1d, (site.tables_played(site.player_of[n]) for n in names))
        return [site.table_ids[table] for table in shared]

    def ratings(self, *, game: Ids = None, account: Ids = None) -> pd.DataFrame:
        """A row for each account and game, best first in each game."""
        with self._reading() as tx:
            final = folded_under(tx, self._workspace.home, self._own_basis).final
        for name, given in ("game", game), ("account", account):
            final = (
                final if (ids := read_ids(name, given)) is None else final[final[name].isin(ids)]
            )
        return final.reset_index(drop=True)

    def _basis(self, tx: Connection) -> ScanInputs:
        return self._own_basis

    def _choice(self, filters: Filters) -> Choice:
        choice = super()._choice(filters)
        since = self._since if choice.since is None else max(choice.since, self._since)
        return replace(choice, since=since, last_row=self._last_row)
