"""This module chooses the moves that a flag cites.

The tests rank a suspect's moves by how likely each is to be part of a scheme. A move can rank high
and still convince no card player, so each candidate is replayed and must pass `is_convincing`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from enum import IntEnum, auto
from functools import partial
from typing import NamedTuple

from fairplay.detection.data.site import MovesLoader
from fairplay.detection.explain.move_notes import move_note, shown_note
from fairplay.detection.flags import Evidence
from fairplay.detection.runner import Runner, cache_key
from fairplay.records.moves import Moves
from fairplay.replay.calling import CallModel
from fairplay.replay.readings import MoveReading, read_moves

# A moderator can look through this many moves of one flag.
_MOST_CITED = 8
# However large the ring, this many moves of each member are cited if it has them.
_CITED_FOR_EACH = 2
# Moves from several tables show a pattern better than many moves from one table.
_MOST_AT_A_TABLE = 2
# This many of each player's moves are replayed. Each takes some milliseconds.
_MOST_CANDIDATES = 20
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
    SHOWN_CARD = auto()  # The card that the player had shown by this move told its hand.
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
        case Claim.SHOWN_CARD:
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
        is_unusual = each.usual < _MOST_PLAYERS or each.claim is Claim.SHOWN_CARD
        if is_unusual and by_player[each.player] < _MOST_CANDIDATES:
            kept.append(each)
            by_player[each.player] += 1
    return kept


def _spread(best_first: Sequence[ChosenMove]) -> list[ChosenMove]:
    """Choose the best moves, spread over tables and players."""
    chosen: dict[tuple[int, int], ChosenMove] = {}
    at_table, by_player = Counter[tuple[int, int]](), Counter[int]()
    for cited in best_first:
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
            if not is_convincing(reading, candidate.partner_seat, candidate.claim):
                found.append((i, None))
                continue
            note = move_note(reading, names, candidate.partner_seat, candidate.usual)
            if candidate.claim is Claim.SHOWN_CARD:
                note = shown_note(reading, names)
            found.append((i, Evidence(moves.table_ids[position], candidate.move, note)))
    return found
