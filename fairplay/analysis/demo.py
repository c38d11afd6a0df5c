"""This module builds the notebooks' demo: half a year of simulated play and decisions."""

import gzip
import json
import os
import shutil
import sys
from datetime import datetime, timedelta
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import func, select

from fairplay.core.errors import FairplayError
from fairplay.core.settings import Environment, ScanSettings, Settings
from fairplay.moderation.access.roles import Actor, Role
from fairplay.moderation.cases.casework import open_case_by_hand
from fairplay.moderation.cases.decided import standing_decisions
from fairplay.moderation.cases.evidence import is_about
from fairplay.moderation.cases.queue import Case, CaseFilter, list_cases
from fairplay.moderation.decisions.deciding import decide_case
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.pipeline.importing.importer import import_files
from fairplay.pipeline.scan.stages import run_scan
from fairplay.simulator.families import DEFAULT_FAMILIES
from fairplay.simulator.site import SitePlan, write_site
from fairplay.store.database import reading
from fairplay.store.scans import published
from fairplay.store.schema import REVISION, tables
from fairplay.store.workspace import Workspace, open_workspace

# This folder of a demo's home holds the simulated records and their truth.
SIMULATION = "simulated"

_FAMILIES = (*DEFAULT_FAMILIES, "greedy-superuser")
_PLAN = SitePlan(tables=3000, accounts=250, days=177, cheats=len(_FAMILIES), families=_FAMILIES)
_MODERATOR = Actor("simulated moderator", Role.MODERATOR)
_REASON = "Simulated decision, taken from the simulation's truth."
_CLEARED = 4  # This many innocent households are reported and then cleared.


def demo_home() -> Path:
    """Return the demo's home, and build it first if this release has not yet done so.

    The home is built under another name and then renamed, so it is never seen half finished.
    """
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser().absolute()
    home = cache / "fairplay" / f"demo-{version('fairplay')}-{REVISION}"
    draft = home.with_name(f"{home.name}.part")
    try:
        home.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{home}.lock"):  # Several notebooks may start at once.
            if not home.exists():
                print(f"Simulating a demo site, once, in {home}", file=sys.stderr)
                shutil.rmtree(draft, ignore_errors=True)
                _make(draft)
                draft.rename(home)
    except OSError as error:
        raise FairplayError(f"cannot make the demo in {home.parent}: {error.strerror}") from None
    return home


def _make(home: Path) -> None:
    site = write_site(_PLAN, home / SIMULATION)
    settings = Settings(scan=ScanSettings(workers=1))
    with open_workspace(Environment(home, None, settings)) as workspace:
        if failures := import_files(workspace, [site.tables_path]).failures:
            raise FairplayError(failures[0])
        run_scan(workspace)
        with reading(workspace.db) as tx:
            last = tx.execute(select(func.max(tables.c.ended_at))).scalar_one()
        truth = json.loads(site.truth_path.read_bytes())
        _moderate(workspace, truth, last + timedelta(hours=1))
        _stage_return(workspace, site.tables_path, last + timedelta(hours=3))


def _stage_return(workspace: Workspace, records: Path, at: datetime) -> None:
    """Let a new account play one table on a removed account's device, and scan again."""
    with reading(workspace.db) as tx:
        sanctions = [each.sanctions for each in standing_decisions(tx)]
    removed = {account for each in sanctions for account in each if each[account] == "remove"}
    with gzip.open(records) as lines:
        seats = [seat for line in lines for seat in json.loads(line)["seats"]]
    device = next(seat["device"] for seat in seats if seat["account"] in removed)
    opponent = next(seat["account"] for seat in reversed(seats) if seat["account"] not in removed)
    table = {
        "table_id": "comeback",
        "ended_at": at.isoformat(),
        "rated": False,
        "seats": [
            {"account": "newcomer", "device": device, "rank": 1},
            {"account": opponent, "rank": 2},
        ],
    }
    path = records.with_name("return.jsonl")
    path.write_text(json.dumps(table), "utf-8")
    import_files(workspace, [path])
    run_scan(workspace)


def _moderate(workspace: Workspace, truth: Any, now: datetime) -> None:
    """Decide about half of the cases, and some more that players might have raised.

    The extra cases are about cheats whom the scan missed, and about innocent households.
    """
    groups = [group["accounts"] for group in truth["cheats"]]
    plots = [set(accounts) for accounts in (*groups, *truth["people"])]
    cases = list_cases(workspace, CaseFilter(), by=_MODERATOR, now=now).items
    # The strongest case of self-play and the superuser's stay open, for the notebooks to study.
    self_play = [case for case in cases if {"boosting", "multi_account"} <= set(case.kinds)]
    others = [case for case in cases if "superuser" not in case.kinds and case not in self_play[:1]]
    for place, case in enumerate(others):
        asked = _decision_on(case, plots)
        if asked.action == "reset" or place % 2 == 0:
            decide_case(workspace, case.id, asked, by=_MODERATOR, now=now)

    missed = [g for g in groups if len(g) > 1 and not any(is_about(g, c.accounts) for c in cases)]
    taken = set[str]().union(*plots, *(case.accounts for case in cases))
    with published(workspace.db) as last:
        sharing = [sorted(notice.accounts) for notice in last.notices()] if last else []
    households = sorted({tuple(h) for h in sharing if len(h) == 2 and taken.isdisjoint(h)})
    raised = [(group, DecisionRequest("warn", _REASON)) for group in missed]
    raised += [(list(pair), DecisionRequest("dismiss", _REASON)) for pair in households[:_CLEARED]]
    for accounts, asked in raised:
        opened = open_case_by_hand(
            workspace, accounts, "Simulated complaint.", by=_MODERATOR, now=now
        )
        decide_case(workspace, opened, asked, by=_MODERATOR, now=now)


def _decision_on(case: Case, plots: list[set[str]]) -> DecisionRequest:
    """Return the decision that a moderator who knew the simulation's truth would make."""
    guilty = set[str]().union(*(plot for plot in plots if is_about(plot, case.accounts)))
    culprits = [account for account in case.accounts if account in guilty]
    if not culprits:
        return DecisionRequest("dismiss", _REASON)
    if "boosting" in case.kinds and case.beneficiary in culprits:
        others = [account for account in culprits if account != case.beneficiary]
        return DecisionRequest("reset", _REASON, primary=case.beneficiary, secondaries=others)
    return DecisionRequest("warn", _REASON, accounts=culprits)
