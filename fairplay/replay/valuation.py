"""This module answers one question: what is each action at a decision worth to each seat?

After the action, each rival who owes chips calls or folds once, as the call model says. Nobody
bets again. The remaining cards are dealt, and the pots go to a showdown, less the rake.
`docs/explanation/valuation.md` describes the method and its approximations.

A *case* is one action at one decision. Inside this module the first axis of an array is the seat,
the second is the case, and the third is the scenario. Seats are in order of play, with the actor
first and the seats that are out of the round last.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fairplay.replay.calling import DEFAULT_CALL_MODEL, BetFaced, CallModel, logistic
from fairplay.replay.deals import ACTIONS, Bools, Floats, Ints, seats_in
from fairplay.replay.scenarios import Scenarios, ShowdownHands, list_scenarios, read_unknowns
from fairplay.replay.situations import Situations
from fairplay.replay.standings import Standings

# An action is given as the chips that it pays. These two stand for the actions that leave a round.
FOLD = -1
QUIT = -2
EVERY_SEAT = -1  # As ``known``, this bit mask makes every seat's cards visible.
# The sizes of a small, a medium and a big raise, as multiples of the pot after the call.
RAISE_SIZES = (0.25, 0.75, 2.5)
BULK_SCENARIOS = 32  # Enough for statistics over many decisions, in which the errors average out.
PRECISE_SCENARIOS = 10_000  # Enough for a figure that a person reads.

# The most elements (seats times cases times scenarios) in one batch. Arrays of this size stay in
# the CPU cache.
_CELLS_AT_ONCE = 120_000
_NO_CHOICE = 1e3  # The log-odds of staying, for a seat that has nothing to answer.
_DIGEST_BASE = (
    1031  # An odd number above any bit mask of ten seats, so that no pot's bits are lost.
)


class ActionValues(NamedTuple):
    """Expected values, with the axes (decision, action, seat)."""

    chips: Floats  # The seat's net result for the whole round. The seats sum to minus the rake.
    places: Floats  # The seat's final place at the table. It is NaN without standings.
    first: Floats  # The seat's chance of finishing first. It is NaN without standings.
    exact: Bools  # By decision: true if every scenario was counted, and false for a sample.


def standard_payments(situations: Situations, sizes: Sequence[float] = RAISE_SIZES) -> Ints:
    """Return a column for a fold, one for a check or call, and one for each size of raise.

    No action pays more than the actor has. Where the actor cannot raise, a raise is the call.
    """
    owed = situations.owed[:, None].astype(np.int64)
    raises = np.maximum(np.ceil((situations.pot[:, None] + owed) * np.array(sizes)), 1)
    can_be_called = (situations.rivals & (situations.stacks > 0)).any(1, keepdims=True)
    stays = np.hstack([owed, owed + raises.astype(np.int64) * can_be_called])
    return np.hstack([np.full_like(owed, FOLD), np.minimum(stays, situations.stack[:, None])])


def chosen_payments(situations: Situations) -> Ints:
    """Return the action that was taken at each decision. A timeout is a fold."""
    folds = np.isin(situations.action, [ACTIONS.index("die"), ACTIONS.index("timeout")])
    quits = situations.action == ACTIONS.index("quit")
    return np.select([folds, quits], [FOLD, QUIT], situations.spent.astype(np.int64))


def value_actions(
    situations: Situations,
    payments: Ints,
    known: Ints | int,
    calls: CallModel = DEFAULT_CALL_MODEL,
    scenarios: int = BULK_SCENARIOS,
    standings: Standings | None = None,
) -> ActionValues:
    """Return what each action is worth to each seat.

    ``payments`` has a row for each decision and a column for each action: the chips that the actor
    pays, `FOLD` or `QUIT`. ``known`` is the bit mask of the seats whose hidden cards are seen, for
    each decision or for all. ``scenarios`` is the most that are counted for one decision.
    Places are worked out only if ``standings`` are given.
    """
    actions, seats = payments.shape[1], situations.cards.shape[1]
    unknowns = read_unknowns(situations, np.broadcast_to(known, len(situations)))
    live_seats = np.bitwise_count(situations.live).astype(np.int64)
    needed = unknowns.count_scenarios(live_seats)
    turns_after_actor = (np.arange(seats) - situations.seat[:, None]) % seats
    seat_order = np.argsort(turns_after_actor + seats * ~seats_in(situations.live, seats), 1).T

    chips, places, first = np.full((3, len(situations), actions, seats), np.nan)
    for rows in _batches(live_seats, np.minimum(needed, scenarios), actions):
        order, live = seat_order[:, rows], int(live_seats[rows[0]])
        listed = list_scenarios(
            unknowns.take(rows), situations.variant[rows], order[:live], calls, scenarios
        )
        decision, action = np.divmod(np.arange(len(rows) * actions), actions)
        case_rows, case_order = rows[decision], order[:, decision]
        stakes = _stakes_after(situations, case_rows, case_order, live, payments[rows].ravel())
        stays, weight = _answers(stakes, listed, decision, calls)
        outcomes = _settle(stakes, listed.hands.take(decision), stays)
        chips[case_rows, action, case_order] = outcomes.expected_net(weight)
        if standings is not None:
            found = _expected_places(standings.take(case_rows), case_order, outcomes, weight)
            places[case_rows, action, case_order], first[case_rows, action, case_order] = found
    return ActionValues(chips, places, first, needed <= scenarios)


def _batches(live_seats: Ints, scenarios: Floats, actions: int) -> Iterator[Ints]:
    """Split the decisions into batches that have the same number of live seats."""
    for live in np.unique(live_seats).tolist():
        rows = np.flatnonzero(live_seats == live)
        # A batch is as wide as its first decision, which has the most scenarios.
        rows = rows[np.argsort(-scenarios[rows], kind="stable")]
        while len(rows):
            count = max(int(_CELLS_AT_ONCE / (live * actions * scenarios[rows[0]])), 1)
            yield rows[:count]
            rows = rows[count:]


class _Stakes(NamedTuple):
    """The chips of each case, after the actor's action and before the rivals' answers."""

    payment: Ints  # The action.
    sunk: Floats  # For every seat.
    bets: Floats  # For every seat.
    faced: BetFaced  # For the live seats. The actor has nothing to call.
    stacks: Floats  # For the live seats.
    rake: Floats  # The share of the pot that the house takes.
    raked: Floats  # The chips that the house has already taken from the pot.

    @property
    def to_call(self) -> Floats:
        return np.asarray(self.faced.to_call)


def _stakes_after(
    situations: Situations, rows: Ints, order: Ints, live: int, payment: Ints
) -> _Stakes:
    sunk, bets = (each[rows, order].astype(float) for each in (situations.sunk, situations.bets))
    stacks = situations.stacks[rows, order[:live]].astype(float)
    owes = situations.owes[rows, order[:live]].astype(float)
    pot = situations.pot[rows]
    raked = np.maximum((sunk + bets).sum(0) - pot, 0)

    # The part of a raise that no rival could call would only come back, so it is left out.
    largest_callable = np.maximum(stacks[1:] - owes[1:], 0).max(0)
    paid = np.clip(payment, 0, owes[0] + largest_callable)
    raised_by = np.maximum(paid - owes[0], 0)
    bets[0] += paid
    stacks[0] -= paid
    to_call = np.minimum(owes + raised_by, stacks)
    to_call[0] = 0
    is_opening_bet = (situations.bettor[rows] < 0) & (raised_by == 0)
    faced = BetFaced(to_call, pot + paid, stacks, live - 1 - (payment < 0), is_opening_bet)
    return _Stakes(payment, sunk, bets, faced, stacks, situations.rake[rows], raked)


def _answers(
    stakes: _Stakes, listed: Scenarios, decision: Ints, calls: CallModel
) -> tuple[Bools, Floats]:
    """Return which live seats stay for the showdown, and the probability of each scenario."""
    bet_log_odds = np.where(stakes.to_call > 0, calls.bet_log_odds(stakes.faced), _NO_CHOICE)
    bet_log_odds[0] = np.where(stakes.payment < 0, -_NO_CHOICE, _NO_CHOICE)
    margin = (listed.hand_log_odds - listed.threshold)[:, decision]
    stays = margin > -bet_log_odds.astype(np.float32)[:, :, None]

    # In a sample, the rivals' answers are drawn at random. A complete list has every set of
    # answers, so each set is weighted by its probability.
    weight = listed.weight[decision]
    complete = np.flatnonzero(listed.is_complete[decision])
    if len(complete):
        log_odds = listed.hand_log_odds[1:, decision[complete]] + bet_log_odds[1:, complete, None]
        weight[complete] *= logistic(np.where(stays[1:, complete], log_odds, -log_odds)).prod(0)
    # The last seat to answer wins the pot if everyone else has folded.
    stays[-1] |= ~stays.any(0)
    return stays, weight


class _Pot(NamedTuple):
    """A main pot or a side pot, in those cases that have it."""

    cases: Ints | slice
    chips: Floats
    survivors: Bools  # One survivor wins the pot. Several play a rematch, which favours nobody.

    @property
    def chips_each(self) -> Floats:
        return np.asarray(self.chips / self.survivors.sum(0, dtype=np.uint8))


class _Outcomes(NamedTuple):
    """Who pays what, and who wins which pot, in each scenario."""

    stakes: _Stakes
    called: Floats  # What each live seat pays in answer to the action.
    pots: list[_Pot]

    def expected_net(self, weight: Floats) -> Floats:
        """Return each seat's expected result for the round."""
        net = -(self.stakes.sunk + self.stakes.bets)
        live = net[: len(self.called)]
        live -= np.einsum("sck,ck->sc", self.called, weight)
        for pot in self.pots:
            won = pot.chips_each * weight[pot.cases]
            live[:, pot.cases] += np.einsum("sck,ck->sc", pot.survivors, won)
        return net


def _settle(stakes: _Stakes, hands: ShowdownHands, stays: Bools) -> _Outcomes:
    """Cut the chips into pots as `seotda.cut_pots` does, and hold a showdown for each pot.

    Think of each seat's chips as a column, with its ante at the bottom and its bets above the
    largest ante. A seat that is all in can win the other columns up to the height of its own.
    """
    live, to_call = len(stays), stakes.to_call
    called = stays * to_call[:, :, None]
    largest_ante, final_bets = stakes.sunk.max(0), stakes.bets[:live] + to_call
    top = largest_ante + np.maximum(final_bets.max(0), stakes.bets.max(0))
    height = np.where(final_bets > 0, largest_ante + final_bets, stakes.sunk[:live])
    is_short = (stakes.stacks <= to_call) & (height < top)
    height = np.where(is_short, height, top)
    total = (stakes.sunk + stakes.bets).sum(0)[:, None] + called.sum(0)
    kept, uncalled = _after_rake(stakes, called, total)

    levels = np.sort(height, 0)
    below, pots = np.zeros(total.shape), []
    for at, level in enumerate([*levels, top]):
        cases = np.flatnonzero(level > levels[at - 1]) if at else np.arange(len(top))
        if not len(cases):
            continue
        chips, contends = total[cases], stays[:, cases]
        if at or is_short.any():
            bet_level = np.maximum(level - largest_ante, 0)[cases]
            antes = np.minimum(stakes.sunk[:, cases], level[cases])
            bets = np.minimum(stakes.bets[:, cases], bet_level)
            calls = np.minimum(final_bets[:, cases], bet_level) - bets[:live]
            chips = (antes + bets).sum(0)[:, None] + np.einsum("sck,sc->ck", contends, calls)
            # Chips above the reach of every seat that stays go with the highest pot.
            rung = (levels[:, None, cases] <= height[:, cases]).sum(0, dtype=np.uint8)
            reach = contends * rung[:, :, None]
            contends = reach >= np.minimum(reach.max(0), at + 1)
        survivors = (hands.take(cases) if at else hands).survivors(contends)
        pots.append(_Pot(cases, (chips - below[cases]) * kept[cases], survivors))
        below[cases] = chips
    return _Outcomes(stakes, called, pots + uncalled)


def _after_rake(stakes: _Stakes, called: Floats, total: Floats) -> tuple[Floats, list[_Pot]]:
    """Return the share of each pot that the house leaves, and the rake that it must give back.

    A bet that nobody called is not raked. Since the pots include that bet, its rake is returned as
    one more pot, which the bettor wins.
    """
    if not (stakes.rake.any() or stakes.raked.any()):
        return np.ones((len(total), 1)), []
    live = len(called)
    bets = stakes.bets[:live, :, None] + called
    highest = second = np.broadcast_to(stakes.bets[live:].max(0, initial=0)[:, None], total.shape)
    for bet in bets:
        second = np.maximum(np.minimum(highest, bet), second)
        highest = np.maximum(highest, bet)
    uncalled = highest - second
    matched = np.maximum(total - uncalled, 1)
    rate = np.minimum(np.maximum(stakes.rake[:, None], stakes.raked[:, None] / matched), 1)
    return 1 - rate, [_Pot(slice(None), rate * uncalled, bets == bets.max(0))]


def _expected_places(
    standings: Standings, order: Ints, outcomes: _Outcomes, weight: Floats
) -> tuple[Floats, Floats]:
    """Return each seat's expected final place and its chance of first place.

    A place is not a linear function of chips, so a rematch cannot be treated as a split pot here.
    Each survivor of the main pot is taken in turn to win every pot that it survives in.
    """
    stakes, main = outcomes.stakes, outcomes.pots[0]
    live, cases, seats = len(outcomes.called), len(weight), len(order)
    case, scenario, chance = _distinct_endings(outcomes, weight)
    main_survivors = main.survivors[:, case, scenario]
    ending, winner = np.nonzero(main_survivors.T)
    case, scenario = case[ending], scenario[ending]
    chance = (chance / main_survivors.sum(0))[ending]

    net = -(stakes.sunk + stakes.bets)[:, case]
    net[:live] -= outcomes.called[:, case, scenario]
    is_winner = np.arange(live)[:, None] == winner
    for pot in outcomes.pots:
        row_in_pot = np.full(cases, -1)
        row_in_pot[pot.cases] = np.arange(len(pot.chips))
        has_pot = np.flatnonzero(row_in_pot[case] >= 0)
        at = row_in_pot[case[has_pot]], scenario[has_pot]
        survivors = pot.survivors[:, *at]
        first_choice = survivors & is_winner[:, has_pot]
        takes = np.where(first_choice.any(0), first_choice, survivors)
        net[:live, has_pot] += takes * (pot.chips[at] / takes.sum(0))

    in_order = (np.take_along_axis(each, order.T, 1) for each in (standings.chips, standings.depth))
    ordered = Standings(standings.rule_book, standings.log_odds_per_chip, *in_order).take(case)
    quits = (np.arange(seats)[:, None] == 0) & (stakes.payment[case] == QUIT)
    starts = np.flatnonzero(np.diff(case, prepend=-1))
    place, first = ordered.places(net, quits)
    return np.add.reduceat(place * chance, starts, 1), np.add.reduceat(first * chance, starts, 1)


def _distinct_endings(outcomes: _Outcomes, weight: Floats) -> tuple[Ints, Ints, Floats]:
    """Merge the scenarios of a case in which the same seats call and the same seats win.

    Return, for each distinct ending, its case, one of its scenarios, and its probability.
    """
    seat_bits = (1 << np.arange(len(outcomes.called), dtype=np.uint16))[:, None, None]
    digest = ((outcomes.called > 0) * seat_bits).sum(0, dtype=np.uint64)
    for pot in outcomes.pots:
        survivors = (pot.survivors * seat_bits).sum(0, dtype=np.uint16)
        digest[pot.cases] = digest[pot.cases] * _DIGEST_BASE + survivors
    by_digest = np.argsort(digest, 1)
    digest = np.take_along_axis(digest, by_digest, 1)
    is_new = np.ones(digest.shape, np.bool_)
    is_new[:, 1:] = digest[:, 1:] != digest[:, :-1]
    sorted_weight = np.take_along_axis(weight, by_digest, 1).ravel()
    chance = np.add.reduceat(sorted_weight, np.flatnonzero(is_new))
    is_possible = chance > 0
    return np.nonzero(is_new)[0][is_possible], by_digest[is_new][is_possible], chance[is_possible]
