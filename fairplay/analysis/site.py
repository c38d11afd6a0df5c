"""This module defines `Site`, the public, read-only view of a site."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, Self

import pandas as pd
from pydantic import TypeAdapter
from sqlalchemy import Connection

from fairplay.analysis import finding_frames, moderation_frames
from fairplay.analysis.backtest import Backtest, BacktestRunner, compare
from fairplay.analysis.demo import SIMULATION
from fairplay.analysis.selfcheck.report import SelfCheck
from fairplay.analysis.selfcheck.running import run_selfcheck
from fairplay.core.api_fields import SITE
from fairplay.core.errors import FairplayError
from fairplay.core.settings_loading import changed_settings
from fairplay.moderation.access.roles import OPERATOR
from fairplay.moderation.cases.decided import standing_decisions
from fairplay.moderation.views.audits import read_account_audit
from fairplay.moderation.views.connections import read_connections
from fairplay.moderation.views.table_reviews import review_table
from fairplay.pipeline.detectors.interface import Detector
from fairplay.pipeline.frames.filters import Ids, Moment, read_ids
from fairplay.pipeline.frames.frames import Frames, plain_failures
from fairplay.store.scans import published
from fairplay.store.workspace import Workspace


class Site(Frames):
    """A site's data as DataFrames, from `fairplay.open`. Each call reads the current data.

    The filters ``game``, ``account`` and ``table_id`` each take one id or many. ``since`` keeps the
    tables that ended at or after a time, and ``until`` those that ended before one. All times,
    given and returned, are in the site's time zone. Failures raise `FairplayError`.
    """

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._trials = BacktestRunner(workspace)

    @property
    def home(self) -> Path:
        """The folder that holds the site's caches, and its database unless a URL names another."""
        return self._workspace.home

    @property
    def simulated(self) -> bool:
        """Whether this is a demo's home, whose play is simulated."""
        return (self.home / SIMULATION / "truth.json").exists()

    @property
    def scanned_at(self) -> datetime | None:
        """When the last scan finished. Until one has, there are no ratings and no flags."""
        with plain_failures(), published(self._workspace.db) as last:
            finished = last.scan.finished_at if last else None
        return finished and finished.astimezone(self._zone)

    def flags(self, *, kind: Ids = None, account: Ids = None, leads: bool = False) -> pd.DataFrame:
        """Return the flags that await a decision, strongest first. ``leads`` adds the leads.

        `backtest` also lists the flags that have been decided.
        """
        kinds, accounts = read_ids("kind", kind), read_ids("account", account)
        with self._reading() as tx:
            return finding_frames.read_flags(tx, kinds, accounts, leads=leads)

    def verdicts(self, *, account: Ids = None) -> pd.DataFrame:
        """Return a row for each decision on a case, oldest first, including reversed ones."""
        with self._reading() as tx:
            return self._local(finding_frames.read_case_decisions(tx, read_ids("account", account)))

    def cases(
        self, *, account: Ids = None, since: Moment = None, until: Moment = None
    ) -> pd.DataFrame:
        """Return a row for each case, with its standing decision.

        ``since`` and ``until`` apply to the time when the case was opened.
        """
        return self._listed(moderation_frames.read_cases, "opened_at", since, until, account)

    def reports(
        self, *, account: Ids = None, since: Moment = None, until: Moment = None
    ) -> pd.DataFrame:
        """Return a row for each player's report. ``account`` selects by the reported account."""
        return self._listed(moderation_frames.read_reports, "at", since, until, account)

    def appeals(
        self, *, account: Ids = None, since: Moment = None, until: Moment = None
    ) -> pd.DataFrame:
        """Return a row for each appeal. Its ``status`` tells what became of the decision."""
        return self._listed(moderation_frames.read_appeals, "at", since, until, account)

    def labels(
        self, *, account: Ids = None, since: Moment = None, until: Moment = None
    ) -> pd.DataFrame:
        """Return a row for each label, including those that were lifted or have ended."""
        return self._listed(moderation_frames.read_labels, "at", since, until, account)

    def scans(self, *, since: Moment = None, until: Moment = None) -> pd.DataFrame:
        """Return a row for each scan, with its figures if it finished."""
        return self._listed(moderation_frames.read_scans, "started_at", since, until)

    def audit(self, *, since: Moment = None, until: Moment = None) -> pd.DataFrame:
        """Return a row for each entry of the audit log, including Fairplay's own changes to
        cases."""
        return self._listed(moderation_frames.read_audit, "at", since, until)

    def review(self, table_id: str) -> dict[str, Any]:
        """Review one table: did a player give chips, or the game, to another? No scan is needed.

        The result is the JSON object of ``GET /api/v1/table-reviews/{id}``.
        """
        with plain_failures():
            return self._as_json(review_table(self._workspace, table_id, by=OPERATOR))

    def account_audit(self, account: str) -> dict[str, Any]:
        """Return every test of the last scan on one account, with its luck, sources and hours.

        The result is the JSON object of ``GET /api/v1/account-audits/{account}``.
        """
        with plain_failures():
            return self._as_json(read_account_audit(self._workspace, account, by=OPERATOR))

    def connections(self, account: str) -> dict[str, Any]:
        """Return the accounts that share a device, an identity or a private address with this one.

        The result is the JSON object of ``GET /api/v1/connections/{account}``.
        """
        with plain_failures():
            return self._as_json(read_connections(self._workspace, account, by=OPERATOR))

    def selfcheck(self, progress: Callable[[str, float | None], None] | None = None) -> SelfCheck:
        """Estimate how often detection is wrong here, and what it misses. Nothing is published.

        ``progress`` is called with the name of the current step, and with the finished share of
        that step or None.
        """
        with plain_failures():
            return run_selfcheck(self._workspace, progress or (lambda caption, share: None))

    def backtest(
        self, settings: Mapping[str, object] | None = None, *, detectors: Iterable[Detector] = ()
    ) -> Backtest:
        """Detect under the current settings and under others, and compare. Nothing is published.

        ``settings`` is such as ``{"detect.false_flag_share": 0.1}``. The trial also runs the
        ``detectors``. Both runs ignore all decisions, so with no arguments this gives every flag,
        decided or not, under one model.
        """
        for key in settings or ():
            if not key.startswith(("detect.", "rating.")):
                raise FairplayError(
                    f"a backtest takes settings of detect and rating, such as"
                    f" 'detect.false_flag_share', not {key!r}"
                )
        other = changed_settings(self._workspace.settings, settings or {})
        with plain_failures():
            current, trial = self._trials.current_and_other(other, [*detectors])
        for name, why in trial.failures.items():
            warnings.warn(f"the detector {name} failed: {why}", stacklevel=2)
        with self._reading() as tx:
            found = compare(current.flags, trial.flags, standing_decisions(tx))
        return Backtest(found.flags, self._local(found.verdicts), trial.failures)

    def close(self) -> None:
        """Close the connections to the database. A later call connects again."""
        self._workspace.db.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Fairplay site in {self.home}{', simulated' if self.simulated else ''}>"

    def _as_json(self, answer: object) -> dict[str, Any]:
        """Convert a dataclass as the HTTP API does, with its messages as English sentences."""
        SITE.set(self._workspace.settings.site)
        converted: dict[str, Any] = TypeAdapter(type(answer)).dump_python(answer, mode="json")
        return converted

    def _listed(
        self,
        read: Callable[[Connection], pd.DataFrame],
        time: str,
        since: Moment,
        until: Moment,
        account: Ids = None,
    ) -> pd.DataFrame:
        """Read a frame, and filter its rows by account and by the column that ``time`` names."""
        checked = self._checked({"since": since, "until": until, "account": account})
        with self._reading() as tx:
            frame = read(tx)
        at, keep = frame[time].astype("int64"), pd.Series(True, frame.index)
        if checked.since is not None:
            keep &= at >= checked.since
        if checked.until is not None:
            keep &= at < checked.until
        if checked.accounts is not None:
            named = frame["accounts"].explode() if "accounts" in frame else frame["account"]
            keep &= named.isin(checked.accounts).groupby(level=0).any()
        return self._local(frame[keep].reset_index(drop=True))
