"""Flags that rest on results alone, and say so."""

import numpy as np

from fairplay._detect.flags import Comparison, Evidence, Flag, Role, Signal
from fairplay._detect.meetings import MAX_PAIRED_SEATS
from fairplay._detect.results import Fed, Feeder, Results
from fairplay._detect.rings import harm_at, rings_of
from fairplay._detect.site import Site
from fairplay._detect.spots import Ints
from fairplay._detect.threshold import threshold
from fairplay._messages.catalog import message

_MOST_CITED = 10
_USUALLY_FED = 0.005  # Of the accounts that have regular opponents.


def result_flags(site: Site, tables: Ints, false_share: float) -> list[Flag]:
    """Judge the rated ones of these tables, each game apart."""
    tables = tables[site.rated[tables]]
    games = site.tables["game"].to_numpy()[tables]
    suspects: list[Fed] = []
    tested = 0
    for game in dict.fromkeys(games):
        results = Results(site, tables[games == game])
        suspects += results.suspects()
        tested += results.tested
    suspects.sort(key=lambda fed: -fed.score)
    fewest = max(_USUALLY_FED * tested, 0.5)
    bar = threshold(np.array([fed.score for fed in suspects]), tested, false_share, fewest)

    def members(fed: Fed) -> list[int]:
        return [fed.player, *(feeder.player for feeder in fed.feeders)]

    rings = rings_of((fed for fed in suspects if fed.score >= bar), members)
    # Throwaways that sit together also lose to each other, which is no news.
    named = {player for ring in rings for fed in ring for player in members(fed)}
    leads = [fed for fed in suspects if fed.score < bar and not named.issuperset(members(fed))]
    return [_flag(site, ring, True) for ring in rings] + [
        _flag(site, [fed], False) for fed in leads
    ]


def _flag(site: Site, ring: list[Fed], queued: bool) -> Flag:
    lead, names = ring[0], site.accounts
    fed_by = [(fed.player, feeder) for fed in ring for feeder in fed.feeders]
    players = list(dict.fromkeys([lead.player, *(p for to, f in fed_by for p in (f.player, to))]))
    roles: dict[str, Role] = {
        names[p]: "feeder" if i else "beneficiary" for i, p in enumerate(players)
    }
    tables = np.unique(np.concatenate([feeder.lost for _, feeder in fed_by]))
    lost, met = (
        len(np.unique(np.concatenate([getattr(feeder, part) for feeder in lead.feeders])))
        for part in ("lost", "tables")
    )
    feeders = [names[feeder.player] for feeder in lead.feeders]
    expected = float(np.mean([feeder.expected for feeder in lead.feeders]))
    signals = {"throwaways": lead.throwaways, "losses": lead.losses}
    return Flag(
        kind="boosting",  # Kingmaking needs a concrete act, and results show none.
        scheme="results",
        roles=roles,
        queued=queued,
        moves_checked=False,
        tables=[site.table_ids[table] for table in tables],
        summary=message(
            "summary.results",
            beneficiary=names[lead.player],
            feeders=feeders,
            lost=lost,
            tables=met,
        ),
        signals=[Signal(message(f"signal.{key}"), nats) for key, nats in signals.items() if nats],
        evidence=_richest_wins(site, lead),
        comparisons=[_compare(site, to, feeder) for to, feeder in fed_by],
        innocent=[message("innocent.skill", who=feeders, share=expected)],
        harm=harm_at(site, tables, players),
    )


def _richest_wins(site: Site, fed: Fed) -> list[Evidence]:
    losers = {int(table): feeder.player for feeder in fed.feeders for table in feeder.lost}
    seats = site.seats_at(np.array(list(losers)))
    own = seats[site.player[seats] == fed.player]
    gains = dict(zip(losers, site.change[own].tolist(), strict=True))
    return [
        Evidence(
            site.table_ids[table],
            None,
            message(
                "note.lost",
                who=site.accounts[losers[table]],
                beneficiary=site.accounts[fed.player],
                points=round(gains[table]),
            ),
        )
        for table in sorted(gains, key=lambda table: -gains[table])[:_MOST_CITED]
    ]


def _compare(site: Site, beneficiary: int, feeder: Feeder) -> Comparison:
    rank, below, rivals = site.rank, 0, 0
    for table in np.setdiff1d(site.tables_played(feeder.player), feeder.tables):
        seats = site.seats_at(np.array([table]))
        if len(seats) <= MAX_PAIRED_SEATS:
            below += int(np.sum(rank[seats] < rank[seats[site.player[seats] == feeder.player]]))
            rivals += len(seats) - 1
    who, together = site.accounts[feeder.player], (len(feeder.lost), len(feeder.tables))
    behaviour = message("act.lose", who=who)
    return Comparison(who, site.accounts[beneficiary], behaviour, together, (below, rivals))
