"""This module turns findings about pairs into flags about rings.

Only what was found of a pair is said of that pair.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from fairplay.core.messages.catalog import Message, message
from fairplay.core.policy import Role
from fairplay.detection import priors
from fairplay.detection.collusion.findings import PairFinding, PlayerFinding
from fairplay.detection.collusion.side_tests import SCHEMES
from fairplay.detection.collusion.sides import Sides
from fairplay.detection.data.meetings import Meetings
from fairplay.detection.data.site import MovesLoader
from fairplay.detection.explain.citations import CitedDecision, best_citations, in_words
from fairplay.detection.explain.descriptions import ActionCount, Description, describe
from fairplay.detection.explain.harm import harm_at
from fairplay.detection.flags import Comparison, Evidence, Flag, FlagSignal, Harm, Member

_MOST_CLAUSES = 3  # A summary with more would be too long to read.
# In these families both players gain, so neither is the beneficiary.
_SERVING_BOTH = "card_sharing", "signalling", "bet_signalling", "team_play"


def family_of(part: PlayerFinding) -> str:
    """Return the family that is named to moderators.

    Hidden cards are named only where the test on hidden cards agrees.
    """
    family = SCHEMES[part.scheme].family
    return "unlisted" if family == "hidden_cards" and part.cards < priors.OWN_EVIDENCE else family


def roles_in(ring: Sequence[PairFinding]) -> dict[int, Role]:
    """Return each member's role. If most of the gifts end with one member, it comes first."""
    received = {player: 0.0 for finding in ring for player in finding.players}
    gifts = [gift for gift in map(_gift_in, ring) if gift]
    for giver, taker, evidence in gifts:
        received[giver] -= evidence
        received[taker] += evidence
    givers, total = {gift.giver for gift in gifts}, sum(finding.evidence for finding in ring)
    # The end of a chain gains by every gift before it, although it is handed only the last.
    gained = received | {p: _flowing_to(p, gifts) for p in received if p not in givers}
    gainer = max(gained, key=gained.__getitem__)
    roles: dict[int, Role] = {gainer: "beneficiary"} if gained[gainer] > total / 2 else {}
    for player, net in received.items():
        passes_on = gainer in roles and player in givers
        roles.setdefault(player, "feeder" if net < 0 or passes_on else "partner")
    return roles


class _Gift(NamedTuple):
    giver: int
    taker: int
    evidence: float


def _gift_in(finding: PairFinding) -> _Gift | None:
    """Return who gave to whom, or None if the pair's play serves both."""
    first, *second = finding.parts
    if family_of(first) in _SERVING_BOTH:
        return None
    if second and first.evidence <= priors.MOSTLY_ONE_WAY * second[0].evidence:
        return None
    giver = first.request.player
    return _Gift(giver, sum(finding.players) - giver, finding.evidence)


def _flowing_to(player: int, gifts: Sequence[_Gift]) -> float:
    """Return the evidence of the gifts that reach the player, directly or through others."""
    upstream = {player}
    while further := {gift.giver for gift in gifts if gift.taker in upstream} - upstream:
        upstream |= further
    reaching = [gift for gift in gifts if gift.taker in upstream]
    if len(reaching) >= len(upstream):
        # The others give to several members each, as in a ring that takes turns. That is no chain.
        reaching = [gift for gift in reaching if gift.taker == player]
    return sum(gift.evidence for gift in reaching)


def accusation_of(ring: Sequence[PairFinding], names: Sequence[str]) -> Message:
    """Say who in the ring did what to whom.

    ``names`` are the site's accounts. The ring's strongest finding must come first.
    """
    givers: dict[tuple[str, int], list[str]] = defaultdict(list)
    clauses: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for finding in ring:
        families = [family_of(part) for part in finding.parts]
        if families[1:] == families[:1]:
            clauses[families[0], *(names[player] for player in finding.players)] = []
            continue
        for part, family in zip(finding.parts, families, strict=True):
            giver = part.request.player
            givers[family, sum(finding.players) - giver].append(names[giver])
    one_way: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for (family, taker), own in givers.items():
        one_way[family, *own].append(names[taker])
    said = [message(f"one_way.{f}", givers=who, takers=to) for (f, *who), to in one_way.items()]
    said += [message(f"mutual.{family}", accounts=who) for family, *who in clauses]
    if len(said) > _MOST_CLAUSES:
        said[_MOST_CLAUSES:] = [message("summary.more")]
    return reduce(lambda first, then: message("summary.also", first=first, then=then), said)


_FEW_TABLES = 5  # With fewer tables than this, the flag says that the evidence is thin.
_WORTH_SHOWING = 0.05  # In nats. A smaller signal would be shown as zero.

_Descriptions = Mapping[PlayerFinding, Description]


def partner_flags(
    sides: Sides,
    load: MovesLoader,
    queued: Sequence[list[PairFinding]],
    leads: Sequence[PairFinding],
) -> list[Flag]:
    """Return a flag for each ring, and then one for each lead.

    Each ring's strongest finding must come first.
    """
    rings = [*queued, *([lead] for lead in leads)]
    described = describe(sides, (part for ring in rings for f in ring for part in f.parts))
    cited = [best_citations(_citations(sides, ring, described)) for ring in rings]
    words = iter(in_words(sides.runner, load, [citation for own in cited for citation in own]))
    return [
        _flag(sides, ring, described, i < len(queued), [next(words) for _ in cited[i]])
        for i, ring in enumerate(rings)
    ]


def comparison(tally: ActionCount, who: str, partner: str) -> Comparison:
    """Put a count of acts into words."""
    parts = [message(f"when.{name}") for name in tally.when]
    when = {"when": message("when.all", parts=parts)} if parts else {}
    behaviour = message(f"act.{tally.act}", who=who, **when)
    return Comparison(who, partner, behaviour, tally.together, tally.elsewhere)


def _citations(
    sides: Sides, ring: Sequence[PairFinding], described: _Descriptions
) -> Iterator[tuple[float, CitedDecision]]:
    """Yield each of the ring's suspect moves, with its rank."""
    site = sides.runner.site
    for part in (part for finding in ring for part in finding.parts):
        seats = sides.seats(part.request)[1]
        tables, partner = site.table[seats].tolist(), site.seat_number(seats).tolist()
        player, shown = part.request.player, family_of(part) == "signalling"
        for at, move, rank, usual in described[part].moves:
            yield rank, CitedDecision(tables[at], move, player, partner[at], usual, shown)


def _flag(
    sides: Sides,
    ring: list[PairFinding],
    described: _Descriptions,
    queued: bool,
    evidence: list[Evidence],
) -> Flag:
    site, roles = sides.runner.site, roles_in(ring)
    names = site.accounts
    # A table that is cited is suspect, however the rest of it went.
    suspect = {site.row_of[each.table_id] for each in evidence}
    in_private, families, comparisons = 0.0, Counter[str](), []
    for finding in ring:
        for part in finding.parts:
            shared, player = site.table[sides.seats(part.request)[0]], part.request.player
            suspect.update(shared[described[part].tables].tolist())
            private = np.array([roles.keys() >= {*site.players_at(table)} for table in shared])
            in_private += float((2 * private - 1) @ described[part].collusive_moves)
            families[family_of(part)] += round(part.evidence)
            both = names[player], names[sum(finding.players) - player]
            comparisons += [comparison(tally, *both) for tally in described[part].tallies]
    tables = np.array(sorted(suspect), np.intp)
    harm, accusation = harm_at(site, tables, roles), accusation_of(ring, names)
    gain = _gain(harm, next((names[p] for p, role in roles.items() if role == "beneficiary"), None))
    return Flag(
        kind="boosting" if in_private > 0 else "kingmaking",
        scheme=families.most_common(1)[0][0],
        roles={names[player]: role for player, role in roles.items()},
        queued=queued,
        moves_checked=True,
        tables=[site.table_ids[table] for table in tables],
        summary=message("summary.moves", accusation=accusation, tables=len(tables), gain=gain),
        signals=list(_signals(ring, names)),
        evidence=evidence,
        comparisons=comparisons,
        innocent=_innocent(sides.meetings, ring, len(tables)),
        harm=harm,
        members=[
            Member(names[p], role, None, [], [site.table_ids[t] for t in tables], [])
            for p, role in roles.items()
        ],
        links=[],
    )


def _signals(ring: Sequence[PairFinding], names: Sequence[str]) -> Iterator[FlagSignal]:
    """Yield the parts of the ring's score."""
    for finding in ring:
        seeing = [part for part in finding.parts if part.cards >= priors.LEAD_EVIDENCE]
        cards = max(min(sum(part.cards for part in seeing), finding.evidence), 0)
        if cards:
            accounts = [names[part.request.player] for part in seeing]
            yield FlagSignal(message("signal.cards", accounts=accounts), cards, "cards")
        said = message("signal.moves", accusation=accusation_of([finding], names))
        yield FlagSignal(said, finding.evidence - cards, "behaviour")
    # Context counts only for the strongest pair, because it is much the same fact for the others.
    for name, nats in ring[0].context.items():
        if abs(nats) >= _WORTH_SHOWING:
            yield FlagSignal(message(f"signal.{name}"), nats, "context")


def _gain(harm: Harm, beneficiary: str | None) -> Message:
    """Say what the beneficiary gained, or what the whole ring gained if it has none."""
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


def _innocent(meetings: Meetings, ring: Sequence[PairFinding], tables: int) -> list[Message]:
    """Return the innocent readings that a moderator should consider."""
    site, parts = meetings.site, [part for finding in ring for part in finding.parts]
    keys = {"connection" if family_of(part) == "quitting" else "friends" for part in parts}
    readings = [message(f"innocent.{key}") for key in sorted(keys)]
    players = {player for finding in ring for player in finding.players}
    if idle := sorted(players - {part.request.player for part in parts}):
        readings.append(message("innocent.unaware", who=[site.accounts[player] for player in idle]))
    unknown = {
        site.accounts[part.request.player]: None
        for part in parts
        if meetings.played[part.request.player] - meetings.met[part.request.pairs[0]] < _FEW_TABLES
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
