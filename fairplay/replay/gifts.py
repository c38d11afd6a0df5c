"""This module finds the gifts at a table: chips that a player knowingly gave to another.

Whether moves were a gift is judged only from what the giver could see. The hidden cards say only
who received it, and how much.
`docs/explanation/table-review.md` describes the rules and their accuracy.

The default model of calling is always used, so a table's gifts do not change from scan to scan.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from fairplay.core.messages.catalog import Message, message
from fairplay.records.moves import Moves
from fairplay.records.play import RuledPlay
from fairplay.records.record import TableRecord
from fairplay.replay.deals import ACTIONS, Bools, Floats
from fairplay.replay.heads_up import heads_up, holdings_of
from fairplay.replay.played_hands import Ending, PlayedHand, PlayedTables, TableTerms
from fairplay.replay.readings import moves_of, planned_rounds, read_transfers
from fairplay.replay.situations import Situations
from fairplay.replay.standings import Standings

GiftKind: TypeAlias = Literal["abandoned_pot", "folded_winner", "thrown_lead", "hopeless_call"]

_FOLD, _CALL, _QUIT, _TIMEOUT = map(ACTIONS.index, ("die", "call", "quit", "timeout"))

# These amounts are shares of the average stack at the table.
_SMALLEST_BET = 0.05  # A seat that folds for free after betting less has only been careless.
_LARGE_GIFT = 0.5  # A smaller gift is a finding only if it changed the winner.
_LARGE_CALL = 0.9  # Honest players do make smaller calls without hope, out of curiosity.
_DECISIVE_GIFT = 0.3  # Any slip can decide a close table, so a smaller gift is no finding.
_DECISIVE_FOLD = 0.2  # This replaces `_DECISIVE_GIFT` if a sure winner was folded.

# These are the chips that staying would have cost, as a share of the pot.
_TOKEN_PRICE = 0.025  # After betting nearly everything, this price is as good as free.
_LOW_PRICE = 0.05  # Nobody who has staked a safe lead gives it up to save this price.
# A seat has bet nearly everything if what it can still lose is at most this share of its bets, or
# at most one ante.
_NEARLY_NOTHING = 0.03

# These are chances of winning the showdown, as the seat could see them.
_SURE_WINNER = 0.97  # Honest players sometimes fold weaker hands, because they believe a raise.
_WEAK_HAND = 0.2  # With a better hand, staking a lead may be only greed.
_NO_HOPE = 0.01  # A call with a better chance may be a gamble, or may hope to catch a bluff.

# These are chances of finishing first.
_SAFE_LEAD = 0.9  # With this chance after folding, a bluff has next to nothing to win.
_DECISIVE_LOSS = 0.6  # A fold that loses this much has given the table away.

_MOST_OF_STACK = 0.5  # A share of the seat's chips. A smaller payment may be only loose play.
# A seat that bet this share of what the winner bet was also playing for the pot.
_CONTENDER_SHARE = 0.5
# These are chances against one unknown hand. Hands between them need no valuation.
_MAY_BE_WEAK = 0.5
_MAY_BE_SURE = 0.8


@dataclass(frozen=True, slots=True)
class Gift:
    """Everything that one seat gave to another at one table."""

    giver: int
    receiver: int
    kinds: list[GiftKind]
    moves: list[int]
    chips: int
    places_with: list[int]  # By seat.
    places_without: list[int]  # By seat, if the chips are moved back at the end of the table.
    changed_winner: bool


def gifts_of(record: TableRecord) -> list[Gift]:
    """Replay one table whose ranks are known, and return its gifts. Raises `seotda.SeotdaError`."""
    if (play := record.play) is None:
        return []
    places = [seat.rank or 0 for seat in record.seats]
    terms = TableTerms(places, planned_rounds(play), isinstance(play, RuledPlay), record.cash)
    return find_gifts(moves_of(play, len(places)), [terms])[0]


def describe_gift(gift: Gift, accounts: Sequence[str]) -> Message:
    """Say what was given, and how. ``accounts`` is by seat."""
    return message(
        "gift.decisive" if gift.changed_winner else "gift.plain",
        who=accounts[gift.giver],
        partner=accounts[gift.receiver],
        chips=gift.chips,
        how=[message(f"gift.{kind}") for kind in gift.kinds],
    )


def find_gifts(moves: Moves, terms: Sequence[TableTerms]) -> list[list[Gift]]:
    """Return the gifts of each table of ``moves``, the largest first."""
    found: list[list[Gift]] = [[] for _ in terms]
    if moves.decisions.empty:
        return found
    tables = PlayedTables(moves, terms)
    parts: dict[tuple[int, int, int], list[_Part]] = defaultdict(list)
    for hand in tables.lost_hands(_may_give):
        if (receiver := _receiver_of(hand)) is not None and (part := _judge(hand, receiver)):
            parts[hand.table, hand.seat, receiver].append(part)
    for (table, giver, receiver), given in parts.items():
        if gift := _as_gift(tables.ending(table), giver, receiver, given):
            found[table].append(gift)
    return [sorted(gifts, key=lambda gift: -gift.chips) for gifts in found]


def gifts_by_table_id(task: tuple[Moves, Sequence[TableTerms]]) -> dict[str, list[Gift]]:
    """Return `find_gifts` by table id. A scan's workers call this."""
    moves, terms = task
    return dict(zip(moves.table_ids, find_gifts(moves, terms), strict=True))


class _Part(NamedTuple):
    """What a seat gave away in one round."""

    kind: GiftKind
    moves: list[int]
    chips: float


def _may_give(situations: Situations, standings: Standings, average_stack: Floats) -> Bools:
    """Return whether each decision could be part of a gift. This is only a quick filter."""
    odds, first_row = heads_up(situations.variant)
    strength = odds.blind.take(holdings_of(situations.of_actor(situations.cards)) + first_row)
    bets, stack = situations.of_actor(situations.bets), situations.stack
    is_cheap = np.minimum(situations.owed, stack) <= _LOW_PRICE * situations.pot
    abandons = is_cheap & (bets >= _SMALLEST_BET * average_stack)
    folds = np.isin(situations.action, (_FOLD, _QUIT)) & (abandons | (strength >= _MAY_BE_SURE))
    is_ahead = situations.of_actor(standings.chips) >= standings.chips.max(1)
    is_ahead |= stack + bets + situations.of_actor(situations.sunk) >= average_stack
    pays_much = bets + situations.spent >= _SMALLEST_BET * average_stack
    stakes = is_ahead & pays_much & (situations.spent > 0) & (strength <= _MAY_BE_WEAK)
    return np.asarray(folds | stakes & _is_large_payment(situations))


def _is_large_payment(situations: Situations) -> Bools:
    """Return whether the actor paid most of its chips, or most of what a rival could match."""
    matchable = ((situations.stacks - situations.owes) * situations.rivals).max(1).clip(0)
    at_stake = np.minimum(situations.stack, situations.owed + matchable)
    return np.asarray(situations.spent >= _MOST_OF_STACK * at_stake)


def _receiver_of(hand: PlayedHand) -> int | None:
    """Return the round's winner, if the giver could tell that this seat would get the chips.

    If several rivals played for the pot, its winner was only lucky, and must not be accused.
    """
    winner, rivals = int(hand.net.argmax()), hand.decisions.rivals[-1]
    others = rivals & (np.arange(len(rivals)) != winner)
    contested = (hand.bets[others] >= _CONTENDER_SHARE * hand.bets[winner]).any()
    return winner if hand.net[winner] > 0 and rivals[winner] and not contested else None


def _judge(hand: PlayedHand, receiver: int) -> _Part | None:
    """Return what the seat gave away with this hand, or None if honest play explains it."""
    if hand.decisions.action[-1] not in (_FOLD, _QUIT):
        return _hopeless_payment(hand)
    abandoned, folded = _abandoned_pot(hand, receiver), _folded_winner(hand, receiver)
    if abandoned and folded:
        return abandoned._replace(chips=max(abandoned.chips, folded.chips))
    return abandoned or folded


def _abandoned_pot(hand: PlayedHand, receiver: int) -> _Part | None:
    """Find bets that were followed by a fold which saved nothing, or next to nothing.

    A bluffer who is called still takes a free showdown, so these bets were not meant to win.
    """
    at, chips = hand.decisions, hand.lost_from(0)
    if chips < _SMALLEST_BET * hand.average_stack:
        return None
    owed, stack = int(at.owed[-1]), int(at.stack[-1])
    price = min(owed, stack) / at.pot[-1]
    left_to_lose = min(stack, owed + at.stacks[-1, receiver])
    has_bet_nearly_all = left_to_lose <= max(_NEARLY_NOTHING * chips, at.sunk[0, hand.seat])
    if owed and not (price <= _TOKEN_PRICE and has_bet_nearly_all):
        if price > _LOW_PRICE or hand.cash:
            return None
        before, after = hand.first_place_chances(0)[0], hand.first_place_chances(-1)[0]
        if before < _SAFE_LEAD or before - after < _DECISIVE_LOSS:
            return None
    return _Part("abandoned_pot", [*hand.payments_from(0), int(at.move[-1])], chips)


def _folded_winner(hand: PlayedHand, receiver: int) -> _Part | None:
    """Find the fold of a hand that could hardly lose, where the pot mattered to the seat.

    A leader who folds everything to keep first place gives nothing away.
    """
    if hand.showdown_chance(-1) < _SURE_WINNER:
        return None
    if not hand.cash:
        folding, calling = hand.first_place_chances(-1)
        is_favourite = folding > 1 - folding
        has_bet_much = hand.lost_from(0) >= _LARGE_GIFT * hand.average_stack
        if calling - folding < _DECISIVE_LOSS and (is_favourite or not has_bet_much):
            return None
    fold = hand.decisions.take(slice(-1, None))
    transfers = read_transfers(fold)
    chips = min(transfers.cost[0], transfers.gains[0, receiver])
    return _Part("folded_winner", [int(fold.move[0])], float(chips)) if chips > 0 else None


def _hopeless_payment(hand: PlayedHand) -> _Part | None:
    """Find a large payment on a hopeless hand, by a seat that had no need to gamble.

    A raise may be a bluff, so it counts only if folding would have kept first place.
    """
    at = hand.decisions
    # A seat whose connection dropped in the end might have played on.
    if at.action[-1] == _TIMEOUT:
        return None
    for row in np.flatnonzero((at.spent > 0) & _is_large_payment(at)).tolist():
        chips, chance = hand.lost_from(row), hand.showdown_chance(row)
        if chips < _LARGE_GIFT * hand.average_stack or chance > _WEAK_HAND:
            continue
        if not hand.cash and hand.first_place_chances(row)[0] >= _SAFE_LEAD:
            if _place_is_lost(hand):
                return _Part("thrown_lead", hand.payments_from(row), chips)
        elif (
            at.action[row] == _CALL
            and chance <= _NO_HOPE
            and chips >= _LARGE_CALL * hand.average_stack
        ):
            return _Part("hopeless_call", hand.payments_from(row), chips)
    return None


def _place_is_lost(hand: PlayedHand) -> bool:
    """Return whether the seat is behind another seat after the round."""
    standings = hand.standings.take(slice(1))
    _, first = standings.places(hand.net[:, None].astype(float), np.zeros((1, 1), np.bool_))
    return bool(first[hand.seat, 0] <= _SAFE_LEAD - _DECISIVE_LOSS)


def _as_gift(ending: Ending, giver: int, receiver: int, parts: Sequence[_Part]) -> Gift | None:
    """Add up what one seat gave to another. Return None if it is too little to be a finding."""
    chips = round(sum(part.chips for part in parts))
    moves = [move for part in parts for move in part.moves]
    without = _places_without(ending, giver, receiver, chips, moves)
    # At a cash table everyone keeps their chips, so there is no winner to change.
    changed_winner = _winners(without) != _winners(ending.terms.places) and not ending.terms.cash
    kinds = list(dict.fromkeys(part.kind for part in parts))
    decisive = _DECISIVE_FOLD if "folded_winner" in kinds else _DECISIVE_GIFT
    if chips < (decisive if changed_winner else _LARGE_GIFT) * ending.average_stack:
        return None
    return Gift(
        giver, receiver, kinds, moves, chips, list(ending.terms.places), without, changed_winner
    )


def _places_without(
    ending: Ending, giver: int, receiver: int, given: int, moves: Sequence[int]
) -> list[int]:
    """Return each seat's finishing position if the gift's chips are moved back.

    Later rounds are taken as they were played. Two seats keep their order unless moving the chips
    back changes which of them has more.
    """
    places, before = ending.terms.places, ending.chips
    after, has_quit = before.copy(), ending.quit_at > 0
    after[giver] += given
    after[receiver] -= given
    if ending.terms.rule_book:
        after = after.clip(0)
    # A seat that quit in the last round as part of its gift would otherwise have finished.
    quit_at = ending.quit_at[giver]
    stays = bool(quit_at in moves and quit_at >= ending.last_round_starts)
    has_quit[giver] &= not stays

    def is_ahead(one: int, other: int) -> bool:
        if has_quit[one] != has_quit[other]:
            return bool(has_quit[other])
        lead, earlier_lead = after[one] - after[other], before[one] - before[other]
        is_same = np.sign(lead) == np.sign(earlier_lead) and not (stays and giver in (one, other))
        return places[one] < places[other] if is_same or has_quit[one] else bool(lead > 0)

    seats = range(len(places))
    return [1 + sum(is_ahead(other, seat) for other in seats) for seat in seats]


def _winners(places: Sequence[int]) -> list[int]:
    return [seat for seat, place in enumerate(places) if place == min(places)]
