"""Heads-up win chances, worked out once and then looked up. A hand is a bit mask of cards."""

from functools import cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from seotda import DECK, Card, hand_of, showdown

_WIN, _REMATCH = 2, 1  # Points, so that every sum is a whole number and the same on any machine.


class Odds:
    """The exact chance of one hand against one rival, with the unknown cards dealt at random."""

    def __init__(self) -> None:
        singles, pairs, triples = (list(combinations(range(len(DECK)), n)) for n in (1, 2, 3))
        masks = _masks(triples)
        possible = (masks[:, None] & masks == 0).astype(float)
        points = _showdown_points(triples, possible)

        def chances(
            own: list[tuple[Card, ...]], known: list[tuple[Card, ...]]
        ) -> list[list[float]]:
            mine, theirs = _completions(own, masks), _completions(known, masks).T
            deals = np.maximum(mine @ (possible @ theirs), 1)
            rows: list[list[float]] = (mine @ (points @ theirs) / (_WIN * deals)).tolist()
            return rows

        hands = pairs + triples
        # For each hand of two or three cards, its chance by the card that the rival shows.
        self.against_shown: dict[int, list[float]] = dict(
            zip(_masks(hands).tolist(), chances(hands, singles), strict=True)
        )
        self._position = {
            mask: i for group in (pairs, triples) for i, mask in enumerate(_masks(group).tolist())
        }
        self._pair_chances = chances(pairs, pairs)
        self._points = points

    def against_hand(self, own: int, rival: int) -> float:
        """The chance of ``own`` when all of the rival's cards so far are known."""
        row, column = self._position[own], self._position[rival]
        if own.bit_count() == 2:
            return self._pair_chances[row][column]
        return float(self._points[row, column]) / _WIN


@cache
def odds() -> Odds:
    return Odds()


def _masks(hands: list[tuple[Card, ...]]) -> NDArray[np.int64]:
    return np.array([sum(1 << card for card in hand) for hand in hands], dtype=np.int64)


def _completions(hands: list[tuple[Card, ...]], triples: NDArray[np.int64]) -> NDArray[np.float64]:
    """For each partly known hand, which three-card hands it can become."""
    known = _masks(hands)[:, None]
    return np.asarray(known & triples == known, dtype=np.float64)


def _showdown_points(
    triples: list[tuple[Card, ...]], possible: NDArray[np.float64]
) -> NDArray[np.float64]:
    # Hands of one name and the same specials fare alike, so the engine judges one deal of each.
    hands = [hand_of(cards) for cards in triples]
    kind_of = {hand: kind for kind, hand in enumerate(dict.fromkeys(hands))}
    kinds = np.array([kind_of[hand] for hand in hands])
    own, rival = np.nonzero(possible)
    _, examples = np.unique(kinds[own] * len(kind_of) + kinds[rival], return_index=True)
    by_kind = np.zeros((len(kind_of), len(kind_of)))
    for i, j in zip(own[examples], rival[examples], strict=True):
        left = showdown([triples[i], triples[j]])
        by_kind[kinds[i], kinds[j]] = _REMATCH if len(left) > 1 else _WIN * (left == [0])
    return np.asarray(by_kind[np.ix_(kinds, kinds)] * possible, dtype=np.float64)
