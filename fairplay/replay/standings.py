"""This module turns the chips that seats hold after a round into their expected final places.

Each seat gets a score, and the chance that one seat finishes above another is the logistic
function of the difference of their scores. After the last round the scores are so far apart that
the places are certain.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

import seotda
from fairplay.records.moves import Moves
from fairplay.replay.calling import logistic
from fairplay.replay.deals import (
    ACTIONS,
    ArrayRows,
    Bools,
    Floats,
    Ints,
    can_be_weighed,
    columns_of,
    earlier_sums,
    read_deals,
)

_CERTAIN = 50.0  # A difference of scores, in log-odds, that leaves no doubt about the order.
# The `Standings.depth` of a seat that quits. It ranks that seat below any seat that ran out of
# chips.
_QUIT_DEPTH = 2**21
_NO_SEAT_DEPTH = 2**40  # The depth of an unused column, which ranks it below every seat.
# The prior for the size of a seat's result in one round, in antes (root mean square).
_USUAL_SWING = 6.0
_USUAL_SWING_ROUNDS = 2  # `_USUAL_SWING` counts as much as this many of the table's own rounds.
# At a house without antes, the ante is taken to be this share of the largest stack.
_USUAL_ANTE = 0.01
# The log-odds of finishing ahead, for a lead of one standard deviation of a seat's remaining
# results. For normally distributed results it is 1.7 divided by the square root of 2.
_LOG_ODDS_PER_DEVIATION = 1.2
# Under the rule book, a lead of one standard deviation gives fewer log-odds, because the ratio of
# the stacks is added as well. This value fits simulated tables.
_RULE_BOOK_LOG_ODDS_PER_DEVIATION = 0.6


@dataclass(frozen=True, slots=True)
class Standings(ArrayRows):
    """Each seat's standing in the table at each decision, from which its final place is predicted.

    The last two fields have a column for each seat.
    """

    rule_book: Bools  # Whether a seat that runs out of chips, or quits, is placed by when it left.
    log_odds_per_chip: Floats  # What a lead of one chip after this round is worth.
    chips: Ints  # Before this round: the stack under the rule book, and the net winnings in a log.
    # The depth is 0 for a seat that is still playing. Among the seats that have left, a greater
    # depth gives a worse place.
    depth: Ints

    def places(self, net: Floats, quits: Bools) -> tuple[Floats, Floats]:
        """Return each seat's expected final place, and its chance of first place.

        ``net`` is each seat's result in this round, and ``quits`` is true for a seat that quits
        now. Seats that finish level share the mean of their places. All arrays have the axes
        (seat, row).
        """
        chips, depth = self.chips.T + net, self.depth.T
        depth = np.where(self.rule_book & quits, _QUIT_DEPTH, depth)
        depth = np.where(self.rule_book & (depth == 0) & (chips < 0.5), 1, depth)
        # In a long game that ends when a seat has no chips, the odds are the ratio of the stacks.
        score = (chips - chips.min(0)) * self.log_odds_per_chip
        score += self.rule_book * np.log(np.maximum(chips, 1))
        score = np.where(depth > 0, -_CERTAIN * depth, score)
        place = np.ones(score.shape)
        for seat in range(1, len(score)):
            is_ahead = logistic((score[seat] - score[:seat]).astype(np.float32))
            place[:seat] += is_ahead
            place[seat] += (1 - is_ahead).sum(0)
        odds = np.exp(np.maximum(score - score.max(0), -_CERTAIN))
        return place, odds / odds.sum(0)


def read_standings(
    moves: Moves,
    rounds: Ints,
    rule_book: Bools,
    seats: int = seotda.MAX_LOGGED_SEATS,
    table: int | None = None,
) -> Standings:
    """Return the standings for the same rows as `read_situations`.

    ``rounds`` and ``rule_book`` have an element for each table of ``moves``: the number of rounds
    that it was to have, and whether it was played under the rule book.
    """
    decisions, hands = columns_of(moves.decisions, table), columns_of(moves.hands, table)
    deals = read_deals(hands, seats)
    deal, columns = deals.row_of(decisions), np.arange(seats)
    is_ruled = rule_book[decisions["table"]]

    results = (deals.after - deals.before) * (deals.rematch == 0)[:, None]
    winnings = earlier_sums(results, deals.table)[deals.opening]
    playing = np.maximum(np.count_nonzero(deals.before, 1), 1)
    mean_squares = pd.Series((results.astype(float) ** 2).sum(1) / playing)
    # Each table is summed by itself, so that high stakes at one do not round off another's sum.
    squares = (mean_squares.groupby(deals.table).cumsum() - mean_squares).to_numpy()
    ante = deals.sunk.max(1)[deals.opening]
    ante = np.where(ante > 0, ante, _USUAL_ANTE * deals.before.max(1))
    usual_squares = _USUAL_SWING_ROUNDS * (_USUAL_SWING * ante) ** 2
    variance = (squares[deals.opening] + usual_squares) / (deals.round + _USUAL_SWING_ROUNDS)
    deviation = np.sqrt(variance * np.maximum(rounds[deals.table] - deals.round - 1, 0))
    slopes = np.where(rule_book, _RULE_BOOK_LOG_ODDS_PER_DEVIATION, _LOG_ODDS_PER_DEVIATION)
    per_chip = 1 / np.maximum(deviation / slopes[deals.table], 1 / _CERTAIN)

    is_out = (deals.before == 0) & (deals.rematch == 0)[:, None]
    rounds_out = (earlier_sums(is_out.astype(np.int64), deals.table) + is_out)[deals.opening]
    depth = np.where(rounds_out > 0, rounds_out + 1, 0)[deal]
    quits = (decisions["action"] == ACTIONS.index("quit")) * decisions["move"]
    by_seat = (decisions["seat"][:, None] == columns) * quits[:, None]
    quit_at = earlier_sums(by_seat, decisions["table"])
    depth = np.where(quit_at > 0, _QUIT_DEPTH + decisions["move"][:, None] - quit_at, depth)
    seated = np.zeros(len(moves.table_ids), np.int64)
    np.maximum.at(seated, hands["table"], hands["seat"] + 1)
    is_seat = columns < seated[decisions["table"], None]
    return Standings(
        rule_book=is_ruled,
        log_odds_per_chip=per_chip[deal],
        chips=np.where(is_ruled[:, None], deals.before[deal], winnings[deal]),
        depth=np.where(is_seat, depth * is_ruled[:, None], _NO_SEAT_DEPTH),
    ).take(can_be_weighed(decisions, deals, deal))
