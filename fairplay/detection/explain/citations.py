"""This module chooses the moves that a flag cites.

The tests rank a suspect's moves by how likely each is to be part of a scheme. A move can rank high
and still convince no card player, so each candidate is replayed and must pass `is_convincing`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from enum import IntEnum, auto
from functools import partial
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from fairplay.detection.data.site import MovesLoader
from fairplay.detection.explain.move_notes import Replies, Sight, Sign, move_note, sign_note
from fairplay.detection.flags import Evidence
from fairplay.detection.runner import Runner, cache_key
from fairplay.records.moves import Moves
from fairplay.replay.calling import CallModel
from fairplay.replay.deals import ACTIONS
from fairplay.replay.readings import MoveReading, read_moves

# A moderator can look through this many moves of one flag.
_MOST_CITED = 8
# However large the ring, this many moves of each member are cited if it has them.
_CITED_FOR_EACH = 2
# Moves from several tables show a pattern better than many moves from one table.
_MOST_AT_A_TABLE = 2
# This many of each player's moves are replayed. Each takes some milliseconds.
_MOST_CANDIDATES = 16
# A move that at least this share of players make is no evidence.
_MOST_PLAYERS = 0.5
# A move is called a gift or a waste only if it cost more than this share of the pot.
_LEAST_COST = 0.05
# The partner must receive more than this share of what a move gave away.
_PARTNERS_SHARE = 0.5
# A seat with at least this chance at a showdown has a reason to bet.
_FAVOURITE = 0.5


class Claim(IntEnum):
    """What a cited move is meant to show."""

    GIFT = auto()  # It gave chips to the partner.
    RESTRAINT = auto()  # It spared the partner, although the hand was likely to win.
    TEAMWORK = auto()  # It served the partner or both, and need not have cost anything.
    SIGNAL = auto()  # The raise, or the card that was shown before it, told the player's hand.
    WASTE = auto()  # It gave chips away, to anyone.
    FORESIGHT = auto()  # It was right, given cards that the player could not see.


class Candidate(NamedTuple):
    """A move that a flag may cite."""

    rank: float  # Higher for a move that is likelier to be part of the scheme.
    table: int  # A row of `SiteArrays.tables`.
    move: int
    player: int
    partner_seat: int  # The partner, or else the rival whose hand the note is to show.
    usual: float  # The chance that an average player takes the same action.
    claim: Claim
    sight: Sight | None = None  # It is given where the partner's hidden cards are in question.
    sign: Sign | None = None  # It is given for `Claim.SIGNAL`.


class ChosenMove(NamedTuple):
    """A candidate that was chosen, and its description."""

    candidate: Candidate
    evidence: Evidence


def is_convincing(move: MoveReading, partner_seat: int, claim: Claim) -> bool:
    """Return whether the move, with every card known, shows what it is claimed to show."""
    has_cost, is_costly = move.cost > 0, move.cost > _LEAST_COST * move.pot
    paid_partner = has_cost and move.shares().get(partner_seat, 0) > _PARTNERS_SHARE
    match claim:
        case Claim.GIFT:
            return paid_partner and is_costly
        case Claim.RESTRAINT if not has_cost:
            held_back = move.verb != "raise" and move.chance.value >= _FAVOURITE
            return held_back and partner_seat in move.live
        case Claim.RESTRAINT | Claim.TEAMWORK:
            return paid_partner or not has_cost
        case Claim.WASTE:
            return is_costly
        case Claim.FORESIGHT:
            return not has_cost
        case Claim.SIGNAL:
            return True


def cite_moves(
    runner: Runner, load: MovesLoader, by_flag: Iterable[Iterable[Candidate]]
) -> list[list[ChosenMove]]:
    """Return the moves to cite for each flag, best first. A flag may get few or none."""
    shortlists = [_shortlist(candidates) for candidates in by_flag]
    readings = iter(_read(runner, load, [each for own in shortlists for each in own]))
    return [
        _spread([ChosenMove(each, found) for each in own if (found := next(readings).evidence)])
        for own in shortlists
    ]


def _shortlist(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Return each player's best candidates, without the moves that most players make."""
    kept, by_player = [], Counter[int]()
    for each in sorted(candidates, key=lambda each: -each.rank):
        is_unusual = each.usual < _MOST_PLAYERS or each.claim is Claim.SIGNAL
        if is_unusual and by_player[each.player] < _MOST_CANDIDATES:
            kept.append(each)
            by_player[each.player] += 1
    return kept


def _spread(best_first: Sequence[ChosenMove]) -> list[ChosenMove]:
    """Choose the best moves, spread over tables and players. Each table's best one comes first."""
    chosen: dict[tuple[int, int], ChosenMove] = {}
    at_table, by_player = Counter[tuple[int, int]](), Counter[int]()
    first_at_table = {cited.candidate.table: cited for cited in reversed(best_first)}
    for cited in sorted(best_first, key=lambda it: first_at_table[it.candidate.table] is not it):
        table, move, player = cited.candidate.table, cited.candidate.move, cited.candidate.player
        has_room = len(chosen) < _MOST_CITED or by_player[player] < _CITED_FOR_EACH
        if has_room and at_table[table, player] < _MOST_AT_A_TABLE and (table, move) not in chosen:
            chosen[table, move] = cited
            at_table[table, player] += 1
            by_player[player] += 1
    return list(chosen.values())


class _CandidateReading(NamedTuple):
    """The cached result for one candidate."""

    evidence: Evidence | None  # None if the move is not convincing.


# The candidates at one table, each with its position in the whole list and the accounts by seat.
_AtTable = list[tuple[int, Candidate, list[str]]]


def _read(
    runner: Runner, load: MovesLoader, candidates: Sequence[Candidate]
) -> list[_CandidateReading]:
    """Judge and describe each candidate. Only those that are not in the cache are replayed."""
    site = runner.site
    keys = [
        cache_key(site.digest[each.table], each._replace(rank=0, table=0, player=0))
        for each in candidates
    ]

    def read_new(positions: list[int]) -> list[_CandidateReading]:
        by_table: dict[str, _AtTable] = defaultdict(list)
        for i in positions:
            names = [site.accounts[player] for player in site.players_at(candidates[i].table)]
            by_table[site.table_ids[candidates[i].table]].append((i, candidates[i], names))
        batches = load(site.tables.iloc[sorted({candidates[i].table for i in positions})])
        tasks = ((moves, [by_table[name] for name in moves.table_ids]) for moves in batches)
        work = partial(_read_batch, runner.fitted.play.network.calls)
        found = dict(each for results in runner.mapper(work, tasks) for each in results)
        return [_CandidateReading(found[i]) for i in positions]

    return runner.recall(_CandidateReading, keys, read_new)


def _read_batch(
    calls: CallModel, task: tuple[Moves, list[_AtTable]]
) -> list[tuple[int, Evidence | None]]:
    """Judge and describe the candidates of one batch of tables. This runs in a worker."""
    moves, by_table = task
    found: list[tuple[int, Evidence | None]] = []
    wanted = [(position, each.move) for position, own in enumerate(by_table) for _, each, _ in own]
    readings = iter(read_moves(moves, wanted, calls))
    for position, at_table in enumerate(by_table):
        for i, candidate, names in at_table:
            reading = next(readings)
            assert reading is not None  # Detection sees only moves that can be weighed.
            seat, evidence = candidate.partner_seat, None
            if is_convincing(reading, seat, candidate.claim):
                is_squeeze = candidate.claim is Claim.TEAMWORK and reading.verb == "raise"
                replies = _replies(moves, position, candidate) if is_squeeze else None
                note = (
                    sign_note(reading, names, candidate.sign)
                    if candidate.sign
                    else move_note(reading, names, seat, candidate.usual, candidate.sight, replies)
                )
                evidence = Evidence(moves.table_ids[position], candidate.move, note)
            found.append((i, evidence))
    return found


def _replies(moves: Moves, position: int, cited: Candidate) -> Replies:
    """Return how each outsider first answered a raise, at the table at this position."""
    table, move, seat, action, bettor = (
        moves.decisions[name].to_numpy() for name in ("table", "move", "seat", "action", "bettor")
    )
    raiser, *later = np.flatnonzero((table == position) & (move >= cited.move)).tolist()
    first: dict[int, str] = {}
    # The street is over at the first decision that has no raise to answer.
    for row in takewhile(lambda row: bettor[row] >= 0, later):
        if seat[row] not in (seat[raiser], cited.partner_seat):
            first.setdefault(int(seat[row]), ACTIONS[action[row]])
    paid = [outsider for outsider, verb in first.items() if verb in ("call", "raise")]
    return Replies([outsider for outsider in first if outsider not in paid], paid)
