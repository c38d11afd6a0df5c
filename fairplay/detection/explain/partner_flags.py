"""This module turns findings about pairs into flags about rings.

What was found about a pair is said only of that pair, and each member gets its own evidence.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest

import numpy as np
from scipy.special import logit

from fairplay.core.messages.catalog import Message, message
from fairplay.core.policy import Role
from fairplay.detection import priors
from fairplay.detection.collusion.findings import PairFinding, PlayerFinding
from fairplay.detection.collusion.sides import Sides
from fairplay.detection.data.meetings import Meetings
from fairplay.detection.data.site import MovesLoader, SiteArrays
from fairplay.detection.explain.accusations import accusation_of, family_of, roles_in
from fairplay.detection.explain.citations import Candidate, ChosenMove, Claim, cite_moves
from fairplay.detection.explain.comparisons import Subject, compare
from fairplay.detection.explain.descriptions import Description, describe
from fairplay.detection.explain.harm import harm_at
from fairplay.detection.explain.members import (
    FEW_TABLES,
    chance_reading,
    shortened,
    stated_probability,
    strongest_first,
)
from fairplay.detection.explain.questions import TALLIES, Question
from fairplay.detection.flags import Comparison, Evidence, Flag, FlagSignal, Harm, Member
from fairplay.detection.stats.arrays import Floats, Ints

# A signal of fewer nats than this would be shown as zero.
_WORTH_SHOWING = 0.05
# If no single move is convincing, this many whole tables are cited.
_TABLES_CITED = 3
# What a cited move must show in each family. The moves of other families show `Claim.TEAMWORK`.
_CLAIMS = {
    "throwing": Claim.GIFT,
    "dumping": Claim.GIFT,
    "handover": Claim.GIFT,
    "soft_play": Claim.RESTRAINT,
    "signalling": Claim.SIGNAL,
    "bet_signalling": Claim.SIGNAL,
}
# A player of these families is accused of knowing its partner's hidden cards.
_KNOWING = "card_sharing", "hidden_cards", "team_play"
# A player of these families is accused of letting its partner win chips, which a tally shows.
_GIVING = "throwing", "dumping", "team_play"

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
    # Context can draw in a pair whose moves show no cheating. That pair is accused of nothing.
    rings = [[finding for finding in ring if finding.evidence > 0] for ring in queued]
    rings += [[lead] for lead in leads]
    described = describe(sides, (part for ring in rings for f in ring for part in f.parts))
    cited = cite_moves(sides.runner, load, (_candidates(sides, ring, described) for ring in rings))
    subjects = [_subjects(ring, described) for ring in rings]
    compared = iter(compare(sides, [subject for own in subjects for subject in own]))
    flags = []
    for i, ring in enumerate(rings):
        # The players take turns, so that the first few comparisons are not all about one of them.
        rows = zip_longest(*(next(compared) for _ in subjects[i]))
        comparisons = [each for row in rows for each in row if each]
        flags.append(_flag(sides, ring, described, i < len(queued), cited[i], comparisons))
    return flags


def _subjects(ring: Sequence[PairFinding], described: _Descriptions) -> list[Subject]:
    """Return what to count about each player of the ring's pairs.

    Contrasts by the partner's hidden cards come first, but only where those are in question.
    """
    suspects, subjects = {player for finding in ring for player in finding.players}, []
    # A player gets the same tally beside each of its partners, so that the counts can be added up.
    surprises = defaultdict[int, Floats](lambda: np.zeros(len(TALLIES)))
    for part in (part for f in ring for part in f.parts if family_of(part) in _GIVING):
        surprises[part.request.player] += described[part].tallies
    for finding in ring:
        for part in finding.parts:
            own = described[part]
            questions = own.questions
            if own.contrasts and _knows_cards(part):
                questions = own.contrasts + questions[:1] * (family_of(part) != "card_sharing")
            if family_of(part) in _GIVING:
                tally = [*TALLIES][surprises[part.request.player].argmax()]
                questions = [*questions, Question(tally)]
            subjects.append(Subject(finding.pair, part.request.player, suspects, questions))
    return subjects


def _knows_cards(part: PlayerFinding) -> bool:
    return family_of(part) in _KNOWING or part.cards >= priors.LEAD_EVIDENCE


def _candidates(
    sides: Sides, ring: Sequence[PairFinding], described: _Descriptions
) -> Iterator[Candidate]:
    """Yield each of the ring's suspect moves."""
    site = sides.runner.site
    for part in (part for finding in ring for part in finding.parts):
        seats = sides.seats(part.request)[1]
        tables, partner = site.table[seats].tolist(), site.seat_number(seats).tolist()
        player, claim = part.request.player, _CLAIMS.get(family_of(part), Claim.TEAMWORK)
        shows_sight = claim is Claim.TEAMWORK and _knows_cards(part)
        for at, move, rank, usual, sight, sign in described[part].moves:
            # The model of choices has no chance for a quit, so a quit is never called usual.
            chance = 0.0 if family_of(part) == "quitting" else usual
            details = sight if shows_sight else None, sign
            yield Candidate(rank, tables[at], move, player, partner[at], chance, claim, *details)


def _flag(
    sides: Sides,
    ring: list[PairFinding],
    described: _Descriptions,
    queued: bool,
    cited: Sequence[ChosenMove],
    comparisons: list[Comparison],
) -> Flag:
    site, roles = sides.runner.site, roles_in(ring)
    names = site.accounts
    tables_of, evidence_of = defaultdict[int, set[int]](set), defaultdict[int, list[Evidence]](list)
    evidence = [each.evidence for each in cited]
    for candidate, move in cited:
        # A table that is cited is suspect, however the rest of it went.
        partner = int(site.players_at(candidate.table)[candidate.partner_seat])
        for player in (candidate.player, partner):
            tables_of[player].add(candidate.table)
        evidence_of[candidate.player].append(move)

    # `in_private` is positive if most collusive moves were made at tables that held only members of
    # the ring. The flag is then for boosting, and otherwise for kingmaking.
    in_private, families = 0.0, Counter[str]()
    for finding in ring:
        for part in finding.parts:
            shared, player = site.table[sides.seats(part.request)[0]], part.request.player
            description, pair = (
                described[part],
                (names[player], names[sum(finding.players) - player]),
            )
            for member in finding.players:
                tables_of[member].update(shared[description.tables].tolist())
            if not cited:
                note = message("note.unusual_table", who=pair[0], partner=pair[1])
                oddest = sorted(description.tables, key=lambda at: -description.collusive_moves[at])
                whole = [Evidence(site.table_ids[t], None, note) for t in shared[oddest]]
                evidence_of[player] += whole[:_TABLES_CITED]
                evidence += whole[:_TABLES_CITED]
            private = np.array([roles.keys() >= {*site.players_at(table)} for table in shared])
            in_private += float((2 * private - 1) @ description.collusive_moves)
            families[family_of(part)] += round(part.evidence)

    tables = np.array(sorted(set[int]().union(*tables_of.values())), np.intp)
    harm, accusation = harm_at(site, tables, roles), accusation_of(ring, names)
    gain = _gain(harm, _only_gainer(harm, {names[player]: role for player, role in roles.items()}))
    if not site.at_stake[tables].any():
        gain = message("summary.no_stakes")
    key = "summary.moves" if queued else "suspicion.moves"
    return Flag(
        kind="boosting" if in_private > 0 else "kingmaking",
        scheme=families.most_common(1)[0][0],
        roles={names[player]: role for player, role in roles.items()},
        queued=queued,
        moves_checked=True,
        tables=[site.table_ids[table] for table in tables],
        summary=message(key, accusation=accusation, tables=len(tables), gain=gain),
        signals=_signals(sides.meetings, ring),
        evidence=evidence,
        comparisons=comparisons,
        innocent=_innocent(sides.meetings, ring, tables) + chance_reading(queued),
        harm=harm,
        members=[
            _member(sides.meetings, ring, player, role, tables_of[player], evidence_of[player])
            for player, role in roles.items()
        ],
        links=[],
    )


def _member(
    meetings: Meetings,
    ring: Sequence[PairFinding],
    player: int,
    role: Role,
    tables: set[int],
    evidence: list[Evidence],
) -> Member:
    """Return a member, whose signals are those of the pairs that it belongs to."""
    own = [finding for finding in ring if player in finding.players]
    parts = [part for finding in own for part in finding.parts if part.request.player == player]
    return Member(
        account=meetings.site.accounts[player],
        role=role,
        probability=_probability(player, own),
        signals=_signals(meetings, own),
        tables=[meetings.site.table_ids[table] for table in sorted(tables)],
        evidence=evidence,
        scheme=family_of(max(parts, key=lambda part: part.evidence)) if parts else None,
        own_score=round(sum(part.evidence for part in parts), 2),
    )


def _probability(player: int, own: Sequence[PairFinding]) -> float | None:
    """Return the chance that the player cheats in at least one of these pairs.

    It is the lowest of three bounds, so that an account is never stated to be guilty here because
    of what it did elsewhere, or because of context alone.
    """
    if math.isnan(own[0].probability):  # The pair was examined on request, without the site.
        return None
    in_any_pair = 1 - math.prod(1 - finding.probability for finding in own)
    as_account = max(f.member_probabilities[f.players.index(player)] for f in own)
    by_moves = sum(finding.evidence for finding in own)
    return stated_probability(min(logit(in_any_pair), logit(as_account), by_moves))


def _signals(meetings: Meetings, findings: Sequence[PairFinding]) -> list[FlagSignal]:
    """Return the parts of the score of some pairs. The strongest pair must come first."""
    names, signals = meetings.site.accounts, []
    for finding in findings:
        seeing = [part for part in finding.parts if part.cards >= priors.LEAD_EVIDENCE]
        cards = max(min(sum(part.cards for part in seeing), finding.evidence), 0)
        if cards:
            accounts = [names[part.request.player] for part in seeing]
            signals.append(FlagSignal(message("signal.cards", accounts=accounts), cards, "cards"))
        label = message("signal.moves", accusation=accusation_of([finding], names))
        signals.append(FlagSignal(label, finding.evidence - cards, "behaviour"))
    # Context counts only for the strongest pair, because it is much the same fact for the others.
    context = [
        FlagSignal(_context_label(meetings, findings[0], name), nats, "context")
        for name, nats in findings[0].context.items()
        if abs(nats) >= _WORTH_SHOWING
    ]
    return strongest_first(signals) + strongest_first(context)


def _context_label(meetings: Meetings, finding: PairFinding, name: str) -> Message:
    """Word one kind of context of a pair, in the direction in which it counts."""
    names, tables = meetings.site.accounts, int(meetings.met[finding.pair])
    if name == "devoted":
        who, partner = sorted(finding.players, key=lambda player: meetings.played[player])
        counts = {"tables": tables, "played": int(meetings.played[who])}
        return message("signal.devoted", who=names[who], partner=names[partner], **counts)
    if finding.context[name] < 0:
        name = {"company": "little_company", "ring": "no_ring"}[name]
    return message(f"signal.{name}", accounts=[names[p] for p in finding.players], tables=tables)


def _only_gainer(harm: Harm, roles: Mapping[str, Role]) -> str | None:
    """Return the beneficiary, unless another member who was helped has gained more.

    >>> _only_gainer(Harm({"ann": 2, "bo": 32}), {"ann": "beneficiary", "bo": "feeder"})
    'ann'
    >>> _only_gainer(Harm({"ann": 2, "bo": 32}), {"ann": "beneficiary", "bo": "partner"})
    """
    helped = [name for name, role in roles.items() if role != "feeder"]
    most = max(helped, key=lambda name: (harm.gains or harm.chip_gains).get(name, 0), default=None)
    return most if most and roles[most] == "beneficiary" else None


def _gain(harm: Harm, beneficiary: str | None) -> Message:
    """Say what the beneficiary gained, or what the whole ring gained if none is given."""
    if beneficiary is None:
        points, chips = (round(sum(gains.values())) for gains in (harm.gains, harm.chip_gains))
        in_rating = _split_gain("summary.split_gain", harm.gains)
        in_rating = in_rating or message("summary.shared_gain", points=points)
        in_chips = _split_gain("summary.split_chips", harm.chip_gains)
        in_chips = in_chips or message("summary.shared_chips", chips=chips)
    else:
        points, chips = (round(won.get(beneficiary, 0)) for won in (harm.gains, harm.chip_gains))
        key = "summary.gain" if points > 0 else "summary.no_gain"
        in_rating = message(key, beneficiary=beneficiary, points=points)
        key = "summary.chips" if chips > 0 else "summary.no_chips"
        in_chips = message(key, beneficiary=beneficiary, chips=chips)
    if harm.gains and harm.chip_gains:
        return message("summary.both", rating=in_rating, chips=in_chips)
    return in_chips if harm.chip_gains else in_rating


def _split_gain(key: str, gains: Mapping[str, float]) -> Message | None:
    """Say who won and who lost, if there are both. Their sum would hide what changed hands."""
    winners = [name for name, gain in gains.items() if gain > 0]
    losers = [name for name, gain in gains.items() if gain < 0]
    won, lost = (round(abs(sum(gains[name] for name in side))) for side in (winners, losers))
    if not (won and lost):
        return None
    return message(key, winners=shortened(winners), won=won, losers=shortened(losers), lost=lost)


def _innocent(meetings: Meetings, ring: Sequence[PairFinding], tables: Ints) -> list[Message]:
    """Return the innocent explanations that a moderator should consider."""
    site, parts = meetings.site, [part for finding in ring for part in finding.parts]
    keys = {"connection" if family_of(part) == "quitting" else "friends" for part in parts}
    readings = [message(f"innocent.{key}") for key in sorted(keys)]
    players = {player for finding in ring for player in finding.players}
    if idle := sorted(players - {part.request.player for part in parts}):
        readings.append(message("innocent.unaware", who=[site.accounts[player] for player in idle]))
    unknown = {
        site.accounts[part.request.player]: None
        for part in parts
        if meetings.played[part.request.player] - meetings.met[part.request.pairs[0]] < FEW_TABLES
    }
    if unknown:
        readings.append(message("innocent.no_history", who=list(unknown)))
    if len(tables) < FEW_TABLES:
        readings.append(message("innocent.few_tables", tables=len(tables)))
    if shared := _tables_on_one_address(site, tables, players):
        readings.append(message("innocent.same_address", tables=shared))
    return readings


def _tables_on_one_address(site: SiteArrays, tables: Ints, players: set[int]) -> int:
    """Count the tables at which two of the players had the same address."""
    seats = site.seats_at(tables)
    seats = seats[np.isin(site.player[seats], [*players]) & (site.address[seats] >= 0)]
    uses = Counter(zip(site.table[seats].tolist(), site.address[seats].tolist(), strict=True))
    return len({table for (table, _), count in uses.items() if count > 1})
