"""This module words the flags that rest on results alone."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from fairplay.core.messages.catalog import message
from fairplay.core.policy import Role
from fairplay.detection.data.meetings import MAX_PAIRED_SEATS
from fairplay.detection.data.site import SiteArrays
from fairplay.detection.explain.harm import harm_at
from fairplay.detection.explain.members import (
    chance_reading,
    shortened,
    stated_probability,
    strongest_first,
)
from fairplay.detection.flags import Comparison, Evidence, Flag, FlagSignal, Member
from fairplay.detection.results.boosting import BoostedAccount, Feeder
from fairplay.detection.stats.arrays import Ints

# A moderator reads no more tables than this for one flag.
_MOST_CITED = 10
# This many lost tables are cited for each feeder.
_CITED_FOR_EACH = 3


class _AccountPart(NamedTuple):
    """What one finding says about one account. An account may be in several findings."""

    probability: float
    signals: list[FlagSignal]
    tables: Ints
    evidence: list[Evidence]


def result_flags(
    site: SiteArrays,
    queued: Sequence[list[BoostedAccount]],
    leads: Sequence[BoostedAccount],
    checked: Ints,
) -> list[Flag]:
    """Return a flag for each ring and lead. ``checked`` are the tables whose moves were judged."""
    flags = [_flag(site, ring, True, checked) for ring in queued]
    return flags + [_flag(site, [lead], False, checked) for lead in leads]


def _flag(site: SiteArrays, ring: list[BoostedAccount], queued: bool, checked: Ints) -> Flag:
    """Return a ring's flag. Its score and summary are those of its first and strongest finding."""
    strongest, names = ring[0], site.accounts
    beneficiary = names[strongest.player]
    parts = defaultdict[int, list[_AccountPart]](list)
    for found in ring:
        parts[found.player].append(_beneficiarys_part(site, found))
        for feeder in found.feeders:
            parts[feeder.player].append(_feeders_part(site, found, feeder))
    # Another account that is fed, and feeds nobody, is neither the beneficiary nor a feeder.
    roles: dict[int, Role] = dict.fromkeys(parts, "partner")
    roles |= {feeder.player: "feeder" for found in ring for feeder in found.feeders}
    roles[strongest.player] = "beneficiary"
    members = [_member(site, player, roles[player], own) for player, own in parts.items()]

    tables = np.unique(np.concatenate([feeder.lost for each in ring for feeder in each.feeders]))
    moves_checked = bool(2 * np.isin(tables, checked).sum() > len(tables))
    feeders = shortened([names[feeder.player] for feeder in strongest.feeders])
    summary = message(
        "summary.results" if queued else "suspicion.results",
        beneficiary=beneficiary,
        feeders=feeders,
        lost=len(_lost_tables(strongest)),
        tables=len(np.unique(np.concatenate([feeder.tables for feeder in strongest.feeders]))),
        moves=message("summary.moves_unclear" if moves_checked else "summary.moves_unchecked"),
    )
    expected = float(np.mean([feeder.expected for feeder in strongest.feeders]))
    return Flag(
        kind="boosting",  # Kingmaking needs a concrete move, and results show none.
        scheme="results",
        roles={member.account: member.role for member in members},
        queued=queued,
        moves_checked=moves_checked,
        tables=[site.table_ids[table] for table in tables],
        summary=summary,
        signals=_signals(site, strongest),
        evidence=_richest_wins(site, strongest.player, strongest.feeders, _MOST_CITED),
        comparisons=[_compare(site, each.player, f) for each in ring for f in each.feeders],
        innocent=[message("innocent.skill", who=feeders, share=expected), *chance_reading(queued)],
        harm=harm_at(site, tables, list(parts)),
        members=members,
        links=[],
    )


def _member(site: SiteArrays, player: int, role: Role, parts: Sequence[_AccountPart]) -> Member:
    """Return a member, whose strength is that of the finding that is surest about it."""
    surest = max(parts, key=lambda part: part.probability)
    tables = [site.table_ids[t] for t in np.unique(np.concatenate([p.tables for p in parts]))]
    evidence = [cited for part in parts for cited in part.evidence]
    scheme = "results" if evidence else None
    account = site.accounts[player]
    return Member(account, role, surest.probability, surest.signals, tables, evidence, scheme)


def _beneficiarys_part(site: SiteArrays, found: BoostedAccount) -> _AccountPart:
    return _AccountPart(
        stated_probability(found.log_odds), _signals(site, found), _lost_tables(found), []
    )


def _feeders_part(site: SiteArrays, found: BoostedAccount, feeder: Feeder) -> _AccountPart:
    """Return a feeder's part. It is guilty if the group exists and the feeder belongs to it."""
    label = message(
        "signal.feeder",
        who=site.accounts[feeder.player],
        beneficiary=site.accounts[found.player],
        lost=len(feeder.lost),
        tables=len(feeder.tables),
        played=int(site.played[feeder.player]),
    )
    return _AccountPart(
        stated_probability(found.log_odds) * float(expit(feeder.log_odds)),
        [FlagSignal(label, float(np.clip(feeder.log_odds, 0, found.score)), "results")],
        feeder.lost,
        _richest_wins(site, found.player, [feeder], _CITED_FOR_EACH),
    )


def _lost_tables(found: BoostedAccount) -> Ints:
    return np.unique(np.concatenate([feeder.lost for feeder in found.feeders]))


def _signals(site: SiteArrays, found: BoostedAccount) -> list[FlagSignal]:
    feeders = shortened([site.accounts[feeder.player] for feeder in found.feeders])
    accounts = {"beneficiary": site.accounts[found.player], "feeders": feeders}
    signals = [
        FlagSignal(message("signal.throwaways", **accounts), found.throwaways, "results"),
        FlagSignal(message("signal.losses", **accounts), found.losses, "results"),
    ]
    return strongest_first(signal for signal in signals if signal.weight)


def _richest_wins(
    site: SiteArrays, beneficiary: int, feeders: Sequence[Feeder], count: int
) -> list[Evidence]:
    """Cite the feeders' losses that gave the beneficiary the most rating."""
    loser_at = {int(table): feeder.player for feeder in feeders for table in feeder.lost}
    seats = site.seats_at(np.array(list(loser_at), np.intp))
    own = seats[site.player[seats] == beneficiary]
    gains = dict(zip(loser_at, site.change[own].tolist(), strict=True))
    evidence = []
    for table in sorted(gains, key=lambda table: -gains[table])[:count]:
        who, winner = site.accounts[loser_at[table]], site.accounts[beneficiary]
        note = message("note.lost", who=who, beneficiary=winner, points=round(gains[table]))
        evidence.append(Evidence(site.table_ids[table], None, note))
    return evidence


def _compare(site: SiteArrays, beneficiary: int, feeder: Feeder) -> Comparison:
    """Count how often the feeder placed below the beneficiary, and below rivals elsewhere."""
    rank, below, rivals = site.rank, 0, 0
    for table in site.tables_played(feeder.player):
        seats = site.seats_at(np.array([table]))
        if len(seats) <= MAX_PAIRED_SEATS and beneficiary not in site.player[seats]:
            below += int(np.sum(rank[seats] < rank[seats[site.player[seats] == feeder.player]]))
            rivals += len(seats) - 1
    who, partner = site.accounts[feeder.player], site.accounts[beneficiary]
    behaviour = message("act.lose", who=who, partner=partner)
    together = len(feeder.lost), len(feeder.tables)
    return Comparison(who, partner, behaviour, together, (below, rivals), round(feeder.expected, 2))
