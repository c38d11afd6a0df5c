"""Detection as if no moderator had decided anything. It publishes nothing."""

from dataclasses import replace

from fairplay._detect.data.site import Site
from fairplay._detect.flags import Flag
from fairplay._rating.elo import rate
from fairplay._scan.detection import run_detection
from fairplay._scan.workspace import Workspace
from fairplay._settings import Settings
from fairplay._store.database import reading
from fairplay._store.frames import last_table_row, read_frames
from fairplay._store.ledgers import published_basis


class Trials:
    """Remembers the flags of the current settings, which every backtest compares with."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._current: dict[int, list[Flag]] = {}  # By the last table that they saw.

    def current_and_other(self, other: Settings) -> tuple[list[Flag], list[Flag]]:
        """On the tables of the last scan, whose model is at hand; before any scan, on all."""
        workspace, own = self._workspace, self._workspace.settings
        with reading(workspace.db) as tx:
            basis = published_basis(tx, own.rating)
            last_row = basis.last_row if basis else last_table_row(tx)
            tables, seats = read_frames(tx, last_row)

        def flags_under(settings: Settings) -> list[Flag]:
            # No verdict goes in: a settled table or an annulled gain would hide a decided case.
            site = Site(tables, seats, rate(tables, seats, settings.rating).lines["change"])
            trial = replace(workspace, settings=settings)
            return run_detection(trial, site, None, lambda caption, share: None)[0].flags

        if last_row not in self._current:
            self._current = {last_row: flags_under(own)}
        current = self._current[last_row]
        return current, current if other == own else flags_under(other)
