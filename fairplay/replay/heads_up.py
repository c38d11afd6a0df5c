"""This module builds lookup arrays of the exact chance that one seat beats one rival.

A *holding* is a set of up to three known cards.
"""

from functools import cache
from itertools import combinations
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import seotda
from fairplay.replay.deals import Ints

_Floats: TypeAlias = NDArray[np.floating[Any]]

_CARDS = range(len(seotda.DECK))
_HOLDINGS = [cards for size in range(4) for cards in combinations(_CARDS, size)]
_MASKS = np.array([sum(1 << card for card in cards) for cards in _HOLDINGS])


class HeadsUp(NamedTuple):
    """Lookup arrays. Each has a row for every holding of one variant, then of the next, and so
    on."""

    against: _Floats  # The chance of winning, with a column for each holding of the rival.
    blind: _Floats  # The chance of winning against unknown cards.
    rank: _Floats  # The plain hand's rank, from 0 to 1.


def holdings_of(masks: Ints) -> Ints:
    """Return the number of the holding for each bit mask of cards."""
    return np.asarray(_holding_by_mask()[masks])


def heads_up(variants: Ints) -> tuple[HeadsUp, Ints]:
    """Return the lookup arrays for the variants that occur in ``variants``, and the row offsets.

    There is one offset for each element of ``variants``. Add it to a number from `holdings_of` to
    get that holding's row in that variant.
    """
    played = np.flatnonzero(np.bincount(variants))
    return _joined(tuple(played.tolist()) or (0,)), played.searchsorted(variants) * len(_HOLDINGS)


def hand_size(variants: Ints) -> Ints:
    """Return the number of cards in a complete hand of each variant."""
    return np.where(variants == seotda.VARIANTS.index("two-card"), 2, 3)


@cache
def _holding_by_mask() -> Ints:
    holding = np.zeros(1 << len(_CARDS), np.int16)
    holding[_MASKS] = np.arange(len(_MASKS))
    return holding


@cache
def _joined(variants: tuple[int, ...]) -> HeadsUp:
    parts = list(map(_odds, variants))
    return HeadsUp(*map(np.concatenate, zip(*parts, strict=True))) if parts[1:] else parts[0]


@cache
def _odds(number: int) -> HeadsUp:
    """Work out the lookup arrays of one variant, given as its position in `seotda.VARIANTS`."""
    variant, size = seotda.VARIANTS[number], hand_size(np.array(number))
    full = [cards for cards in _HOLDINGS if len(cards) == size]
    full_masks = _MASKS[np.bitwise_count(_MASKS) == size]
    possible = (full_masks[:, None] & full_masks) == 0

    # Hands with the same name and specials have the same results, so one showdown serves them all.
    kind, kinds = pd.factorize(pd.Series([seotda.hand_of(cards, variant) for cards in full]))
    matchup = kind[:, None] * len(kinds) + kind
    example = np.full(len(kinds) ** 2, -1)
    example[matchup[possible]] = np.flatnonzero(possible)
    result = np.zeros(len(example), np.float32)
    for each in np.flatnonzero(example >= 0).tolist():
        left = seotda.showdown([full[i] for i in divmod(int(example[each]), len(full))], variant)
        result[each] = (0 in left) / len(left)

    incomplete = _MASKS[np.bitwise_count(_MASKS) < size, None]
    grows_into = ((incomplete & full_masks) == incomplete).astype(np.float32)

    def by_holding(by_hand: _Floats) -> _Floats:
        """Replace the rows of complete hands with their sums over the hands of each holding."""
        too_large = np.zeros((len(_MASKS) - len(incomplete) - len(full), by_hand.shape[1]), "f")
        return np.vstack([grows_into @ by_hand, by_hand, too_large])

    wins, deals = by_holding(result[matchup] * possible), by_holding(possible.astype(np.float32))
    rank = np.array(
        [
            seotda.hand_of(cards, variant).rank if 1 < len(cards) <= size else 0
            for cards in _HOLDINGS
        ]
    )
    against = np.ascontiguousarray((by_holding(wins.T) / np.maximum(by_holding(deals.T), 1)).T)
    return HeadsUp(against, wins.sum(1) / np.maximum(deals.sum(1), 1), rank / rank.max())
