"""This module gives a hand's chance at a showdown, quickly enough for a page that is loading."""

import random
from functools import lru_cache
from itertools import accumulate
from math import comb
from typing import NamedTuple, TypeAlias

import seotda

Cards: TypeAlias = tuple[seotda.Card, ...]

# A chance is counted exactly if that takes at most this many steps. Under the rule book, that is
# enough for a chance from any one seat's view.
_MOST_STEPS = 600_000
# With this many deals, the estimate is within two percentage points 99 times in 100.
_SAMPLED_DEALS = 4000


class Chance(NamedTuple):
    value: float
    exact: bool


@lru_cache(maxsize=256)
def chance_of(
    hand: Cards, rivals: tuple[Cards, ...], dead: Cards, variant: seotda.Variant
) -> Chance | None:
    """Return `seotda.win_chance`, or an estimate from a sample if the deals are too many to count.

    Return None for the variant ``other``, and where the deck cannot fill the hands.
    """
    size = 2 if variant == "two-card" else 3
    hands = (hand, *rivals)
    missing = [size - len(cards) for cards in hands]
    known = {*dead, *sum(hands, ())}
    unseen = [card for card in range(len(seotda.DECK)) if card not in known]
    if variant == "other" or min(missing) < 0:
        return None
    if sum(missing) > len(unseen):
        # Some seats must fold before the third card, so the first two cards are the best guide.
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
    """Estimate the first hand's chance from random deals. The seed is fixed, so the result is
    too."""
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
