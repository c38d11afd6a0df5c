import random
from fractions import Fraction
from itertools import combinations, permutations

import pytest

from seotda import SeotdaError, parse_cards, showdown, win_chance, win_chances


def every_deal(hands, unseen):
    if not hands:
        yield []
        return
    for drawn in combinations(unseen, 3 - len(hands[0])):
        for rest in every_deal(hands[1:], [card for card in unseen if card not in drawn]):
            yield [(*hands[0], *drawn), *rest]


@pytest.mark.parametrize("seed", range(12))
def test_chances_equal_a_count_of_every_deal(seed):
    chance = random.Random(seed)
    # The cards that make specials come first, since those are the hard cases.
    deck = list(parse_cards("4Y 9Y 7Y 3G 4T 9T 1G 8G"))
    chance.shuffle(deck)
    deck += chance.sample([card for card in range(20) if card not in deck], 12)
    known = chance.choice([(2, 1), (3, 1, 1), (2, 2, 2), (3, 2, 1, 3), (2, 2, 2, 2, 3)])
    hands = [[deck.pop(chance.randrange(6)) for _ in range(size)] for size in known]
    dead, unseen = deck[9:], deck[:9]
    results = [showdown(deal) for deal in every_deal(hands, unseen)]
    counted = [
        sum(Fraction(seat in left, len(left)) for left in results) / len(results)
        for seat in range(len(hands))
    ]
    assert win_chances(hands, dead) == counted
    assert sum(counted) == 1


def test_10_ttaeng_against_a_shown_bright_loses_only_to_another_bright():
    # Of the 120 pairs that the rival may hide, 29 hold 1G or 8G.
    assert win_chance(parse_cards("10Y 10T 2T"), [parse_cards("3G")]) == Fraction(120 - 29, 120)


@pytest.mark.parametrize(
    ("own", "rivals", "dead"),
    [
        ((0, 1), [(1,)], ()),
        ((0, 1, 2, 3), [(4,)], ()),
        ((0,), [(1,)], range(2, 18)),
        ((-1,), [()], ()),
    ],
)
def test_impossible_deals_are_refused(own, rivals, dead):
    with pytest.raises(SeotdaError):
        win_chance(own, rivals, dead)


@pytest.mark.parametrize(("variant", "size"), [("two-card", 2), ("three-card-pick", 3)])
@pytest.mark.parametrize("seed", range(12))
def test_the_chance_in_each_variant_is_that_of_dealing_every_card(variant, size, seed):
    deck = random.Random(seed).sample(range(20), 20)
    hands = [[deck.pop() for _ in range(size - 1)] for _ in range(3)]
    dead = [deck.pop() for _ in range(4)]
    results = [
        showdown([[*hand, card] for hand, card in zip(hands, cards, strict=True)], variant)
        for cards in permutations(deck, 3)
    ]
    expected = sum(Fraction(0 in left, len(left)) for left in results) / len(results)
    assert win_chance(hands[0], hands[1:], dead, variant) == expected
