"""Asking the last scan about accounts that it may not have flagged."""

from collections.abc import Sequence
from functools import partial

from threadpoolctl import threadpool_limits

from fairplay._detect.flags import Flag
from fairplay._detect.inquiry import inquire
from fairplay._detect.site import Site
from fairplay._errors import FairplayError
from fairplay._rating.elo import rate
from fairplay._scan.batches import load_batches
from fairplay._scan.models import stored_model, stored_norms
from fairplay._scan.report import ScanReport
from fairplay._scan.workspace import Workspace
from fairplay._store.frames import read_site


def examine_accounts(
    workspace: Workspace, report: ScanReport, accounts: Sequence[str]
) -> list[Flag]:
    """`inquire` about one account or two. It is empty where the scan had no model."""
    tables, seats = read_site(workspace.db)
    site = Site(tables, seats, rate(tables, seats, workspace.settings.rating).lines["change"])
    for account in accounts:
        if account not in site.player_of:
            raise FairplayError(f"no stored table has the account {account!r}")
    if report.model is None or report.bar is None:
        return []
    model, norms = (
        stored_model(workspace.home, report.model),
        stored_norms(workspace.home, report.files),
    )
    if model is None or norms is None:
        raise FairplayError(
            f"the last scan's model is not in {workspace.home}; run `fairplay scan` again"
        )
    players = [site.player_of[account] for account in accounts]
    with threadpool_limits(1):
        return inquire(site, partial(load_batches, workspace), model, norms, report.bar, players)
