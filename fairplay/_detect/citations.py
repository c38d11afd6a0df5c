"""The best moves of a finding, in plain words."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from fairplay._detect.flags import Evidence
from fairplay._detect.gates import GOES_BIG, GOES_SMALL, answers_of
from fairplay._detect.partners import Finding
from fairplay._detect.seotda_game import MoveReading, read_move
from fairplay._detect.site import MovesLoader, Site
from fairplay._detect.spots import BIG_RAISE, Floats, Spots
from fairplay._messages.catalog import Message, message

_MOST_CITED, _MOST_AT_A_TABLE = 10, 2
_WORTH_CITING = 0.1  # The chance that the move was made for the partner.
_RARE = 0.25


@dataclass(frozen=True, slots=True)
class Citation:
    table: int
    move: int
    player: int
    partner_seat: int
    telling: float
    usual: float  # The chance that an average player of the site does the like.


def best_moves(findings: Iterable[Finding]) -> list[Citation]:
    """Best first, spread over tables, and with a move of everyone who is accused of any."""
    found = sorted(
        (citation for finding in findings for citation in _citations(finding)),
        key=lambda citation: -citation.telling,
    )
    cited: list[Citation] = []
    at_table, by_player = Counter[int](), Counter[int]()
    for citation in found:
        has_room = len(cited) < _MOST_CITED and at_table[citation.table] < _MOST_AT_A_TABLE
        again = any((c.table, c.move) == (citation.table, citation.move) for c in cited)
        if (has_room or not by_player[citation.player]) and not again:
            cited.append(citation)
            at_table[citation.table] += 1
            by_player[citation.player] += 1
    return cited


def _citations(finding: Finding) -> Iterable[Citation]:
    examination = finding.examination
    for side, departure in finding.departures.items():
        conduct = examination.conducts[side]
        spots = conduct.spots
        usual = usual_chances(conduct.design.logits, spots)
        # Of two moves as likely made for the partner, a moderator wants the stranger one.
        telling = departure.telling * (1 - usual / 2)
        for i in np.argsort(-telling, kind="stable")[: 3 * _MOST_CITED].tolist():
            if departure.telling[i] > _WORTH_CITING:
                where = int(spots.table[i]), int(spots.move[i]), examination.players[side]
                yield Citation(*where, int(conduct.partner_seat[i]), telling[i], float(usual[i]))


def usual_chances(logits: Floats, spots: Spots) -> Floats:
    """The chance that an average player makes each choice. Only a big raise's size counts."""
    answers = answers_of(spots.choice, spots.can_raise)
    answers[GOES_SMALL] = 0
    answers[GOES_BIG] *= spots.choice == BIG_RAISE
    return np.asarray(np.where(answers, expit(answers * logits), 1).prod(0))


def in_words(
    site: Site, load: MovesLoader, citations: Sequence[Citation]
) -> dict[Citation, Evidence]:
    by_table = defaultdict(list)
    for citation in citations:
        by_table[site.table_ids[citation.table]].append(citation)
    evidence = {}
    for moves in load(site.tables.iloc[sorted({citation.table for citation in citations})]):
        for position, table_id in enumerate(moves.table_ids):
            for citation in by_table[table_id]:
                names = [site.accounts[player] for player in site.players_at(citation.table)]
                reading = read_move(moves, position, citation.move)
                note = move_note(reading, names, citation.partner_seat, citation.usual)
                evidence[citation] = Evidence(table_id, citation.move, note)
    return evidence


def move_note(
    move: MoveReading, names: Sequence[str], partner_seat: int, usual: float | None
) -> Message:
    """``names`` are the table's accounts, by seat."""
    who, partner = names[move.seat], names[partner_seat]
    if move.verb in ("raise", "quit"):
        form = move.verb
    elif move.verb == "die":
        form = "die_to" if move.owed else "die_free"
    else:
        form = "call" if move.owed else "pass"
    bettor = names[move.bettor] if move.owed else None
    sums = {"owed": move.owed, "spent": move.spent, "pot": move.pot, "stack": move.stack}
    did = message(f"did.{form}", who=who, hand=move.hands[move.seat], bettor=bettor, **sums)

    cards = message("note.partner_out", partner=partner)
    if partner_seat in move.hands:
        cost, hand = round(move.cost), move.hands[partner_seat]
        key = "note.open_cards_cost" if cost > 0 else "note.open_cards"
        cards = message(key, who=who, partner=partner, hand=hand, chance=move.chance, cost=cost)
    if move.verb == "quit" or usual is None:
        return message("note.bare", did=did, cards=cards)
    return message("note.move", did=did, usual=how_usual(usual), cards=cards)


def how_usual(chance: float) -> Message:
    """Rounded to what the model can vouch for.

    >>> how_usual(0.0052)["values"], how_usual(1e-6)["values"], how_usual(0.43)["values"]
    ({'players': 200}, {'players': 1000}, {'share': 0.43})
    """
    if chance > _RARE:
        return message("note.share", share=round(chance, 2))
    return message("note.one_in", players=int(float(f"{1 / max(chance, 0.001):.1g}")))
