"""This module lists the ways in which a round can go on after a decision.

A *scenario* is one deal of the unknown cards, with one draw of each rival's readiness to call.
A decision's scenarios are all listed if they are few enough, and are otherwise a stratified
sample. The sample is fixed, so the same decision always gets the same value.

Arrays here have the axes (live seat, decision, scenario). Live seats are in order of play, starting
with the actor.
"""

from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import combinations, permutations, product
from math import perm
from typing import NamedTuple

import numpy as np

import seotda
from fairplay.replay.calling import CallModel
from fairplay.replay.deals import ArrayRows, Bools, Floats, Ints, seats_in
from fairplay.replay.heads_up import hand_size
from fairplay.replay.situations import Situations

_DECK_SIZE = len(seotda.DECK)
_THREE_CARD_VARIANT = seotda.VARIANTS.index("three-card")
_SPECIAL_BITS = {"gusa": 1, "meongteongguri-gusa": 2, "ttaengjabi": 4, "amhaengeosa": 8}
_VOIDING_SPECIALS = _SPECIAL_BITS["gusa"] | _SPECIAL_BITS["meongteongguri-gusa"]
_FORCED_ANSWER = 1e6  # A threshold in log-odds that decides a rival's answer, whatever its hand.


@dataclass(frozen=True, slots=True)
class Unknowns(ArrayRows):
    """What the valuation may not see of each decision. The last four fields are by seat."""

    unseen: Ints  # The cards that may be anywhere, as a bit mask.
    plays_three_cards: Bools  # Whether the showdown is of three cards each.
    seen: Ints  # The cards that a live seat is known to hold.
    playing: Ints  # Those cards, less any that the seat is known to have discarded.
    hidden: Ints  # How many more cards the seat holds now.
    to_come: Ints  # How many cards the seat has yet to be dealt.

    @property
    def draws(self) -> Ints:
        """How many cards a scenario takes from the unseen ones."""
        return np.asarray((self.hidden + self.to_come).sum(1))

    def count_scenarios(self, live_seats: Ints) -> Floats:
        """Return how many scenarios a complete list would have."""
        deals = _ordered_deals()[np.bitwise_count(self.unseen), self.draws]
        return np.asarray(deals * 2.0 ** (live_seats - 1))


def read_unknowns(situations: Situations, known: Ints) -> Unknowns:
    """Return which cards are unknown at each decision.

    ``known`` is, for each decision, the bit mask of the seats whose hidden cards are seen.
    """
    cards = situations.cards
    live, is_known = seats_in(situations.live, cards.shape[1]), seats_in(known, cards.shape[1])
    seen = np.where(is_known, cards, cards & situations.face_up[:, None])
    held = np.bitwise_count(cards).astype(np.int64)
    size = np.where(situations.discarded != 0, 2, hand_size(situations.variant))
    # Where the deck cannot fill every hand, some seats must fold before the next card is dealt.
    # The cards that can be dealt to everyone are then the best guide to who wins.
    for _ in range(2):
        to_come = np.maximum(size[:, None] - held, 0) * live
        fits = (held + to_come).sum(1) <= _DECK_SIZE
        size = np.where(fits, size, size - 1)
    return Unknowns(
        unseen=(1 << _DECK_SIZE) - 1 - seen.sum(1),
        plays_three_cards=(situations.variant == _THREE_CARD_VARIANT) & (size == 3),
        seen=seen,
        playing=seen & ~(situations.discarded[:, None] * is_known),
        hidden=(held - np.bitwise_count(seen)) * live,
        to_come=to_come * fits[:, None],
    )


class ShowdownHands(NamedTuple):
    """The hands at the showdown of each scenario."""

    rank: Ints  # From 1, so that 0 can stand for a seat that has folded.
    specials: Ints  # A bit mask.
    plays_three_cards: Bools  # By decision.

    def take(self, decisions: Ints) -> "ShowdownHands":
        """Return the hands of the chosen decisions."""
        return ShowdownHands(
            self.rank[:, decisions], self.specials[:, decisions], self.plays_three_cards[decisions]
        )

    def survivors(self, contends: Bools) -> Bools:
        """Return the seats left in a pot: one seat wins it, and several play a rematch.

        This is `seotda.showdown` for arrays. A test compares the two.
        """
        rank = self.rank * contends
        top = rank.max(0)
        has_top = rank == top
        is_sole_top = has_top & (has_top.sum(0, dtype=np.uint8) == 1)
        may_use_special = contends & ~(is_sole_top & self.plays_three_cards[:, None])
        specials = (self.specials & _specials_in_effect().take(top)) * may_use_special
        at_work = np.bitwise_or.reduce(specials, 0)
        is_void = at_work & _VOIDING_SPECIALS != 0
        return np.asarray(contends & (is_void | (specials != 0) | has_top & (at_work == 0)))


class Scenarios(NamedTuple):
    """The scenarios of some decisions that have the same number of live seats."""

    hands: ShowdownHands
    hand_log_odds: Floats  # What each seat's present cards add to its log-odds of calling.
    threshold: Floats  # A seat calls if its log-odds of calling are above this.
    weight: Floats  # The probability of each scenario's deal; 0 pads a list that is shorter.
    is_complete: Bools  # By decision: whether every deal and every set of answers is listed.


def list_scenarios(
    unknowns: Unknowns, variant: Ints, order: Ints, calls: CallModel, limit: int
) -> Scenarios:
    """Return at most ``limit`` scenarios for each decision.

    ``order`` lists each decision's live seats in order of play.
    """
    live_seats, decisions = order.shape
    rows = np.arange(decisions)
    design_keys = np.bitwise_count(unknowns.unseen).astype(np.int64) << 8 | unknowns.draws
    keys, which = np.unique(design_keys, return_inverse=True)
    designs = [_design(key >> 8, key & 255, live_seats, limit) for key in keys.tolist()]
    length = max(len(design.weight) for design in designs)
    draws = max(len(design.positions) for design in designs)
    positions = np.zeros((draws, len(designs), length), np.int8)
    threshold = np.zeros((live_seats, len(designs), length), np.float32)
    weight = np.zeros((len(designs), length))
    for at, design in enumerate(designs):
        positions[: len(design.positions), at, : len(design.weight)] = design.positions
        threshold[1:, at, : len(design.weight)] = design.threshold
        weight[at, : len(design.weight)] = design.weight
        # Padding repeats a real deal, so that it never holds a card twice.
        positions[: len(design.positions), at, len(design.weight) :] = design.positions[:, :1]

    unseen_first = np.argsort(~seats_in(unknowns.unseen, _DECK_SIZE), 1, kind="stable")
    card_bits = (1 << unseen_first).astype(np.int32)
    drawn = card_bits.take(positions[:, which] + _DECK_SIZE * rows[:, None])
    # A seat takes a run of the drawn cards, which is the difference of two running totals.
    totals = np.zeros((draws + 1, decisions, length), np.int32)
    for draw in range(draws):
        np.add(totals[draw], drawn[draw], out=totals[draw + 1])
    hidden, to_come = unknowns.hidden[rows, order], unknowns.to_come[rows, order]
    end = np.cumsum(hidden + to_come, 0)
    earlier = totals[end - to_come - hidden, rows]
    present = unknowns.seen[rows, order, None] + (totals[end - to_come, rows] - earlier)
    final = unknowns.playing[rows, order, None] + (totals[end, rows] - earlier)

    has_sets = (variant == _THREE_CARD_VARIANT)[:, None]
    code = _hand_codes().take(final + (has_sets << _DECK_SIZE))
    return Scenarios(
        ShowdownHands(
            (code >> 4).astype(np.uint8), code.astype(np.uint8) & 15, unknowns.plays_three_cards
        ),
        calls.hand_log_odds(present, variant[:, None]),
        threshold[:, which],
        weight[which],
        np.array([design.is_complete for design in designs])[which],
    )


class _ScenarioDesign(NamedTuple):
    """Scenarios in a form that does not depend on the cards. The last axis is the scenario."""

    positions: Ints  # For each draw, the position of its card among the unseen cards.
    threshold: Floats  # For each rival.
    weight: Floats
    is_complete: bool


@lru_cache(maxsize=1024)
def _design(unseen: int, draws: int, live_seats: int, limit: int) -> _ScenarioDesign:
    rivals, deals = live_seats - 1, perm(unseen, draws)
    if deals * 2**rivals <= limit:
        every_deal = np.array(list(permutations(range(unseen), draws)), np.int8)
        answers = np.array(list(product((-_FORCED_ANSWER, _FORCED_ANSWER), repeat=rivals)))
        positions, threshold = every_deal.repeat(len(answers), 0), np.tile(answers, (deals, 1))
        return _ScenarioDesign(positions.T, threshold.T, np.full(len(positions), 1 / deals), True)

    # Each block of scenarios is a Latin square: within it, each draw takes each card once.
    generator, size = np.random.default_rng([unseen, draws, rivals]), max(unseen, 1)
    blocks = np.tile(np.arange(size), (limit // size + 1, 1))
    cards, shifts = generator.permuted(blocks, axis=1), generator.permuted(blocks, axis=1)
    block, step = np.divmod(np.arange(limit), size)
    positions = cards[block, (step + shifts[block, :draws].T) % size]
    # Each rival's thresholds are the quantiles of the logistic distribution, in a shuffled order.
    quantiles = generator.permuted(np.tile((np.arange(limit) + 0.5) / limit, (rivals, 1)), axis=1)
    threshold = np.log(quantiles / (1 - quantiles)).astype(np.float32)
    return _ScenarioDesign(positions.astype(np.int8), threshold, np.full(limit, 1 / limit), False)


@cache
def _ordered_deals() -> Floats:
    """Return the number of ways to draw cards in order, by unseen cards and by draws."""
    counts = range(_DECK_SIZE + 1)
    return np.array([[perm(unseen, draws) for draws in counts] for unseen in counts], float)


@cache
def _hand_codes() -> Ints:
    """Return an array that maps the bit mask of some cards to a code for their hand.

    The low four bits of a code are the specials, and the other bits are the rank plus 1. In the
    first half of the array two cards play, and in the second half all three count. Fewer than two
    cards have the lowest rank.
    """
    codes = np.full((2, 1 << _DECK_SIZE), 1 << 4, np.int16)
    variants: tuple[seotda.Variant, ...] = ("three-card-pick", "three-card")
    for (half, variant), size in product(enumerate(variants), (2, 3)):
        for cards in combinations(range(_DECK_SIZE), size):
            hand = seotda.hand_of(cards, variant)
            specials = sum(_SPECIAL_BITS[name] for name in hand.specials)
            codes[half, sum(1 << card for card in cards)] = hand.rank + 1 << 4 | specials
    return codes.ravel()


@cache
def _specials_in_effect() -> Ints:
    """Return the bit mask of the specials that take effect against each top rank."""
    ranks = range(int(_hand_codes().max() >> 4))
    masks = (sum(_SPECIAL_BITS[name] for name in seotda.specials_against(rank)) for rank in ranks)
    return np.array([0, *masks], np.uint8)
