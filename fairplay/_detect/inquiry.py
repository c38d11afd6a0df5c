"""Looking at chosen accounts, flagged or not, by the norms of the last scan."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fairplay._detect.bench import Bench
from fairplay._detect.comparisons import Tally, comparison
from fairplay._detect.flags import Bar, Flag, Signal
from fairplay._detect.meetings import Meetings
from fairplay._detect.pair_files import PairFiles
from fairplay._detect.partner_flags import accusation_of, partner_flags
from fairplay._detect.partners import Finding
from fairplay._detect.priors import context_weights
from fairplay._detect.rings import harm_at
from fairplay._detect.schemes import TEST_PRIOR
from fairplay._detect.site import MovesLoader
from fairplay._detect.studies import study_in_full
from fairplay._messages.catalog import message

_MOST_PARTNERS = 5


def inquire(bench: Bench, load: MovesLoader, bar: Bar, players: Sequence[int]) -> list[Flag]:
    """How two players play together, or one with each of its commonest opponents.

    Each answer has the form of a flag that is not queued, however little it shows.
    """
    meetings = Meetings(bench.site, bench.site.with_moves, heed_verdicts=False)
    involved = np.isin(meetings.a, players).astype(int) + np.isin(meetings.b, players)
    pairs = np.flatnonzero(involved == len(players))
    files, factors = PairFiles(bench, meetings), context_weights(meetings)
    factors["company"] = np.maximum(factors["company"], 1) / bar.mean_weight
    answers = []
    for pair in pairs[np.argsort(-meetings.met[pairs], kind="stable")[:_MOST_PARTNERS]].tolist():
        study, overview = study_in_full(bench.lab, files.of(pair))
        context = {name: float(np.log(factor[pair])) for name, factor in factors.items()}
        finding = Finding(meetings, pair, study, TEST_PRIOR, context)
        (flag,) = partner_flags(bench, load, [[finding]], [False])
        answers.append(_cleared(finding, flag, overview, bar))
    return answers


def _cleared(finding: Finding, flag: Flag, overview: list[list[Tally]], bar: Bar) -> Flag:
    """Reword the flag of a pair that was only looked at, so that it accuses nobody."""
    site, tables = finding.meetings.site, finding.tables
    names = [site.accounts[player] for player in finding.players]
    key = "summary.unclear" if finding.evidence > 0 else "summary.ordinary"
    if finding.score >= bar.score:  # It was decided, explained by another pair, or is new.
        key = "summary.unqueued"
    closest = message("signal.closest", accusation=accusation_of(finding))
    return replace(
        flag,
        roles=dict.fromkeys(names, "partner"),
        tables=[site.table_ids[table] for table in tables],
        summary=message(key, accounts=names, tables=len(tables)),
        signals=[Signal(closest, finding.evidence), *flag.signals[1:]],
        evidence=flag.evidence if finding.evidence > 0 else [],
        comparisons=[
            comparison(tally, names[side], names[1 - side])
            for side, tallies in enumerate(overview)
            for tally in tallies
        ],
        harm=harm_at(site, tables, finding.players),
    )
