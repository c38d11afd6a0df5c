"""This module computes exact chances of winning a showdown, by counting every deal of the unknown
cards.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import cache, reduce
from itertools import combinations
from operator import or_

from seotda._cards import DECK, Card, mask_of
from seotda._errors import SeotdaError
from seotda._hands import SPECIAL_BITS, SPECIALS, strengths_in
from seotda._rules import HAND_SIZE, Variant
from seotda._showdown import IN_EFFECT, survivors

# A field is one seat's strength, followed by the strengths of the rivals that can still affect its
# result.
_Field = tuple[int, ...]
# This strength is lower than that of any hand, and has no specials.
_BEATEN = -1 << SPECIAL_BITS


def win_chance(
    own: Sequence[Card],
    rivals: Sequence[Sequence[Card]],
    dead: Iterable[Card] = (),
    variant: Variant = "three-card",
) -> Fraction:
    """Return the exact chance that ``own`` wins a showdown against ``rivals``, including rematches.

    Give each hand's known cards, which may be all of them or only those that one seat can see.
    Hands are filled to the variant's size from the cards that are neither in a hand nor ``dead``.

    >>> from seotda import parse_cards
    >>> win_chance(parse_cards("10Y 10T 2T"), [parse_cards("3G")])
    Fraction(91, 120)
    """
    known = [*own, *(card for hand in rivals for card in hand), *dead]
    if not all(0 <= card < len(DECK) for card in known) or len(set(known)) < len(known):
        raise SeotdaError("the known cards must be different cards of the deck")
    strengths, three_cards = strengths_in(variant), variant == "three-card"
    size = HAND_SIZE[variant]
    missing = [size - len(hand) for hand in (own, *rivals)]
    if min(missing) < 0 or len(known) + sum(missing) > len(DECK):
        raise SeotdaError(f"the deck must fill every hand to {size} cards")
    unseen = [1 << card for card in range(len(DECK)) if card not in known]

    # Partial deals with the same used cards and the same field continue alike, so they are merged.
    ways: dict[int, dict[_Field, int]] = {0: {(): 1}}
    for hand, count in zip((own, *rivals), missing, strict=True):
        held = mask_of(hand)
        draws = [(d, strengths[held | d]) for d in map(sum, combinations(unseen, count))]
        ways = _deal_one_hand(ways, draws, _add_hand if three_cards else _add_two_card_hand)

    won, deals = Fraction(0), 0
    for field, count in _pooled(ways.values()).items():
        # The rivals that were dropped still join a gusa's rematch.
        left = survivors(field + (_BEATEN,) * (len(missing) - len(field)), three_cards)
        deals += count
        if 0 in left:
            won += Fraction(count, len(left))  # A rematch favours nobody.
    return won / deals


def win_chances(
    hands: Sequence[Sequence[Card]], dead: Iterable[Card] = (), variant: Variant = "three-card"
) -> list[Fraction]:
    """Return `win_chance` for each hand against the others. The chances add up to 1."""
    dead = tuple(dead)
    return [
        win_chance(own, [*hands[:i], *hands[i + 1 :]], dead, variant) for i, own in enumerate(hands)
    ]


def _deal_one_hand(
    ways: dict[int, dict[_Field, int]],
    draws: list[tuple[int, int]],
    add_hand: Callable[[_Field, int], _Field],
) -> dict[int, dict[_Field, int]]:
    """Extend each partial deal by one more hand.

    ``ways`` counts the deals by the mask of their used cards and by their field. Each of the
    ``draws`` is the mask of the drawn cards and the strength of the completed hand.
    """
    after: dict[int, dict[_Field, int]] = defaultdict(lambda: defaultdict(int))
    for used, fields in ways.items():
        for draw, strength in draws:
            if not used & draw:
                counts = after[used | draw]
                for field, count in fields.items():
                    counts[add_hand(field, strength)] += count
    return after


def _pooled(groups: Iterable[dict[_Field, int]]) -> dict[_Field, int]:
    """Add up the counts of equal fields."""
    pooled: dict[_Field, int] = defaultdict(int)
    for fields in groups:
        for field, count in fields.items():
            pooled[field] += count
    return pooled


@cache
def _add_hand(field: _Field, strength: int) -> _Field:
    """Return the field with one more hand.

    A hand below the top rank cannot win by its rank, so only its specials are kept.
    """
    if not field:
        return (strength,)
    top = max(*field, strength) >> SPECIAL_BITS
    own, *rivals = (
        each if each >> SPECIAL_BITS == top else _BEATEN | each & SPECIALS
        for each in (*field, strength)
    )
    return (own, *sorted(rival for rival in rivals if rival != _BEATEN))


@cache
def _add_two_card_hand(field: _Field, strength: int) -> _Field:
    """Return the field with one more hand, in a variant where two cards play.

    Once the seat is beaten, all that matters is which specials the rivals hold and which of them
    take effect. The rivals are then merged into one, which keeps the number of fields small.
    """
    own, *rivals = joined = _add_hand(field, strength)
    if own >= 0:
        return joined
    top, specials = max(rivals) >> SPECIAL_BITS, reduce(or_, rivals) & SPECIALS
    while top + 1 < len(IN_EFFECT) and IN_EFFECT[top + 1] == IN_EFFECT[top]:
        top += 1
    return own, top << SPECIAL_BITS | specials
