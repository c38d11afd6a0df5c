"""This module describes each seat's standing as a round begins, and its recent choices."""

from typing import NamedTuple

import numpy as np

from fairplay.detection.stats.arrays import Bools, Floats, Ints

# The cap on a seat's chips, in starting stacks. Under the rule book a seat cannot have more.
_MOST_STANDING = 6


class Scoreboard(NamedTuple):
    """The actor's standing in the table at each decision.

    `Decisions` describes ``standing`` and ``safety``. ``inputs`` are for the choice network.
    """

    standing: Floats
    safety: Floats
    inputs: list[Floats]


def read_scoreboard(
    chips: Floats, playing: Bools, seat: Ints, start: Floats, antes_left: Floats, pot: Floats
) -> Scoreboard:
    """Return how each actor stands against the other seats.

    ``chips`` and ``playing`` have a column for each seat. ``antes_left`` is what folding in every
    remaining round would cost. It is infinite at a cash table, where places do not matter.
    """
    own = chips[np.arange(len(seat)), seat]
    others = playing & (np.arange(chips.shape[1])[:, None] != seat).T
    gaps = own[:, None] - chips
    to_best = np.where(others, gaps, np.inf).min(1)
    to_worst = np.where(others, gaps, -np.inf).max(1)
    to_above = np.where(others & (gaps < 0), gaps, to_best[:, None]).max(1)
    to_below = np.where(others & (gaps > 0), gaps, to_worst[:, None]).min(1)
    to_all = own - (chips * others).sum(1)
    places_matter = np.isfinite(antes_left)
    safe = np.clip(to_best / (2 * antes_left), 0, 1) ** 2
    hopeless = np.clip(1 - 2 * own / np.maximum(own - to_best, 1), 0, 1) * places_matter
    margins = (to_best, to_worst, to_above, to_below, to_all)
    inputs = [
        *(np.arcsinh(margin / antes_left) for margin in margins),
        *(np.arcsinh(margin / pot) * places_matter for margin in (to_best, to_above, to_below)),
        *(safe, hopeless, safe == 1, to_all > 2 * antes_left),
        (others & (gaps < 0)).sum(1) / others.sum(1),
    ]
    return Scoreboard(np.clip(own / start, 0, _MOST_STANDING), safe - hopeless, inputs)


def recent_shares(sitting: Ints, acts: list[Bools], spans: tuple[int, ...]) -> list[Floats]:
    """Return how often the seat made each kind of move in its last few decisions.

    There is an array for each of the ``acts`` and each length in ``spans``. One more array comes
    first, and says how full the longest span is. Absence, anger and giving up last for a while, so
    these inputs let the network expect more of the same.
    """
    order = np.argsort(sitting, kind="stable")
    back = np.empty_like(order)
    back[order] = np.arange(len(order))
    first = sitting[order].searchsorted(sitting)
    starts = [np.maximum(back - span, first) for span in spans]
    shares: list[Floats] = [np.minimum(back - first, spans[-1]) / np.float32(spans[-1])]
    for act in acts:
        before = np.append(np.int32(0), np.cumsum(act[order], dtype=np.int32))
        now = before[back]
        shares += [(now - before[at]) / np.float32(n) for at, n in zip(starts, spans, strict=True)]
    return shares
