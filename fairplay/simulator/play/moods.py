"""A lifelike player at one table. It is given the seat's own cards and what everyone sees."""

from collections.abc import Sequence
from random import Random

from fairplay.simulator.people.minds import Mind
from fairplay.simulator.people.showing import month_of
from fairplay.simulator.play.policy import (
    BIG,
    DIE,
    PASS,
    QUIT,
    SHOVE,
    USUAL,
    Choice,
    View,
    blend,
    mix,
)
from fairplay.simulator.play.scoreboard import ScoreboardView, Stance, stance_for
from seotda import DECK, Rules

_STAYS_AWAY = 0.75  # For each round.
_ABSENCES_PER_DROP = 2  # A bad connection stalls more often than it breaks.
_BIG_POT = 0.25  # Of the starting chips.
_SHORT_STACK = 0.5  # Of the player's own chips.
_STEAM_RISE, _STEAM_KEPT = 0.4, 0.97
_LUCKY = 0.6  # The power to which a lucky card raises the win chance.
_UNBEATABLE = 0.95
_MONTHS = [
    sum(1 << card for card in range(len(DECK)) if month_of(card) == month) for month in range(11)
]

_DYING, _PASSING = mix({DIE: 1}), mix({PASS: 1})
# How firmly each stance is kept, and what it calls for when staying is free and when it is not.
_STANCES: dict[Stance, tuple[float, Choice, Choice]] = {
    "locks": (0.95, mix({DIE: 0.5, PASS: 0.5}), _DYING),
    "watches": (0.8, _PASSING, _DYING),
    "gambles": (0.6, mix({USUAL: 0.2, BIG: 0.4, SHOVE: 0.4}), mix({PASS: 0.6, SHOVE: 0.4})),
    "dies": (0.9, _DYING, _DYING),
    "shoves": (0.85, mix({SHOVE: 1}), mix({PASS: 0.3, SHOVE: 0.7})),
    "quits": (0.5, mix({QUIT: 1}), mix({QUIT: 1})),
}
_ABSENT = 0.995  # Short of 1, so that every move keeps a finite likelihood ratio.


class Mood:
    """Bends one seat's honest policy, and keeps its mind up to date."""

    def __init__(
        self, mind: Mind, seat: int, accounts: Sequence[str], rules: Rules, rng: Random
    ) -> None:
        self.mind = mind
        self._seat, self._accounts, self._rules, self._rng = seat, accounts, rules, rng
        self._stance: Stance | None = None
        self._chips: Sequence[int] = ()
        self._streak = 0
        # Someone who has to go ends the table one way or another, from this round on.
        must_go = rng.random() < mind.character.hurries
        self._goes_at = rng.randint(1, rules.rounds) if must_go else None
        self._farewell: Stance = rng.choice(("dies", "shoves", "quits"))

    @property
    def away(self) -> bool:
        return self.mind.evening.away

    def begin_round(
        self, number: int, chips: Sequence[int], seated: Sequence[int], *, for_places: bool
    ) -> None:
        """``chips`` are every seat's before the ante."""
        character, evening, rules = self.mind.character, self.mind.evening, self._rules
        leaves = character.wanders + _ABSENCES_PER_DROP * evening.lag
        evening.away = self._rng.random() < (_STAYS_AWAY if evening.away else leaves)
        self._chips, self._stance = chips, None
        if self._goes_at and number >= self._goes_at:
            self._stance = self._farewell
        elif for_places and self._seat in seated:
            rivals = [chips[seat] for seat in seated if seat != self._seat]
            standing = ScoreboardView(chips[self._seat], rivals, rules.ante, number, rules.rounds)
            self._stance = stance_for(character, standing)

    def colour(self, view: View, hand: int, rivals: Sequence[int], bettor: int) -> None:
        """Change the view by what the player feels about the hand, and about those in the pot."""
        mind, character, chips = self.mind, self.mind.character, self._chips
        boldness = character.steams * mind.evening.steam + character.streaks * self._streak
        if any(self._accounts[rival] == mind.foe for rival in rivals):
            boldness += character.resents * mind.grudge
        richest = max(chips[rival] for rival in rivals)
        if richest == max(chips) > chips[self._seat]:
            boldness += character.hunts
        if richest < _SHORT_STACK * chips[self._seat]:
            boldness += character.bullies
        view.loosened += boldness
        view.heated += boldness
        if hand & _MONTHS[character.lucky_month]:
            view.chance **= _LUCKY
        if character.reads:
            meekness = min(mind.reads[self._accounts[rival]].meekness for rival in rivals)
            view.heated += character.reads * meekness
            if bettor in rivals:
                view.pressure /= mind.reads[self._accounts[bettor]].wildness ** character.reads

    def bend(self, choice: Choice, view: View, rivals: Sequence[int]) -> Choice:
        """The chance of each action, once absence, fondness and the scoreboard have had a say."""
        if self.away:
            return blend(choice, _DYING, _ABSENT)
        if spared := min(self.mind.dear.get(self._accounts[rival], 0) for rival in rivals):
            # Only where nobody else is in the pot. A parent lets a child have some pots, too.
            choice = blend(choice, mix({DIE: 0.5, PASS: 0.5}) if view.owed else _PASSING, spared)
        if self._stance is None or (self._stance == "locks" and view.chance > _UNBEATABLE):
            return choice
        firmness, free, facing = _STANCES[self._stance]
        return blend(choice, facing if view.owed else free, firmness)

    def see(self, seat: int, move: str, *, facing_a_bet: bool) -> None:
        if self.mind.character.reads and seat != self._seat and not self.away:
            self.mind.reads[self._accounts[seat]].note(move, facing_a_bet=facing_a_bet)

    def end_round(self, chips: Sequence[int]) -> None:
        mind, evening = self.mind, self.mind.evening
        gains = [after - before for before, after in zip(self._chips, chips, strict=True)]
        gain = gains[self._seat]
        self._streak = (gain > 0) - (gain < -self._rules.ante)
        if gain >= -_BIG_POT * self._rules.chips:
            evening.steam *= _STEAM_KEPT
            return
        evening.steam += _STEAM_RISE * (1 - evening.steam)
        winner = self._accounts[gains.index(max(gains))]
        # A fresh grudge leaves no room for another.
        if winner not in mind.dear and (winner == mind.foe or self._rng.random() > 2 * mind.grudge):
            mind.foe, mind.grudge = winner, 1.0
