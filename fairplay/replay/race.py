"""This module follows each seat's chips, and its chance of winning the table, round by round."""

from typing import NamedTuple

import numpy as np

from fairplay.records.play import Play, RuledPlay
from fairplay.replay.deals import ACTIONS, Floats, Ints
from fairplay.replay.readings import read_play
from fairplay.replay.steps import first_moves, net_by_round


class Race(NamedTuple):
    """One row for the start of the table and one for the end of each round.

    ``chips`` and ``chances`` have a column for each seat.
    """

    moves: Ints  # The last move so far, which is 0 at the start.
    chips: Floats  # The stack under the rule book, and the net winnings in a log.
    chances: Floats  # The chance of first place. It is NaN after a round that cannot be judged.


def read_race(play: Play, places: list[int]) -> Race:
    """Replay a table whose finishing positions are ``places``. Raises `seotda.SeotdaError`."""
    seats, ends = len(places), np.array(first_moves(play)) - 1
    net = np.array([[0] * seats, *net_by_round(play, seats)], float)
    start = play.rules.chips if isinstance(play, RuledPlay) else 0
    chances = np.full(net.shape, np.nan)

    situations, standings = read_play(play, seats)
    rounds = ends.searchsorted(situations.move)
    last = np.flatnonzero(np.diff(rounds, append=-1))  # The last decision of each round.
    is_actor = np.arange(seats)[:, None] == situations.seat[last]
    quits = is_actor & (situations.action[last] == ACTIONS.index("quit"))
    chances[rounds[last]] = standings.take(last).places(net[rounds[last]].T, quits)[1].T

    winners = np.array(places) == min(places)
    chances[0], chances[-1] = 1 / seats, winners / winners.sum()
    return Race(ends, start + net.cumsum(0), chances)
