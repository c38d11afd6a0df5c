"""Detection as if no moderator had decided anything. It publishes nothing."""

from collections.abc import Sequence
from dataclasses import replace

from fairplay._detectors.interface import Detector
from fairplay._detectors.running import Detection
from fairplay._rating.elo import NO_ADJUSTMENTS
from fairplay._scan.detection import run_detection
from fairplay._scan.window import read_window
from fairplay._settings import Settings
from fairplay._store.basis import published_basis
from fairplay._store.database import reading
from fairplay._store.frames import last_table_row
from fairplay._workspace import Workspace


class Trials:
    """Remembers the flags of the current settings, which every backtest compares with."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._current: dict[int, Detection] = {}  # By the last table that they saw.

    def current_and_other(
        self, other: Settings, detectors: Sequence[Detector]
    ) -> tuple[Detection, Detection]:
        """On the tables of the last scan, whose model is at hand; before any scan, on all."""
        workspace, own = self._workspace, self._workspace.settings
        with reading(workspace.db) as tx:
            basis = published_basis(tx, own.rating)
            last_row = basis.last_row if basis else last_table_row(tx)

        def under(settings: Settings, detectors: Sequence[Detector]) -> Detection:
            # No verdict goes in: a settled table or an annulled gain would hide a decided case.
            with reading(workspace.db) as tx:
                site = read_window(tx, workspace.home, settings, last_row, NO_ADJUSTMENTS).site
            trial = replace(workspace, settings=settings)
            return run_detection(trial, site, None, lambda *_: None, detectors=detectors)[0]

        if last_row not in self._current:
            self._current = {last_row: under(own, ())}
        current = self._current[last_row]
        return current, current if other == own and not detectors else under(other, detectors)
