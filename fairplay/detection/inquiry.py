"""This module examines chosen accounts, flagged or not, with the model of the last scan."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fairplay.core.messages.catalog import message
from fairplay.detection.collusion.findings import PairFinding, weigh_alone
from fairplay.detection.collusion.sides import Sides
from fairplay.detection.data.meetings import Meetings
from fairplay.detection.data.site import MovesLoader
from fairplay.detection.explain.accusations import accusation_of
from fairplay.detection.explain.comparisons import Subject, compare
from fairplay.detection.explain.descriptions import OVERVIEW
from fairplay.detection.explain.harm import harm_at
from fairplay.detection.explain.partner_flags import partner_flags
from fairplay.detection.flags import Flag, FlagSignal, Threshold
from fairplay.detection.runner import Runner

_MOST_PARTNERS = 5  # An inquiry about one account examines this many of its rivals.


def inquire(
    runner: Runner, load: MovesLoader, threshold: Threshold, players: Sequence[int]
) -> list[Flag]:
    """Return how two players play together, or how one plays with each of its commonest rivals.

    Each answer has the form of a flag that is not queued, however little it shows.
    """
    meetings = Meetings(runner.site, runner.site.with_moves, apply_decisions=False)
    involved = np.isin(meetings.a, players).astype(int) + np.isin(meetings.b, players)
    pairs, sides = np.flatnonzero(involved == len(players)), Sides(runner, meetings)
    commonest = pairs[np.argsort(-meetings.met[pairs], kind="stable")[:_MOST_PARTNERS]]
    findings = weigh_alone(sides, commonest.tolist(), threshold.mean_weight)
    flags = partner_flags(sides, load, [], findings)
    return [_cleared(sides, *both, threshold) for both in zip(findings, flags, strict=True)]


def _cleared(sides: Sides, finding: PairFinding, flag: Flag, threshold: Threshold) -> Flag:
    """Reword the flag of a pair that was only examined, so that it accuses nobody."""
    site, tables = sides.runner.site, sides.meetings.tables_of(finding.pair)
    names = [site.accounts[player] for player in finding.players]
    key = "summary.unclear" if finding.evidence > 0 else "summary.ordinary"
    # Such a pair was decided, is explained by another pair, or is newer than the scan.
    if finding.score >= threshold.score:
        key = "summary.unqueued"
    closest = message("signal.closest", accusation=accusation_of([finding], site.accounts))
    context = [signal for signal in flag.signals if signal.basis == "context"]
    signals = [FlagSignal(closest, finding.evidence, "behaviour"), *context]
    member_of = {member.account: member for member in flag.members}
    subjects = [Subject(finding.pair, each, finding.players, OVERVIEW) for each in finding.players]
    flag = replace(
        flag,
        roles=dict.fromkeys(names, "partner"),
        tables=[site.table_ids[table] for table in tables],
        summary=message(key, accounts=names, tables=len(tables)),
        signals=signals,
        members=[
            replace(member_of[name], role="partner", signals=signals, scheme=None) for name in names
        ],
        comparisons=[each for own in compare(sides, subjects) for each in own],
        harm=harm_at(site, tables, finding.players),
    )
    return flag.with_evidence(lambda cited: cited if finding.evidence > 0 else [])
