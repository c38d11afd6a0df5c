"""Compare the flags of two settings with each other, and with moderators' decisions.

A backtest runs detection as if no moderator had decided anything, and publishes nothing.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from fairplay.analysis.finding_frames import FLAGS, verdicts_frame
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
            basis = published_inputs(tx)
            last_row = basis.last_row if basis else last_table_row(tx)

        def under(settings: Settings, detectors: Sequence[Detector]) -> Detection:
            # No verdict goes in: a settled table or an annulled gain would hide a decided case.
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
    the outcome of the latest verdict on those accounts, if there is one.

    ``verdicts`` has the verdicts that stand. Beside the columns of `Site.verdicts`, ``outcome``
    is sanctioned or dismissed, and ``current`` and ``trial`` tell whether each queues the case.

    ``problems`` has the error of each of the trial's detectors that failed, by its name.
    """

    flags: pd.DataFrame
    verdicts: pd.DataFrame
    problems: dict[str, str] = field(default_factory=dict)

    @property
    def agreement(self) -> pd.DataFrame:
        """For each outcome, its ``cases`` and how many ``current`` and ``trial`` queue."""
        counted = self.verdicts.assign(cases=1).groupby("outcome")[["cases", "current", "trial"]]
        return counted.sum().reindex(_OUTCOMES, fill_value=0).astype("int64")

    def __repr__(self) -> str:
        count = self.flags["change"].value_counts()
        changes = ("kept", "added", "dropped", "regrouped")
        return f"Flags: {', '.join(f'{count.get(c, 0)} {c}' for c in changes)}.\n{self.agreement}"


def compare(current: Sequence[Flag], trial: Sequence[Flag], standing: list[Decision]) -> Backtest:
    before, after = (_Index([flag for flag in run if flag.queued]) for run in (current, trial))
    changes = [(flag, _change(flag, before)) for flag in trial if flag.queued]
    dropped = [flag for flag in before.flags if not any(after.like(flag))]
    changes += [(flag, "dropped") for flag in dropped]
    # A dropped flag usually lives on as a lead, and is listed only once.
    gone = {(flag.kind, flag.detector, frozenset(flag.accounts)) for flag in dropped}
    leads = (flag for flag in trial if not flag.queued)
    changes += [
        (f, "lead") for f in leads if (f.kind, f.detector, frozenset(f.accounts)) not in gone
    ]

    judged: dict[int, str] = {}
    everything = _Index([flag for flag, _ in changes])
    for decision in standing:  # Oldest first, so the latest prevails.
        judged |= {id(flag): _outcome(decision) for flag in everything.judged_by(decision)}

    def row(flag: Flag, change: str) -> dict[str, Any]:
        # A copy, because the analyst may change it and the next backtest uses these flags again.
        words = deepcopy(flag.in_words()) | {"queued": change not in ("dropped", "lead")}
        return words | {"change": change, "verdict": judged.get(id(flag))}

    def queued_by(queue: _Index) -> "pd.Series[bool]":
        return pd.Series([any(queue.judged_by(decision)) for decision in standing], dtype=bool)

    verdicts = verdicts_frame(standing).assign(
        outcome=frame_of(({"is": _outcome(each)} for each in standing), {"is": TEXT})["is"],
        current=queued_by(before),
        trial=queued_by(after),
    )
    rows = (row(*pair) for pair in changes)
    return Backtest(frame_of(rows, {"change": TEXT, "verdict": TEXT} | FLAGS), verdicts)


class _Index:
    """Flags, found by whom they are about.

    Boosting and kingmaking count as one sort, since a ring can be read as either. To be linked
    as one person is another accusation, and neither confirms nor replaces those. So is
    sandbagging, which matches only what is about its one account and no other.
    """

    def __init__(self, flags: Sequence[Flag]) -> None:
        self.flags = flags
        self._naming: dict[str, list[Flag]] = defaultdict(list)
        for flag in flags:
            for account in flag.accounts:
                self._naming[account].append(flag)

    def like(self, flag: Flag) -> Iterator[Flag]:
        return self._about(flag.accounts, [flag.kind])

    def judged_by(self, decision: Decision) -> Iterator[Flag]:
        """A case that was opened by hand, under no kind of flag, is about every kind."""
        kinds = set(decision.terms.kinds).intersection(FLAG_KINDS)
        return self._about(decision.terms.suspects, kinds or FLAG_KINDS)

    def _about(self, accounts: Collection[str], kinds: Collection[str]) -> Iterator[Flag]:
        sorts = set(map(_sort, kinds))
        if len(accounts) > 1:
            sorts -= SOLO_KINDS
        for account in accounts:
            for flag in self._naming.get(account, ()):
                if _sort(flag.kind) in sorts and is_about(flag.accounts, accounts):
                    yield flag


def _sort(kind: str) -> str:
    return "partner play" if kind in PARTNER_KINDS else kind


def _change(flag: Flag, before: _Index) -> str:
    earlier = [set(other.accounts) for other in before.like(flag)]
    if not earlier:
        return "added"
    return "kept" if set(flag.accounts) in earlier else "regrouped"


def _outcome(decision: Decision) -> str:
    return "sanctioned" if ACTIONS[decision.terms.action].sanctions else "dismissed"
