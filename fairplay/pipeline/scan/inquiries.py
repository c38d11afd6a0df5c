"""This module runs the detectors on chosen accounts, whether or not the last scan flagged them."""

from collections.abc import Sequence
from dataclasses import replace

from fairplay.core.errors import FairplayError
from fairplay.core.settings import ScanSettings
from fairplay.detection.flags import Flag
from fairplay.detection.inquiry import inquire
from fairplay.moderation.seating import has_played
from fairplay.pipeline.scan.detection import with_runner
from fairplay.pipeline.scan.report import ScanReport
from fairplay.pipeline.scan.window import read_window
from fairplay.rating.elo import NO_ADJUSTMENTS
from fairplay.store.database import reading
from fairplay.store.frames import last_table_row
from fairplay.store.workspace import Workspace

_ONE_PROCESS = ScanSettings(workers=1)


def examine_accounts(
    workspace: Workspace, report: ScanReport, accounts: Sequence[str]
) -> list[Flag]:
    """Return what `inquire` finds about one or two accounts.

    The list is empty if the scan had no null model, or if an account has no table within the
    detection window.
    """
    with reading(workspace.db) as tx:
        for account in accounts:
            if not has_played(tx, account):
                raise FairplayError(f"no stored table has the account {account!r}")
        site = read_window(
            tx, workspace.home, workspace.settings, last_table_row(tx), NO_ADJUSTMENTS
        ).site
    if report.model is None or report.threshold is None or not set(accounts) <= set(site.player_of):
        return []
    threshold, players = report.threshold, [site.player_of[account] for account in accounts]
    without_workers = replace(
        workspace, settings=workspace.settings.model_copy(update={"scan": _ONE_PROCESS})
    )
    return with_runner(
        without_workers,
        site,
        lambda runner, load: inquire(runner, load, threshold, players) if runner else [],
    )
