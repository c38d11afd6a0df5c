"""This module works out heads-up chances of winning once, for players to look up.

A hand is a bit mask of cards. The simulator keeps odds of its own, so that no change to the
valuation in `replay` can change a simulated site.
"""

from collections.abc import Sequence
from itertools import combinations
from math import prod
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from seotda import DECK, MAX_LOGGED_SEATS, Card, LoggedTable, Table, Variant, hand_of, showdown

# Showdowns are counted in points, so that every sum is a whole number and the same on any machine.
_WIN = 2
_REMATCH = 1
_WORKED_OUT: dict[Variant, "Odds"] = {}


class Odds:
    """The exact chance of one hand against one rival, with the unknown cards dealt at random."""

    def __init__(self, variant: Variant) -> None:
        self._size = size = 2 if variant == "two-card" else 3
        singles, partial, whole = (
            list(combinations(range(len(DECK)), n)) for n in (1, size - 1, size)
        )
        masks = _masks(whole)
        possible = (masks[:, None] & masks == 0).astype(float)
        points = _showdown_points(whole, possible, variant)

        def chances(
            own: list[tuple[Card, ...]], known: list[tuple[Card, ...]]
        ) -> list[list[float]]:
            mine, theirs = _completions(own, masks), _completions(known, masks).T
            deals = np.maximum(mine @ (possible @ theirs), 1)
            rows: list[list[float]] = (mine @ (points @ theirs) / (_WIN * deals)).tolist()
            return rows

        hands = partial + whole
        # This maps each hand that is complete, or one card short, to its chance of winning against
        # each card that the rival may show.
        self.against_shown: dict[int, list[float]] = dict(
            zip(_masks(hands).tolist(), chances(hands, singles), strict=True)
        )
        self._position = {
            mask: i for group in (partial, whole) for i, mask in enumerate(_masks(group).tolist())
        }
        self._partial_chances = chances(partial, partial)
        self._points = points

    def against_hand(self, own: int, rival: int) -> float:
        """Return the chance of ``own`` when all of the rival's cards so far are known."""
        row, column = self._position[own], self._position[rival]
        if own.bit_count() < self._size:
            return self._partial_chances[row][column]
        return float(self._points[row, column]) / _WIN

    def against_rivals(self, own: int, shown: Sequence[Card | None]) -> float:
        """Estimate the chance of beating rivals who show these cards.

        The estimate is the product of the chances against each rival alone.
        """
        by_shown, chance = self.against_shown[own], 1.0
        for card in shown:
            if card is not None:
                chance *= by_shown[card]
        return chance


class _TwoCardOdds(Odds):
    """The odds of two-card play, in which nothing is shown and only the number of rivals counts."""

    def __init__(self) -> None:
        super().__init__("two-card")
        heads_up = {
            hand: fmean(chance for card, chance in enumerate(by_shown) if not hand >> card & 1)
            for hand, by_shown in self.against_shown.items()
            if hand.bit_count() == 2
        }
        # One card beats many rivals only by drawing a fine second card. Its heads-up chance would
        # hide that, so the chance is averaged over the second cards.
        self._by_rivals: dict[int, list[float]] = {}
        for own in self.against_shown:
            draws = [chance for hand, chance in heads_up.items() if hand & own == own]
            self._by_rivals[own] = [
                fmean(prod([chance] * rivals) for chance in draws)
                for rivals in range(MAX_LOGGED_SEATS)
            ]

    def against_rivals(self, own: int, shown: Sequence[Card | None]) -> float:
        return self._by_rivals[own][len(shown)]


def odds(variant: Variant = "three-card") -> Odds:
    """Return the odds of a variant. The first call works them out."""
    if variant not in _WORKED_OUT:
        _WORKED_OUT[variant] = _TwoCardOdds() if variant == "two-card" else Odds(variant)
    return _WORKED_OUT[variant]


def odds_at(table: Table | LoggedTable) -> Odds:
    """Return the odds of the cards now in play. A rematch has two cards in every variant."""
    return odds("two-card" if table.rematches else table.variant)


def _masks(hands: list[tuple[Card, ...]]) -> NDArray[np.int64]:
    return np.array([sum(1 << card for card in hand) for hand in hands], dtype=np.int64)


def _completions(hands: list[tuple[Card, ...]], whole: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return, for each partly known hand, which complete hands it can become."""
    known = _masks(hands)[:, None]
    return np.asarray(known & whole == known, dtype=np.float64)


def _showdown_points(
    whole: list[tuple[Card, ...]], possible: NDArray[np.float64], variant: Variant
) -> NDArray[np.float64]:
    """Return the points that each complete hand scores against each other one."""
    # Hands with the same name and specials have the same results, so the engine judges one deal of
    # each.
    hands = [hand_of(cards, variant) for cards in whole]
    kind_of = {hand: kind for kind, hand in enumerate(dict.fromkeys(hands))}
    kinds = np.array([kind_of[hand] for hand in hands])
    own, rival = np.nonzero(possible)
    _, examples = np.unique(kinds[own] * len(kind_of) + kinds[rival], return_index=True)
    by_kind = np.zeros((len(kind_of), len(kind_of)))
    for i, j in zip(own[examples], rival[examples], strict=True):
        left = showdown([whole[i], whole[j]], variant)
        by_kind[kinds[i], kinds[j]] = _REMATCH if len(left) > 1 else _WIN * (left == [0])
    return np.asarray(by_kind[np.ix_(kinds, kinds)] * possible, dtype=np.float64)
