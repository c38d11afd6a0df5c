"""Findings about pairs become flags about rings, which explain themselves."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fairplay._detect.citations import best_moves, in_words
from fairplay._detect.comparisons import compare_play, compare_quits
from fairplay._detect.examiner import Examiner
from fairplay._detect.flags import Comparison, Evidence, Flag, Role, Signal
from fairplay._detect.partners import Finding
from fairplay._detect.readings import BOTH, FIRST, SECOND
from fairplay._detect.rings import harm_at
from fairplay._detect.site import MovesLoader, Site
from fairplay._detect.spots import Ints
from fairplay._messages.catalog import Message, message

_CLEAR_GAINER = 0.5  # Of the ring's evidence, the share that must point to one account.
_FEW_TABLES = 5
_WORTH_SHOWING = 0.05  # Nats.
_SIGNAL_KEYS = {"company": "company", "devoted": "devoted", "device": "same_device", "ring": "ring"}


def partner_flags(
    examiner: Examiner, load: MovesLoader, rings: Sequence[list[Finding]], queued: Sequence[bool]
) -> list[Flag]:
    cited = [best_moves(ring) for ring in rings]
    words = in_words(examiner.site, load, [citation for ring in cited for citation in ring])
    return [
        _flag(examiner, ring, is_queued, [words[citation] for citation in citations])
        for ring, is_queued, citations in zip(rings, queued, cited, strict=True)
    ]


def cleared(examiner: Examiner, finding: Finding, flag: Flag) -> Flag:
    """Reword the flag of a pair that was only looked at, so that it accuses nobody."""
    examination = finding.examination
    tables, names = examination.tables, [examiner.site.accounts[p] for p in examination.players]
    key = "summary.unclear" if finding.evidence > 0 else "summary.ordinary"
    closest = message("signal.closest", accusation=_accusation(examiner.site, finding))
    return replace(
        flag,
        roles=dict.fromkeys(names, "partner"),
        tables=[examiner.site.table_ids[table] for table in tables],
        summary=message(key, accounts=names, tables=len(tables)),
        signals=[Signal(closest, finding.evidence), *flag.signals[1:]],
        evidence=flag.evidence if finding.evidence > 0 else [],
        comparisons=[
            c for side in (0, 1) for c in compare_play(examiner, examination, side, (), tables)
        ],
        harm=harm_at(examiner.site, tables, examination.players),
    )


def _is_self_play(site: Site, ring: Sequence[Finding]) -> bool:
    """Whether most of the telling play happened with no outsider at the table."""
    members = {player for finding in ring for player in finding.examination.players}
    balance = 0.0
    for finding in ring:
        examination = finding.examination
        private = np.array([members.issuperset(site.players_at(t)) for t in examination.tables])
        if not finding.departures:
            balance += np.sum(2 * private - 1)
        for side, departure in finding.departures.items():
            balance += examination.conducts[side].by_table(departure.telling) @ (2 * private - 1)
    return bool(balance > 0)


def _flag(examiner: Examiner, ring: list[Finding], queued: bool, evidence: list[Evidence]) -> Flag:
    site = examiner.site
    ring = sorted(ring, key=lambda finding: -finding.score)
    gainer = _beneficiary(ring)
    players = [player for finding in ring for player in finding.examination.players]
    players = sorted(dict.fromkeys(players), key=lambda player: player != gainer)
    names = [site.accounts[player] for player in players]
    # A table that is cited is suspect, however the rest of it went.
    cited = np.array([site.row_of[each.table_id] for each in evidence], np.intp)
    tables = np.unique(np.concatenate([cited, *map(_suspect_tables, ring)]))
    harm = harm_at(site, tables, players)

    families = Counter[str]()
    for finding in ring:
        families[finding.family] += round(finding.evidence)
    scheme = families.most_common(1)[0][0]
    roles: dict[str, Role]
    if gainer is None:
        roles = dict.fromkeys(names, "partner")
        accusation = message(f"mutual.{scheme}", accounts=names)
        gain = message("summary.shared_gain", points=round(sum(harm.gains.values())))
    else:
        roles = {name: "feeder" if i else "beneficiary" for i, name in enumerate(names)}
        accusation = message(f"one_way.{scheme}", givers=names[1:], takers=names[:1])
        points = round(harm.gains[names[0]])
        key = "summary.gain" if points > 0 else "summary.no_gain"
        gain = message(key, beneficiary=names[0], points=points)

    # Context counts once, for the strongest pair: the others' company is the same fact.
    signals = [
        Signal(message("signal.moves", accusation=_accusation(site, f)), f.evidence) for f in ring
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
        comparisons=[each for finding in ring for each in _comparisons(examiner, finding)],
        innocent=_innocent(examiner, ring, len(tables)),
        harm=harm,
    )


def _beneficiary(ring: Sequence[Finding]) -> int | None:
    received: dict[int, float] = {}
    weights = [max(finding.evidence, 1) for finding in ring]
    for finding, weight in zip(ring, weights, strict=True):
        ways = np.exp(finding.terms - finding.evidence).sum(0)
        for player, sign in zip(finding.examination.players, (-1, 1), strict=True):
            received[player] = received.get(player, 0) + sign * weight * (
                ways[FIRST] - ways[SECOND]
            )
    best = max(received, key=received.__getitem__)
    return best if received[best] > _CLEAR_GAINER * sum(weights) else None


def _suspect_tables(finding: Finding) -> Ints:
    tables, departures = finding.examination.tables, finding.departures.values()
    if not departures:
        return tables
    used = np.max([departure.in_use for departure in departures], axis=0)
    return np.asarray(tables[used >= min(0.5, used.max())])


def _accusation(site: Site, finding: Finding) -> Message:
    names = [site.accounts[player] for player in finding.examination.players]
    way = finding.best[1]
    if way == BOTH:
        return message(f"mutual.{finding.family}", accounts=names)
    return message(f"one_way.{finding.family}", givers=[names[way]], takers=[names[1 - way]])


def _comparisons(examiner: Examiner, finding: Finding) -> list[Comparison]:
    examination, tables = finding.examination, _suspect_tables(finding)
    if finding.family == "quitting":
        return [compare_quits(examiner, examination, side) for side in finding.departures]
    return [
        comparison
        for side, departure in finding.departures.items()
        for comparison in compare_play(examiner, examination, side, departure.swaps, tables)
    ]


def _innocent(examiner: Examiner, ring: Sequence[Finding], tables: int) -> list[Message]:
    site, meetings = examiner.site, examiner.meetings
    keys = {"innocent.connection" if f.family == "quitting" else "innocent.friends" for f in ring}
    readings = [message(key) for key in sorted(keys)]
    unknown = {
        site.accounts[player]: None
        for finding in ring
        for player in (finding.examination.players[side] for side in finding.departures)
        if meetings.played[player] - meetings.met[finding.pair] < _FEW_TABLES
    }
    if unknown:
        readings.append(message("innocent.no_history", who=list(unknown)))
    if tables < _FEW_TABLES:
        readings.append(message("innocent.few_tables", tables=tables))
    entries = np.r_[tuple(meetings.entries(finding.pair) for finding in ring)]
    one, other = (
        site.seats["address"].iloc[rows[entries]] for rows in (meetings.row_a, meetings.row_b)
    )
    same = (one.to_numpy() == other.to_numpy()) & one.notna().to_numpy()
    if same.any():
        shared = len(np.unique(meetings.table[entries][same]))
        readings.append(message("innocent.same_address", tables=shared))
    return readings
