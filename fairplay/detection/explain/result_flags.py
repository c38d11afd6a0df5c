"""Flags that rest on results alone, and say so."""

from collections.abc import Sequence

import numpy as np

from fairplay.core.messages.catalog import message
from fairplay.core.policy import Role
from fairplay.detection.data.meetings import MAX_PAIRED_SEATS
from fairplay.detection.data.site import SiteArrays
from fairplay.detection.explain.harm import harm_at
from fairplay.detection.flags import Comparison, Evidence, Flag, FlagSignal
from fairplay.detection.results.boosting import Fed, Feeder
from fairplay.detection.stats.arrays import Ints

_MOST_CITED = 10


def result_flags(
    site: SiteArrays, queued: Sequence[list[Fed]], leads: Sequence[Fed], checked: Ints
) -> list[Flag]:
    """``checked`` are the tables whose moves were judged too."""
    rings = [*queued, *([fed] for fed in leads)]
    return [_flag(site, ring, i < len(queued), checked) for i, ring in enumerate(rings)]


def _flag(site: SiteArrays, ring: list[Fed], queued: bool, checked: Ints) -> Flag:
    lead, names, gainer = ring[0], site.accounts, site.accounts[ring[0].player]
    fed_by = [(fed.player, feeder) for fed in ring for feeder in fed.feeders]
    players = list(dict.fromkeys([lead.player, *(p for to, f in fed_by for p in (f.player, to))]))
    roles: dict[str, Role] = {names[player]: "feeder" for player in players}
    roles[gainer] = "beneficiary"
    tables = np.unique(np.concatenate([feeder.lost for _, feeder in fed_by]))
    lost, met = (
        len(np.unique(np.concatenate([getattr(feeder, part) for feeder in lead.feeders])))
        for part in ("lost", "tables")
    )
    feeders = [names[feeder.player] for feeder in lead.feeders]
    expected = float(np.mean([feeder.expected for feeder in lead.feeders]))
    moves_checked = bool(2 * np.isin(tables, checked).sum() > len(tables))
    signals = {"throwaways": lead.throwaways, "losses": lead.losses}
    key = "summary.results_only" if moves_checked else "summary.results"
    return Flag(
        kind="boosting",  # Kingmaking needs a concrete act, and results show none.
        scheme="results",
        roles=roles,
        queued=queued,
        moves_checked=moves_checked,
        tables=[site.table_ids[table] for table in tables],
        summary=message(key, beneficiary=gainer, feeders=feeders, lost=lost, tables=met),
        signals=[FlagSignal(message(f"signal.{k}"), v, "results") for k, v in signals.items() if v],
        evidence=_richest_wins(site, lead),
        comparisons=[_compare(site, to, feeder) for to, feeder in fed_by],
        innocent=[message("innocent.skill", who=feeders, share=expected)],
        harm=harm_at(site, tables, players),
    )


def _richest_wins(site: SiteArrays, fed: Fed) -> list[Evidence]:
    losers = {int(table): feeder.player for feeder in fed.feeders for table in feeder.lost}
    seats = site.seats_at(np.array(list(losers)))
    own = seats[site.player[seats] == fed.player]
    gains = dict(zip(losers, site.change[own].tolist(), strict=True))
    evidence = []
    for table in sorted(gains, key=lambda table: -gains[table])[:_MOST_CITED]:
        who, gainer = site.accounts[losers[table]], site.accounts[fed.player]
        note = message("note.lost", who=who, beneficiary=gainer, points=round(gains[table]))
        evidence.append(Evidence(site.table_ids[table], None, note))
    return evidence


def _compare(site: SiteArrays, beneficiary: int, feeder: Feeder) -> Comparison:
    rank, below, rivals = site.rank, 0, 0
    for table in np.setdiff1d(site.tables_played(feeder.player), feeder.tables):
        seats = site.seats_at(np.array([table]))
        if len(seats) <= MAX_PAIRED_SEATS:
            below += int(np.sum(rank[seats] < rank[seats[site.player[seats] == feeder.player]]))
            rivals += len(seats) - 1
    who, together = site.accounts[feeder.player], (len(feeder.lost), len(feeder.tables))
    behaviour = message("act.lose", who=who)
    return Comparison(who, site.accounts[beneficiary], behaviour, together, (below, rivals))
