"""Exact chances of winning a showdown, by counting every deal of the unknown cards."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cache
from itertools import combinations

from seotda._cards import DECK, Card, mask_of
from seotda._errors import SeotdaError
from seotda._hands import SPECIAL_BITS, SPECIALS, STRENGTH_BY_MASK
from seotda._rules import MAX_SEATS
from seotda._showdown import survivors

# One seat's strength, then those of the rivals so far that can still bear on its result.
_Field = tuple[int, ...]


def win_chance(
    own: Sequence[Card], rivals: Sequence[Sequence[Card]], dead: Iterable[Card] = ()
) -> Fraction:
    """The exact chance that ``own`` wins a showdown against ``rivals``, rematches included.

    Give each hand's known cards: all of them, or only what one seat can see. Hands are
    filled to three from the cards that are neither in a hand nor ``dead``.

    >>> from seotda import parse_cards
    >>> win_chance(parse_cards("10Y 10T 2T"), [parse_cards("3G")])
    Fraction(91, 120)
    """
    known = [*own, *(card for hand in rivals for card in hand), *dead]
    if not all(0 <= card < len(DECK) for card in known) or len(set(known)) < len(known):
        raise SeotdaError("the known cards must be different cards of the deck")
    missing = [3 - len(hand) for hand in (own, *rivals)]
    if len(missing) > MAX_SEATS or min(missing) < 0 or len(known) + sum(missing) > len(DECK):
        raise SeotdaError(f"the deck must fill up to {MAX_SEATS} hands to three cards each")
    unseen = [1 << card for card in range(len(DECK)) if card not in known]

    # Deals that used the same cards and left the same field have the same future: count them once.
    ways: dict[int, dict[_Field, int]] = {0: {(): 1}}
    for hand, count in zip((own, *rivals), missing, strict=True):
        held = mask_of(hand)
        draws = [(d, STRENGTH_BY_MASK[held | d]) for d in map(sum, combinations(unseen, count))]
        ways = _deal_one_hand(ways, draws)

    won, deals = Fraction(0), 0
    for field, count in _pooled(ways.values()).items():
        # The rivals that were dropped still join a gusa's rematch.
        left = survivors(field + (-1 << SPECIAL_BITS,) * (len(missing) - len(field)), True)
        deals += count
        if 0 in left:
            won += Fraction(count, len(left))  # A rematch favours nobody.
    return won / deals


def win_chances(hands: Sequence[Sequence[Card]], dead: Iterable[Card] = ()) -> list[Fraction]:
    """`win_chance` for each hand against the others. The chances add up to 1."""
    dead = tuple(dead)
    return [win_chance(own, [*hands[:i], *hands[i + 1 :]], dead) for i, own in enumerate(hands)]


def _deal_one_hand(
    ways: dict[int, dict[_Field, int]], draws: list[tuple[int, int]]
) -> dict[int, dict[_Field, int]]:
    after: dict[int, dict[_Field, int]] = defaultdict(lambda: defaultdict(int))
    for used, fields in ways.items():
        for draw, strength in draws:
            if not used & draw:
                counts = after[used | draw]
                for field, count in fields.items():
                    counts[_joined(field, strength)] += count
    return after


def _pooled(groups: Iterable[dict[_Field, int]]) -> dict[_Field, int]:
    pooled: dict[_Field, int] = defaultdict(int)
    for fields in groups:
        for field, count in fields.items():
            pooled[field] += count
    return pooled


@cache
def _joined(field: _Field, strength: int) -> _Field:
    """Add a hand. Below the top hand a rival matters only for its specials."""
    if not field:
        return (strength,)
    top = max(*field, strength) >> SPECIAL_BITS
    rivals = (
        rival if rival >> SPECIAL_BITS == top else (-1 << SPECIAL_BITS) | rival & SPECIALS
        for rival in (*field[1:], strength)
        if rival >> SPECIAL_BITS == top or rival & SPECIALS
    )
    return (field[0], *sorted(rivals))
