"""This module words the flags that rest on results alone."""

from collections.abc import Sequence

import numpy as np

from fairplay.core.messages.catalog import Message, message
from fairplay.core.policy import Role
from fairplay.detection.data.meetings import MAX_PAIRED_SEATS
from fairplay.detection.data.site import SiteArrays
from fairplay.detection.explain.harm import harm_at
from fairplay.detection.explain.members import with_undivided_members
from fairplay.detection.flags import Comparison, Evidence, Flag, FlagSignal
from fairplay.detection.results.boosting import BoostedAccount, Feeder
from fairplay.detection.stats.arrays import Ints

_MOST_CITED = 10  # Tables. A moderator reads no more.
_MOST_NAMES = 8  # Accounts in one sentence. The flag's roles list all of them.


def result_flags(
    site: SiteArrays,
    queued: Sequence[list[BoostedAccount]],
    leads: Sequence[BoostedAccount],
    checked: Ints,
) -> list[Flag]:
    """Return a flag for each ring and lead. ``checked`` are the tables whose moves were judged."""
    flags = [_flag(site, ring, True, checked) for ring in queued]
    return flags + [_flag(site, [lead], False, checked) for lead in leads]


def shortened(names: Sequence[str]) -> list[str | Message]:
    """Return the names for a sentence. The end of a long list is replaced by its count."""
    if len(names) <= _MOST_NAMES:
        return [*names]
    shown = names[: _MOST_NAMES - 1]
    return [*shown, message("list.others", count=len(names) - len(shown))]


def _flag(site: SiteArrays, ring: list[BoostedAccount], queued: bool, checked: Ints) -> Flag:
    """The score and the summary are those of the ring's first finding, which is its strongest."""
    strongest, names = ring[0], site.accounts
    beneficiary = names[strongest.player]
    players = list(dict.fromkeys(player for each in ring for player in each.players))
    roles: dict[str, Role] = {names[player]: "feeder" for player in players}
    roles[beneficiary] = "beneficiary"
    tables = np.unique(np.concatenate([feeder.lost for each in ring for feeder in each.feeders]))
    lost = len(np.unique(np.concatenate([feeder.lost for feeder in strongest.feeders])))
    met = len(np.unique(np.concatenate([feeder.tables for feeder in strongest.feeders])))
    feeders = shortened([names[feeder.player] for feeder in strongest.feeders])
    expected = float(np.mean([feeder.expected for feeder in strongest.feeders]))
    moves_checked = bool(2 * np.isin(tables, checked).sum() > len(tables))
    signals = [
        FlagSignal(message("signal.throwaways"), strongest.throwaways, "results"),
        FlagSignal(message("signal.losses"), strongest.losses, "results"),
    ]
    summary = "summary.results_only" if moves_checked else "summary.results"
    flag = Flag(
        kind="boosting",  # Kingmaking needs a concrete move, and results show none.
        scheme="results",
        roles=roles,
        queued=queued,
        moves_checked=moves_checked,
        tables=[site.table_ids[table] for table in tables],
        summary=message(summary, beneficiary=beneficiary, feeders=feeders, lost=lost, tables=met),
        signals=[signal for signal in signals if signal.weight],
        evidence=_richest_wins(site, strongest),
        comparisons=[_compare(site, each.player, f) for each in ring for f in each.feeders],
        innocent=[message("innocent.skill", who=feeders, share=expected)],
        harm=harm_at(site, tables, players),
        members=[],
        links=[],
    )
    return with_undivided_members(site, flag, None)


def _richest_wins(site: SiteArrays, found: BoostedAccount) -> list[Evidence]:
    """Cite the lost tables at which the beneficiary gained the most rating."""
    loser_at = {int(table): feeder.player for feeder in found.feeders for table in feeder.lost}
    seats = site.seats_at(np.array(list(loser_at)))
    own = seats[site.player[seats] == found.player]
    gains = dict(zip(loser_at, site.change[own].tolist(), strict=True))
    evidence = []
    for table in sorted(gains, key=lambda table: -gains[table])[:_MOST_CITED]:
        who, beneficiary = site.accounts[loser_at[table]], site.accounts[found.player]
        note = message("note.lost", who=who, beneficiary=beneficiary, points=round(gains[table]))
        evidence.append(Evidence(site.table_ids[table], None, note))
    return evidence


def _compare(site: SiteArrays, beneficiary: int, feeder: Feeder) -> Comparison:
    """Count how often the feeder placed below the beneficiary, and below rivals elsewhere."""
    rank, below, rivals = site.rank, 0, 0
    for table in np.setdiff1d(site.tables_played(feeder.player), feeder.tables):
        seats = site.seats_at(np.array([table]))
        if len(seats) <= MAX_PAIRED_SEATS:
            below += int(np.sum(rank[seats] < rank[seats[site.player[seats] == feeder.player]]))
            rivals += len(seats) - 1
    who, together = site.accounts[feeder.player], (len(feeder.lost), len(feeder.tables))
    behaviour = message("act.lose", who=who)
    return Comparison(who, site.accounts[beneficiary], behaviour, together, (below, rivals))
