"""This module changes a lifelike player's policy by its mood and by the scoreboard.

It reads only the seat's own cards and what everyone can see.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Literal, TypeAlias

from fairplay.simulator.people.characters import Character, Surrender, month_of
from fairplay.simulator.people.minds import Mind
from fairplay.simulator.play.policy import (
    BIG,
    FOLD,
    FOLDING,
    PASS,
    PASSING,
    QUITTING,
    SHOVE,
    USUAL,
    Choice,
    View,
    blend,
    mix,
)
from seotda import DECK, Rules

Stance: TypeAlias = Literal["locks", "gambles", "watches"] | Surrender

# Late in a table, a player with a smaller share of the leader's chips may give up.
_LOST_CAUSE = 0.35
_SECOND_HALF = 0.5  # A table is late once this share of its rounds has been played.


@dataclass(frozen=True, slots=True)
class ScoreboardView:
    """The scoreboard before a round's antes, as one seat sees it."""

    own: int
    rivals: Sequence[int]
    ante: int
    round: int
    rounds: int


def stance_for(character: Character, standing: ScoreboardView) -> Stance | None:
    """Return the stance that the scoreboard makes the player take, or None for normal play."""
    own, best = standing.own, max(standing.rivals)
    left = standing.rounds - standing.round + 1
    late = standing.round > _SECOND_HALF * standing.rounds
    below = [chips for chips in standing.rivals if chips < own]
    if character.locks and below and (own > best or (character.settles and late)):
        # In each round, the player loses an ante, and the next player in the standings may win all
        # the antes.
        at_risk = left * standing.ante * (1 + len(standing.rivals))
        if own - max(below) > character.locks * at_risk:
            return "locks"
    if character.gives_up and own < _LOST_CAUSE * best * (1 if late else 0.5):
        return character.gives_up
    if own < best and left <= character.gambles:
        return "gambles"
    return "watches" if standing.round <= character.watches else None


_STAYS_AWAY = 0.75  # The chance that a player who has left the keyboard misses another round.
_ABSENCES_PER_DROP = 2  # A bad connection stalls more often than it breaks.
_BIG_POT = 0.25  # A loss of this share of the starting chips upsets the player.
_SHORT_STACK = 0.5  # A bully sees a stack below this share of its own as short.
_STEAM_RISE = 0.4  # A big loss moves `Evening.steam` this share of the way to 1.
_STEAM_KEPT = 0.97  # This share of `Evening.steam` is left after any other round.
_LUCKY = 0.6  # With a lucky card, the win chance that the player feels is raised to this power.
_UNBEATABLE = 0.95  # Above this chance of winning, even a player with a safe lead plays the hand.
# The bit mask of each month's cards. Month 0 has none, and stands for no lucky month.
_MONTHS = [
    sum(1 << card for card in range(len(DECK)) if month_of(card) == month) for month in range(11)
]

# Each stance has the share of turns at which it is kept, the choice when staying is free, and the
# choice when facing a bet.
_STANCES: dict[Stance, tuple[float, Choice, Choice]] = {
    "locks": (0.95, mix({FOLD: 0.5, PASS: 0.5}), FOLDING),
    "watches": (0.8, PASSING, FOLDING),
    "gambles": (0.6, mix({USUAL: 0.2, BIG: 0.4, SHOVE: 0.4}), mix({PASS: 0.6, SHOVE: 0.4})),
    "dies": (0.9, FOLDING, FOLDING),
    "shoves": (0.85, mix({SHOVE: 1}), mix({PASS: 0.3, SHOVE: 0.7})),
    "quits": (0.5, QUITTING, QUITTING),
}
# The chance that an absent player folds. It is below 1, so that every move has a finite likelihood
# ratio.
_ABSENT = 0.995


class Mood:
    """Adjusts one seat's honest policy during a table, and keeps the player's mind up to date."""

    def __init__(
        self, mind: Mind, seat: int, accounts: Sequence[str], rules: Rules, rng: Random
    ) -> None:
        self.mind = mind
        self._seat, self._accounts, self._rules, self._rng = seat, accounts, rules, rng
        self._stance: Stance | None = None
        self._chips: Sequence[int] = ()
        self._streak = 0
        # A player who has to leave early folds, goes all in or quits from this round on.
        must_go = rng.random() < mind.character.hurries
        self._goes_at = rng.randint(1, rules.rounds) if must_go else None
        self._farewell: Stance = rng.choice(("dies", "shoves", "quits"))

    @property
    def away(self) -> bool:
        return self.mind.evening.away

    def begin_round(
        self, number: int, chips: Sequence[int], seated: Sequence[int], *, for_places: bool
    ) -> None:
        """Decide whether the player is away, and take a stance. ``chips`` are those before the
        ante.
        """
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

    def adjust_view(self, view: View, hand: int, rivals: Sequence[int], bettor: int) -> None:
        """Change the view by what the player feels about the hand, and about the rivals in the
        pot."""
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

    def adjust_choice(self, choice: Choice, view: View, rivals: Sequence[int]) -> Choice:
        """Return the chance of each action, after allowing for absence, fondness and the
        scoreboard.
        """
        if self.away:
            return blend(choice, FOLDING, _ABSENT)
        if spared := min(self.mind.dear.get(self._accounts[rival], 0) for rival in rivals):
            # A player plays gently only if it is fond of every rival in the pot. It even gives up
            # some pots, as a parent does for a child.
            choice = blend(choice, mix({FOLD: 0.5, PASS: 0.5}) if view.owed else PASSING, spared)
        if self._stance is None or (self._stance == "locks" and view.chance > _UNBEATABLE):
            return choice
        firmness, free, facing = _STANCES[self._stance]
        return blend(choice, facing if view.owed else free, firmness)

    def see(self, seat: int, move: str, *, facing_a_bet: bool) -> None:
        """Let the player remember a rival's move."""
        if self.mind.character.reads and seat != self._seat and not self.away:
            self.mind.reads[self._accounts[seat]].note(move, facing_a_bet=facing_a_bet)

    def end_round(self, chips: Sequence[int]) -> None:
        """Update the player's streak, steam and grudge with the result of the round."""
        mind, evening = self.mind, self.mind.evening
        gains = [after - before for before, after in zip(self._chips, chips, strict=True)]
        gain = gains[self._seat]
        self._streak = (gain > 0) - (gain < -self._rules.ante)
        if gain >= -_BIG_POT * self._rules.chips:
            evening.steam *= _STEAM_KEPT
            return
        evening.steam += _STEAM_RISE * (1 - evening.steam)
        winner = self._accounts[gains.index(max(gains))]
        # The stronger the present grudge is, the less likely a new one is to replace it.
        if winner not in mind.dear and (winner == mind.foe or self._rng.random() > 2 * mind.grudge):
            mind.foe, mind.grudge = winner, 1.0
