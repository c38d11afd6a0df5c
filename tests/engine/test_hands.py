from collections import Counter
from itertools import combinations

import pytest

from seotda import SeotdaError, hand_of, parse_cards, showdown

LADDER = {
    "gwangbong": "1G 3G 8G",
    "godori": "2Y 4Y 8Y",
    "hongdan": "1T 2T 3T",
    "cheongdan": "6T 9T 10T",
    "chodan": "4T 5T 7T",
    "38-gwangttaeng": "3G 8G",
    "18-gwangttaeng": "1G 8G",
    "13-gwangttaeng": "1G 3G",
    "10-ttaeng": "10Y 10T",
    "9-ttaeng": "9Y 9T",
    "1-ttaeng": "1G 1T",
    "ali": "1T 2Y",
    "doksa": "1G 4T",
    "guping": "1T 9Y",
    "jangping": "1G 10T",
    "jangsa": "4Y 10Y",
    "seryuk": "4T 6T",
    "9-kkeut": "1T 8G",
    "1-kkeut": "5Y 6Y",
    "0-kkeut": "2Y 8Y",
}


def hand(text):
    return hand_of(parse_cards(text))


def test_hands_rank_in_the_order_of_the_rules():
    hands = [hand(cards) for cards in LADDER.values()]
    assert [each.name for each in hands] == list(LADDER)
    ranks = [each.rank for each in hands]
    assert ranks == sorted(set(ranks), reverse=True)


def test_the_190_pairs_fall_into_the_known_counts():
    names = Counter(hand_of(pair).name for pair in combinations(range(20), 2))
    named = ("ali", "doksa", "guping", "jangping", "jangsa", "seryuk")
    by_months = Counter()
    for low, high in combinations(range(1, 11), 2):
        if (low, high) not in {(1, 2), (1, 4), (1, 9), (1, 10), (4, 10), (4, 6)}:
            by_months[(low + high) % 10] += 4 - ((low, high) in {(1, 3), (1, 8), (3, 8)})
    assert names == {
        **dict.fromkeys(named, 4),
        **{f"{month}-ttaeng": 1 for month in range(1, 11)},
        **{f"{months}-gwangttaeng": 1 for months in (13, 18, 38)},
        **{f"{points}-kkeut": count for points, count in by_months.items()},
    }


def test_each_of_the_1140_triples_is_a_named_set_or_its_best_pair():
    sets = {parse_cards(cards): name for name, cards in list(LADDER.items())[:5]}
    for triple in combinations(range(20), 3):
        pairs = [hand_of(pair) for pair in combinations(triple, 2)]
        best = max(pairs, key=lambda each: each.rank)
        assert hand_of(triple).name == sets.get(triple, best.name), triple
        assert set(hand_of(triple).specials) == {name for pair in pairs for name in pair.specials}


@pytest.mark.parametrize(
    ("hands", "left"),
    [
        (["3G 7Y 5T", "9Y 9T 2Y"], [0]),  # Ttaengjabi catches 1- to 9-ttaeng,
        (["3G 7Y 5T", "1G 1T 2Y"], [0]),
        (["3G 7Y 5T", "10Y 10T 2Y"], [1]),  # but not 10-ttaeng,
        (["3G 7Y 5T", "1T 2Y 6T"], [1]),  # nor ali,
        (["3G 7Y 5T", "9Y 9T 2Y", "10Y 10T 6T"], [2]),  # nor a ttaeng that is not the top hand.
        (["4Y 7Y 5T", "1G 3G 6T"], [0]),  # Amhaengeosa catches 13 and 18,
        (["4Y 7Y 5T", "1G 8G 6T"], [0]),
        (["4Y 7Y 5T", "3G 8G 6T"], [1]),  # but not 38.
        (["4T 9T 2Y", "1T 2T 6T", "5Y 7T 3T"], [0, 1, 2]),  # Gusa: all play again below ttaeng,
        (["4T 9T 2Y", "1T 1G 6T"], [1]),
        (["4Y 9Y 2Y", "8G 8Y 6T"], [0, 1]),  # and meongteongguri-gusa below 10-ttaeng.
        (["4Y 9Y 2Y", "10Y 10T 6T"], [1]),
        (["4Y 9Y 2Y", "8G 8Y 6T", "3G 7Y 5T"], [0, 1, 2]),  # A gusa comes before ttaengjabi.
        (["4T 9T 1T", "2Y 3T 5Y"], [0]),  # With three cards, the sole top hand skips its special;
        (["4T 9T", "2Y 8Y"], [0, 1]),  # with two, it may not.
        (["1T 2Y 6T", "5Y 7T 3T", "1G 2T 10Y"], [0, 2]),  # Equal top hands play again.
    ],
)
def test_showdown(hands, left):
    assert showdown([parse_cards(each) for each in hands]) == left


@pytest.mark.parametrize(
    "hands", [[], [(0,), (1,)], [(0, 1), (1, 2)], [(0, 1), (2, 3, 4)], [(0, 20)]]
)
def test_impossible_showdowns_are_refused(hands):
    with pytest.raises(SeotdaError):
        showdown(hands)
