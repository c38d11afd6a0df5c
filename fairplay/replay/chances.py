"""A hand's chance at a showdown, soon enough for a page that is loading."""

import random
from functools import lru_cache
from itertools import accumulate
from math import comb
from typing import NamedTuple, TypeAlias

import seotda

Cards: TypeAlias = tuple[seotda.Card, ...]

_MOST_STEPS = 600_000  # Enough for any seat's view under the rule book.
_SAMPLED_DEALS = 4000  # Within two points of the truth, 99 times in 100.


class Chance(NamedTuple):
    value: float
    exact: bool


@lru_cache(maxsize=256)
def chance_of(
    hand: Cards, rivals: tuple[Cards, ...], dead: Cards, variant: seotda.Variant
) -> Chance | None:
    """As `seotda.win_chance`, but from a sample of the deals where they are too many to count.

    None for the variant ``other``, and where the deck cannot fill the hands.
    """
    size = 2 if variant == "two-card" else 3
    hands = (hand, *rivals)
    missing = [size - len(cards) for cards in hands]
    known = {*dead, *sum(hands, ())}
    unseen = [card for card in range(len(seotda.DECK)) if card not in known]
    if variant == "other" or min(missing) < 0:
        return None
    if sum(missing) > len(unseen):
        # Some must die before the third card, so the first two are the best guide that there is.
        so_far = chance_of(hand, rivals, dead, "two-card") if size == 3 else None
        return so_far and Chance(so_far.value, exact=False)
    dealt = accumulate(missing, initial=0)
    steps = (
        comb(len(unseen), n) * comb(len(unseen), m) for n, m in zip(dealt, missing, strict=False)
    )
    if sum(steps) <= _MOST_STEPS:
        return Chance(float(seotda.win_chance(hand, rivals, dead, variant)), exact=True)
    return Chance(_sampled(hands, missing, unseen, variant), exact=False)


def _sampled(
    hands: tuple[Cards, ...], missing: list[int], unseen: list[int], variant: seotda.Variant
) -> float:
    dealer, won = random.Random(0), 0.0
    for _ in range(_SAMPLED_DEALS):
        deck = dealer.sample(unseen, sum(missing))
        full = [
            (*cards, *(deck.pop() for _ in range(count)))
            for cards, count in zip(hands, missing, strict=True)
        ]
        left = seotda.showdown(full, variant)
        won += (0 in left) / len(left)
    return won / _SAMPLED_DEALS
