"""Findings about pairs become flags about rings, which explain themselves."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from fairplay._detect.bench import Bench
from fairplay._detect.citations import best_moves, in_words
from fairplay._detect.comparisons import comparison
from fairplay._detect.flags import Comparison, Evidence, Flag, Harm, Role, Signal
from fairplay._detect.partners import Finding
from fairplay._detect.readings import BOTH, FIRST, SECOND
from fairplay._detect.rings import harm_at
from fairplay._detect.site import MovesLoader, Site
from fairplay._messages.catalog import Message, message

_CLEAR_GAINER = 0.5  # Of the ring's evidence, the share that must point to one account.
_FEW_TABLES = 5
_WORTH_SHOWING = 0.05  # Nats.
_SIGNAL_KEYS = {"company": "company", "devoted": "devoted", "device": "same_device", "ring": "ring"}


def partner_flags(
    bench: Bench, load: MovesLoader, rings: Sequence[list[Finding]], queued: Sequence[bool]
) -> list[Flag]:
    cited = [best_moves(ring) for ring in rings]
    words = iter(in_words(bench, load, [citation for ring in cited for citation in ring]))
    return [
        _flag(bench.site, ring, is_queued, [next(words) for _ in citations])
        for ring, is_queued, citations in zip(rings, queued, cited, strict=True)
    ]


def _is_self_play(site: Site, ring: Sequence[Finding]) -> bool:
    """Whether most of the telling play happened with no outsider at the table."""
    members = {player for finding in ring for player in finding.players}
    balance = 0.0
    for finding in ring:
        private = np.array([members.issuperset(site.players_at(t)) for t in finding.tables])
        balance += sum((2 * private - 1) @ part.telling for part in finding.parts.values())
    return bool(balance > 0)


def _flag(site: Site, ring: list[Finding], queued: bool, evidence: list[Evidence]) -> Flag:
    ring = sorted(ring, key=lambda finding: -finding.score)
    gainer = _beneficiary(ring)
    players = [player for finding in ring for player in finding.players]
    players = sorted(dict.fromkeys(players), key=lambda player: player != gainer)
    names = [site.accounts[player] for player in players]
    # A table that is cited is suspect, however the rest of it went.
    cited = np.array([site.row_of[each.table_id] for each in evidence], np.intp)
    suspect = (f.tables[part.tables] for f in ring for part in f.parts.values())
    tables = np.unique(np.concatenate([cited, *suspect]))
    harm = harm_at(site, tables, players)

    families = Counter[str]()
    for finding in ring:
        families[finding.family] += round(finding.evidence)
    scheme = families.most_common(1)[0][0]
    roles: dict[str, Role]
    if gainer is None:
        roles = dict.fromkeys(names, "partner")
        accusation = message(f"mutual.{scheme}", accounts=names)
    else:
        roles = {name: "feeder" if i else "beneficiary" for i, name in enumerate(names)}
        accusation = message(f"one_way.{scheme}", givers=names[1:], takers=names[:1])
    gain = _gain(harm, None if gainer is None else names[0])

    # Context counts once, for the strongest pair: the others' company is the same fact.
    signals = [
        Signal(message("signal.moves", accusation=accusation_of(f)), f.evidence) for f in ring
    ]
    signals += [
        Signal(message(f"signal.{_SIGNAL_KEYS[name]}"), nats)
        for name, nats in ring[0].context.items()
        if abs(nats) >= _WORTH_SHOWING
    ]
    return Flag(
        kind="boosting" if _is_self_play(site, ring) else "kingmaking",
        scheme=scheme,
        roles=roles,
        queued=queued,
        moves_checked=True,
        tables=[site.table_ids[table] for table in tables],
        summary=message("summary.moves", accusation=accusation, tables=len(tables), gain=gain),
        signals=signals,
        evidence=evidence,
        comparisons=[each for finding in ring for each in _comparisons(finding)],
        innocent=_innocent(site, ring, len(tables)),
        harm=harm,
    )


def _gain(harm: Harm, beneficiary: str | None) -> Message:
    if beneficiary is None:
        points, chips = (round(sum(gains.values())) for gains in (harm.gains, harm.chip_gains))
        in_rating = message("summary.shared_gain", points=points)
        in_chips = message("summary.shared_chips", chips=chips)
    else:
        points, chips = (round(won.get(beneficiary, 0)) for won in (harm.gains, harm.chip_gains))
        key = "summary.gain" if points > 0 else "summary.no_gain"
        in_rating = message(key, beneficiary=beneficiary, points=points)
        key = "summary.chips" if chips > 0 else "summary.no_chips"
        in_chips = message(key, beneficiary=beneficiary, chips=chips)
    if harm.gains and harm.chip_gains:
        return message("summary.both", rating=in_rating, chips=in_chips)
    return in_chips if harm.chip_gains else in_rating


def _beneficiary(ring: Sequence[Finding]) -> int | None:
    received: dict[int, float] = {}
    weights = [max(finding.evidence, 1) for finding in ring]
    for finding, weight in zip(ring, weights, strict=True):
        ways = np.exp(finding.terms - finding.evidence).sum(0)
        for player, sign in zip(finding.players, (-1, 1), strict=True):
            received[player] = received.get(player, 0) + sign * weight * (
                ways[FIRST] - ways[SECOND]
            )
    best = max(received, key=received.__getitem__)
    return best if received[best] > _CLEAR_GAINER * sum(weights) else None


def accusation_of(finding: Finding) -> Message:
    names, way = _names(finding), finding.study.way
    if way == BOTH:
        return message(f"mutual.{finding.family}", accounts=names)
    return message(f"one_way.{finding.family}", givers=[names[way]], takers=[names[1 - way]])


def _names(finding: Finding) -> list[str]:
    return [finding.meetings.site.accounts[player] for player in finding.players]


def _comparisons(finding: Finding) -> list[Comparison]:
    names = _names(finding)
    return [
        comparison(tally, names[side], names[1 - side])
        for side, part in finding.parts.items()
        for tally in part.tallies
    ]


def _innocent(site: Site, ring: Sequence[Finding], tables: int) -> list[Message]:
    meetings = ring[0].meetings
    keys = {"innocent.connection" if f.family == "quitting" else "innocent.friends" for f in ring}
    readings = [message(key) for key in sorted(keys)]
    unknown = {
        site.accounts[player]: None
        for finding in ring
        for player in (finding.players[side] for side in finding.parts)
        if meetings.played[player] - meetings.met[finding.pair] < _FEW_TABLES
    }
    if unknown:
        readings.append(message("innocent.no_history", who=list(unknown)))
    if tables < _FEW_TABLES:
        readings.append(message("innocent.few_tables", tables=tables))
    entries = np.r_[tuple(meetings.entries(finding.pair) for finding in ring)]
    address = site.address[meetings.row_a[entries]]
    same = (address >= 0) & (address == site.address[meetings.row_b[entries]])
    if same.any():
        shared = len(np.unique(meetings.table[entries][same]))
        readings.append(message("innocent.same_address", tables=shared))
    return readings
