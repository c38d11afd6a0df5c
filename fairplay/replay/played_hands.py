"""This module groups a seat's decisions by the hand that it held, for the review of a table."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fairplay.records.moves import Moves
from fairplay.replay.deals import ACTIONS, Bools, Floats, Ints, columns_of, read_deals
from fairplay.replay.readings import seen_chances
from fairplay.replay.situations import Situations, read_situations
from fairplay.replay.standings import Standings, read_standings
from fairplay.replay.valuation import standard_payments, value_actions

_SCENARIOS = 2000  # With this many samples, a chance near 0 or 1 is right to about 0.005.


class TableTerms(NamedTuple):
    """What the review needs to know about a table, besides its moves."""

    places: Sequence[int]  # Each seat's finishing position.
    rounds: int  # The number of rounds that the table was to have.
    rule_book: bool
    cash: bool


class PlayedHand(NamedTuple):
    """One seat's decisions on the cards of one deal, in a round that the seat did not win."""

    table: int
    seat: int
    decisions: Situations
    standings: Standings
    cash: bool
    average_stack: float
    net: Ints  # By seat: the result of the round.
    bets: Ints  # By seat: everything that was bet on this deal.

    def first_place_chances(self, row: int) -> Floats:
        """Return the seat's chance of first place after a fold and after a call, as it saw them."""
        at, standings = self.decisions.take(np.array([row])), self.standings.take(np.array([row]))
        payments, known = standard_payments(at, ()), 1 << self.seat
        values = value_actions(at, payments, known, scenarios=_SCENARIOS, standings=standings)
        return values.first[0, :, self.seat]

    def showdown_chance(self, row: int) -> float:
        """Return the seat's chance at a showdown, as it saw it."""
        return float(seen_chances(self.decisions.take(np.array([row])), _SCENARIOS)[0])

    def lost_from(self, row: int) -> float:
        """Return the chips that the seat paid at this decision and later, and did not get back."""
        paid_before = self.decisions.sunk[row, self.seat] + self.decisions.bets[row, self.seat]
        return float(min(-self.net[self.seat] - paid_before, self.decisions.spent[row:].sum()))

    def payments_from(self, row: int) -> list[int]:
        """Return the moves by which the seat paid, from this decision on."""
        return [int(move) for move in self.decisions.move[row:][self.decisions.spent[row:] > 0]]


class Ending(NamedTuple):
    """How a table ended. The arrays are by seat."""

    terms: TableTerms
    chips: Ints  # The final stack under the rule book, and the net winnings in a log.
    quit_at: Ints  # The move at which the seat quit under the rule book, or 0.
    last_round_starts: int  # The first betting move of the last round that was played.
    average_stack: float


class PlayedTables:
    """The decisions of some tables, and the results of their rounds."""

    def __init__(self, moves: Moves, terms: Sequence[TableTerms]) -> None:
        width = max(len(each.places) for each in terms)
        rounds = np.array([each.rounds for each in terms])
        rule_book = np.array([each.rule_book for each in terms])
        self._terms, self._rows = terms, columns_of(moves.decisions)
        self._situations = read_situations(moves, width)
        self._standings = read_standings(moves, rounds, rule_book, width)
        self._deals = deals = read_deals(columns_of(moves.hands), width)
        self._deal_of_row = deals.row_of(self._rows)
        self._net = (deals.after - deals.before)[deals.opening]
        self._bets = np.zeros_like(deals.sunk)
        np.add.at(self._bets, (self._deal_of_row, self._rows["seat"]), self._rows["spent"])
        stacks = deals.before[deals.opening]
        # A seat that has run out still counts under the rule book, so the average stays the same.
        seats = np.array([len(each.places) for each in terms])[deals.table]
        seated = np.where(rule_book[deals.table], seats, np.count_nonzero(stacks, 1))
        self._average_stack = stacks.sum(1) / np.maximum(seated, 1)

    def lost_hands(
        self, is_wanted: Callable[[Situations, Standings, Floats], Bools]
    ) -> Iterator[PlayedHand]:
        """Yield the hands that did not win and have a decision that ``is_wanted`` chooses.

        That function is also given the average stack at each decision.
        """
        situations, rows = self._situations, self._rows
        move_count = int(rows["move"].max()) + 1
        row = np.searchsorted(
            rows["table"] * move_count + rows["move"],
            situations.table * move_count + situations.move,
        )
        deal = self._deal_of_row[row]
        did_not_win = self._net[deal, situations.seat] <= 0
        chosen = did_not_win & is_wanted(situations, self._standings, self._average_stack[deal])
        for at, seat in np.unique([deal[chosen], situations.seat[chosen]], axis=1).T.tolist():
            in_deal = np.arange(*np.searchsorted(deal, [at, at + 1]))
            own, table = in_deal[situations.seat[in_deal] == seat], int(self._deals.table[at])
            yield PlayedHand(
                table=table,
                seat=seat,
                decisions=situations.take(own),
                standings=self._standings.take(own),
                cash=self._terms[table].cash,
                average_stack=float(self._average_stack[at]),
                net=self._net[at],
                bets=self._bets[at],
            )

    def ending(self, table: int) -> Ending:
        """Return how the table at this position ended."""
        terms, deals, rows = self._terms[table], self._deals, self._rows
        rounds = np.flatnonzero((deals.table == table) & (deals.rematch == 0))
        chips = self._net[rounds].sum(0) + deals.before[rounds[0]] * terms.rule_book
        own = rows["table"] == table
        quits = own & (rows["action"] == ACTIONS.index("quit")) & terms.rule_book
        quit_at = np.zeros_like(chips)
        quit_at[rows["seat"][quits]] = rows["move"][quits]
        in_last_round = own & (rows["round"] == rows["round"][own].max())
        starts = int(rows["move"][in_last_round].min())
        return Ending(terms, chips, quit_at, starts, float(self._average_stack[rounds].mean()))
