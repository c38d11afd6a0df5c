"""This module chooses the moves that a flag cites, and describes each in plain words."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

import seotda
from fairplay.core.messages.catalog import Message, message
from fairplay.detection.data.site import MovesLoader
from fairplay.detection.flags import Evidence
from fairplay.detection.runner import Runner, cache_key
from fairplay.records.moves import Moves
from fairplay.replay.calling import CallModel
from fairplay.replay.readings import MoveReading, read_move

_RARE = 0.25  # A rarer move is worded as "1 player in N", and a commoner one as a percentage.


def move_note(
    move: MoveReading, names: Sequence[str], partner_seat: int, usual: float | None
) -> Message:
    """Describe a move, how usual it is and what it cost. ``names`` are the accounts by seat."""
    who, partner = names[move.seat], names[partner_seat]
    if move.verb in ("raise", "quit", "timeout"):
        form = move.verb
    elif move.verb == "die":
        form = "die_to" if move.owed else "die_free"
    else:
        form = "call" if move.spent else "pass"
    bettor = names[move.bettor] if move.bettor >= 0 else None
    if bettor is None and form in ("die_to", "call"):
        form += "_opening"
    sums = {"owed": move.owed, "spent": move.spent, "pot": move.pot, "stack": move.stack}
    did = message(f"did.{form}", who=who, hand=_hand(move, move.seat), bettor=bettor, **sums)

    cards = message("note.partner_out", partner=partner)
    if partner_seat in move.live:
        cost, hand = round(move.cost), _hand(move, partner_seat)
        chance = move.chance.value
        key = "note.open_cards_cost" if cost > 0 else "note.open_cards"
        cards = message(key, who=who, partner=partner, hand=hand, chance=chance, cost=cost)
    if move.verb in ("quit", "timeout") or usual is None:
        return message("note.bare", did=did, cards=cards)
    return message("note.move", did=did, usual=how_usual(usual), cards=cards)


def shown_note(move: MoveReading, names: Sequence[str]) -> Message:
    """Describe the choice of a card to show."""
    cards = seotda.format_cards(move.cards(move.seat))
    return message("note.shown", who=names[move.seat], cards=cards, hand=_hand(move, move.seat))


def _hand(move: MoveReading, seat: int) -> Message:
    if hand := move.hand(seat):
        return message("hand.name", name=hand.name, korean=hand.korean)
    return message("hand.card", card=seotda.format_cards(move.cards(seat)) or "-")


def how_usual(chance: float) -> Message:
    """Word the chance of a move, rounded to the precision that the model can support.

    >>> how_usual(0.0052)["values"], how_usual(1e-6)["values"], how_usual(0.43)["values"]
    ({'players': 200}, {'players': 1000}, {'share': 0.43})
    """
    if chance > _RARE:
        return message("note.share", share=round(chance, 2))
    return message("note.one_in", players=int(float(f"{1 / max(chance, 0.001):.1g}")))


_MOST_CITED = 8  # A moderator can look through this many moves.
_MOST_AT_A_TABLE = 2  # Moves from several tables show a pattern better than many from one.


class CitedDecision(NamedTuple):
    """A move that a flag cites, before it is put into words."""

    table: int  # A row of `SiteArrays.tables`.
    move: int
    player: int
    partner_seat: int
    usual: float
    shown: bool = False  # The evidence is the card that the player had shown by this move.


def best_citations(found: Iterable[tuple[float, CitedDecision]]) -> list[CitedDecision]:
    """Choose among ranked moves, best first and spread over tables.

    Every player who has a move in ``found`` gets at least one citation.
    """
    cited: dict[tuple[int, int], CitedDecision] = {}
    at_table, by_player = Counter[int](), Counter[int]()
    for _, citation in sorted(found, key=lambda each: -each[0]):
        has_room = len(cited) < _MOST_CITED and at_table[citation.table] < _MOST_AT_A_TABLE
        if has_room or not by_player[citation.player]:
            cited.setdefault((citation.table, citation.move), citation)
            at_table[citation.table] += 1
            by_player[citation.player] += 1
    return list(cited.values())


def in_words(
    runner: Runner, load: MovesLoader, citations: Sequence[CitedDecision]
) -> list[Evidence]:
    """Return the evidence for each citation. Tables are replayed only for those not in the
    cache."""
    site = runner.site
    keys = [cache_key(site.digest[c.table], c._replace(table=0, player=0)) for c in citations]

    def find(new: list[int]) -> list[Evidence]:
        by_table = defaultdict(list)
        for i in new:
            names = [site.accounts[player] for player in site.players_at(citations[i].table)]
            by_table[site.table_ids[citations[i].table]].append((i, citations[i], names))
        batches = load(site.tables.iloc[sorted({citations[i].table for i in new})])
        tasks = ((moves, [by_table[name] for name in moves.table_ids]) for moves in batches)
        word = partial(_word_batch, runner.fitted.play.network.calls)
        found = dict(each for results in runner.mapper(word, tasks) for each in results)
        return [found[i] for i in new]

    return runner.recall(Evidence, keys, find)


_Wanted = list[tuple[int, CitedDecision, list[str]]]


def _word_batch(calls: CallModel, task: tuple[Moves, list[_Wanted]]) -> list[tuple[int, Evidence]]:
    """Word the citations of one batch of tables, in a worker."""
    moves, by_table = task
    found = []
    for position, wanted in enumerate(by_table):
        for i, citation, names in wanted:
            reading = read_move(moves, position, citation.move, calls)
            assert reading is not None  # Detection sees only moves that can be weighed.
            note = move_note(reading, names, citation.partner_seat, citation.usual)
            if citation.shown:
                note = shown_note(reading, names)
            found.append((i, Evidence(moves.table_ids[position], citation.move, note)))
    return found
