"""This module compares the flags of two settings with each other, and with moderators' decisions.

A backtest runs detection as if no moderator had decided anything, and publishes nothing.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from fairplay.analysis.finding_frames import FLAGS, case_decisions_frame
from fairplay.core.policy import ACTIONS, FLAG_KINDS, PARTNER_KINDS, SOLO_KINDS
from fairplay.core.settings import Settings
from fairplay.detection.flags import Flag
from fairplay.moderation.cases.decided import Decision
from fairplay.moderation.cases.evidence import is_about
from fairplay.pipeline.detectors.interface import Detector
from fairplay.pipeline.detectors.running import Detection
from fairplay.pipeline.frames.columns import TEXT, frame_of
from fairplay.pipeline.scan.detection import run_trial
from fairplay.pipeline.scan.window import read_window
from fairplay.rating.elo import NO_ADJUSTMENTS
from fairplay.store.database import reading
from fairplay.store.frames import last_table_row
from fairplay.store.scan_inputs import published_inputs
from fairplay.store.workspace import Workspace


class BacktestRunner:
    """Runs detection for backtests, and remembers the flags of the current settings."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        # The key is the row id of the last table that the run saw.
        self._current: dict[int, Detection] = {}

    def current_and_other(
        self, other: Settings, detectors: Sequence[Detector]
    ) -> tuple[Detection, Detection]:
        """Run detection under the current settings and under ``other``.

        Both runs use the tables of the last scan, whose model is already cached. Before the first
        scan they use all stored tables.
        """
        workspace, own = self._workspace, self._workspace.settings
        with reading(workspace.db) as tx:
            inputs = published_inputs(tx)
            last_row = inputs.last_row if inputs else last_table_row(tx)

        def under(settings: Settings, detectors: Sequence[Detector]) -> Detection:
            # Moderators' decisions are left out, because a settled table or an annulled gain would
            # hide a case that was already decided.
            with reading(workspace.db) as tx:
                site = read_window(tx, workspace.home, settings, last_row, NO_ADJUSTMENTS).site
            trial = replace(workspace, settings=settings)
            return run_trial(trial, site, detectors=detectors)

        if last_row not in self._current:
            self._current = {last_row: under(own, ())}
        current = self._current[last_row]
        return current, current if other == own and not detectors else under(other, detectors)


_OUTCOMES = ("sanctioned", "dismissed")


@dataclass(frozen=True, eq=False, repr=False)
class Backtest:
    """What `Site.backtest` found.

    ``flags`` has the trial's flags and leads, and the flags that it drops. Beside the columns
    of `Site.flags`, ``change`` is kept, added, dropped, regrouped or lead, and ``verdict`` is
    the outcome of the latest decision on those accounts, if there is one.

    ``verdicts`` has the decisions that stand. Beside the columns of `Site.verdicts`, ``outcome``
    is sanctioned or dismissed, and ``current`` and ``trial`` tell whether each queues the case.

    ``problems`` has the error of each of the trial's detectors that failed, by its name.
    """

    flags: pd.DataFrame
    verdicts: pd.DataFrame
    problems: dict[str, str] = field(default_factory=dict)

    @property
    def agreement(self) -> pd.DataFrame:
        """Count the ``cases`` of each outcome, and those that ``current`` and ``trial`` queue."""
        counted = self.verdicts.assign(cases=1).groupby("outcome")[["cases", "current", "trial"]]
        return counted.sum().reindex(_OUTCOMES, fill_value=0).astype("int64")

    def __repr__(self) -> str:
        count = self.flags["change"].value_counts()
        changes = ("kept", "added", "dropped", "regrouped")
        return f"Flags: {', '.join(f'{count.get(c, 0)} {c}' for c in changes)}.\n{self.agreement}"


def compare(current: Sequence[Flag], trial: Sequence[Flag], standing: list[Decision]) -> Backtest:
    """Compare a trial's flags with the current flags, and both with the standing decisions."""
    before, after = (_FlagIndex([flag for flag in run if flag.queued]) for run in (current, trial))
    changes = [(flag, _change(flag, before)) for flag in trial if flag.queued]
    dropped = [flag for flag in before.flags if not any(after.like(flag))]
    changes += [(flag, "dropped") for flag in dropped]
    # A dropped flag usually remains as a lead of the trial, and must be listed only once.
    gone = {(flag.kind, flag.detector, frozenset(flag.accounts)) for flag in dropped}
    leads = (flag for flag in trial if not flag.queued)
    changes += [
        (f, "lead") for f in leads if (f.kind, f.detector, frozenset(f.accounts)) not in gone
    ]

    judged: dict[int, str] = {}
    everything = _FlagIndex([flag for flag, _ in changes])
    for decision in standing:  # The decisions come oldest first, so the latest one prevails.
        judged |= {id(flag): _outcome(decision) for flag in everything.judged_by(decision)}

    def row(flag: Flag, change: str) -> dict[str, Any]:
        # The row is a copy, because the analyst may change it and the next backtest uses these
        # flags again.
        words = deepcopy(flag.in_words()) | {"queued": change not in ("dropped", "lead")}
        return words | {"change": change, "verdict": judged.get(id(flag))}

    def queued_by(queue: _FlagIndex) -> "pd.Series[bool]":
        return pd.Series([any(queue.judged_by(decision)) for decision in standing], dtype=bool)

    verdicts = case_decisions_frame(standing).assign(
        outcome=frame_of(({"is": _outcome(each)} for each in standing), {"is": TEXT})["is"],
        current=queued_by(before),
        trial=queued_by(after),
    )
    rows = (row(*pair) for pair in changes)
    return Backtest(frame_of(rows, {"change": TEXT, "verdict": TEXT} | FLAGS), verdicts)


class _FlagIndex:
    """Looks flags up by the accounts that they are about.

    Boosting and kingmaking count as one category, because the same group can be flagged as either.
    Being linked as one person is a different accusation, which neither confirms nor replaces those.
    A flag about one account's own play, such as sandbagging, matches only flags and decisions about
    that account alone.
    """

    def __init__(self, flags: Sequence[Flag]) -> None:
        self.flags = flags
        self._naming: dict[str, list[Flag]] = defaultdict(list)
        for flag in flags:
            for account in flag.accounts:
                self._naming[account].append(flag)

    def like(self, flag: Flag) -> Iterator[Flag]:
        """Yield the flags of the same category that are about the same accounts."""
        return self._about(flag.accounts, [flag.kind])

    def judged_by(self, decision: Decision) -> Iterator[Flag]:
        """Yield the flags that a decision was about.

        A case that was opened by hand has no kind of flag, and so matches every kind.
        """
        kinds = set(decision.terms.kinds).intersection(FLAG_KINDS)
        return self._about(decision.terms.suspects, kinds or FLAG_KINDS)

    def _about(self, accounts: Collection[str], kinds: Collection[str]) -> Iterator[Flag]:
        categories = set(map(_category, kinds))
        if len(accounts) > 1:
            categories -= SOLO_KINDS
        for account in accounts:
            for flag in self._naming.get(account, ()):
                if _category(flag.kind) in categories and is_about(flag.accounts, accounts):
                    yield flag


def _category(kind: str) -> str:
    return "partner play" if kind in PARTNER_KINDS else kind


def _change(flag: Flag, before: _FlagIndex) -> str:
    """Tell whether a trial's flag is added, kept or regrouped, compared with the current flags."""
    earlier = [set(other.accounts) for other in before.like(flag)]
    if not earlier:
        return "added"
    return "kept" if set(flag.accounts) in earlier else "regrouped"


def _outcome(decision: Decision) -> str:
    return "sanctioned" if ACTIONS[decision.terms.action].sanctions else "dismissed"
