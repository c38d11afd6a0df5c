"""Looking at chosen accounts, flagged or not, by the norms of the last scan."""

from collections.abc import Sequence

import numpy as np

from fairplay._detect.examiner import Examiner, Norms
from fairplay._detect.flags import Bar, Flag
from fairplay._detect.model import OrdinaryPlay
from fairplay._detect.partner_flags import cleared, partner_flags
from fairplay._detect.partners import Finding
from fairplay._detect.play import Play
from fairplay._detect.priors import TEST_PRIOR, context_weights
from fairplay._detect.site import Meetings, MovesLoader, Site

_MOST_PARTNERS = 5


def inquire(
    site: Site,
    load: MovesLoader,
    model: OrdinaryPlay,
    norms: Norms,
    bar: Bar,
    players: Sequence[int],
) -> list[Flag]:
    """How two players play together, or one with each of its commonest opponents.

    Each answer has the form of a flag that is not queued, however little it shows.
    """
    meetings = Meetings(site, site.with_moves)
    involved = np.isin(meetings.a, players).astype(int) + np.isin(meetings.b, players)
    pairs = np.flatnonzero(involved == len(players))
    pairs = pairs[np.argsort(-meetings.met[pairs], kind="stable")[:_MOST_PARTNERS]]
    if not len(pairs):
        return []
    everyone = np.union1d(meetings.a[pairs], meetings.b[pairs])
    tables = np.intersect1d(site.with_moves, np.concatenate([*map(site.tables_played, everyone)]))
    examiner = Examiner(site, meetings, Play(site, model, load(site.tables.iloc[tables])), norms)

    factors = context_weights(site, meetings).clip(lower=1)
    factors["company"] /= bar.mean_weight
    findings = []
    for pair in pairs.tolist():
        examination = examiner.examine(pair)
        context = {str(name): float(np.log(f)) for name, f in factors.iloc[pair].items()}
        findings.append(
            [Finding(pair, examination, examination.support + np.log(TEST_PRIOR), context)]
        )
    flags = partner_flags(examiner, load, findings, [False] * len(findings))
    return [cleared(examiner, ring[0], flag) for ring, flag in zip(findings, flags, strict=True)]
