"""Playing for a place: what the chip standing tells a lifelike player to do with a round."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from fairplay.simulator.people.characters import Character, Surrender

Stance: TypeAlias = Literal["locks", "gambles", "watches"] | Surrender

_LOST_CAUSE = 0.35  # Of the leader's chips.
_SECOND_HALF = 0.5


@dataclass(frozen=True, slots=True)
class ScoreboardView:
    """The scoreboard before a round's antes, as one seat sees it."""

    own: int
    rivals: Sequence[int]
    ante: int
    round: int
    rounds: int


def stance_for(character: Character, standing: ScoreboardView) -> Stance | None:
    """None where the round is played for its chips."""
    own, best = standing.own, max(standing.rivals)
    left = standing.rounds - standing.round + 1
    late = standing.round > _SECOND_HALF * standing.rounds
    below = [chips for chips in standing.rivals if chips < own]
    if character.locks and below and (own > best or (character.settles and late)):
        # In each round the player loses an ante, and the chaser may win everyone else's.
        at_risk = left * standing.ante * (1 + len(standing.rivals))
        if own - max(below) > character.locks * at_risk:
            return "locks"
    if character.gives_up and own < _LOST_CAUSE * best * (1 if late else 0.5):
        return character.gives_up
    if own < best and left <= character.gambles:
        return "gambles"
    return "watches" if standing.round <= character.watches else None
