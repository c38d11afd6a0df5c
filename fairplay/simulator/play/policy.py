"""The honest policy: explicit chances for each action, from what one seat can see."""

from dataclasses import dataclass
from math import exp
from typing import TypeAlias

from fairplay.simulator.people.styles import Style
from seotda import LegalActions

ACTIONS = QUIT, DIE, PASS, SMALL, USUAL, BIG, SHOVE = range(7)
Choice: TypeAlias = tuple[float, ...]  # The chance of each action, in the order above.

_SIZE_FACTOR = {SMALL: 0.45, USUAL: 1.0, BIG: 2.0}
_RAISE_MARGIN = 0.2  # How far above an even share of the pot a hand must be to raise.
_RERAISE_MARGIN = 0.09  # More for each raise already made in the round.
_LAPSE_DIE, _LAPSE_FREE_DIE, _LAPSE_RAISE = 0.3, 0.06, 0.25
_RAGE_QUIT = 0.08  # For each decision when nearly broke, times the player's temper and tilt.
_NEARLY_BROKE = 0.3
_MOST_LOGIT = 30.0


@dataclass(slots=True)
class View:
    """All that an honest seat decides from. It holds nothing of a rival's hidden cards."""

    chance: float  # Of winning a showdown, judged from own cards and the shown ones.
    rivals: int
    owed: int  # No more than the stack.
    pot: int
    stack: int
    fortune: float  # Chips before this round, as a share of the starting chips.
    raises: int  # In this round.
    pressure: float  # The weight of the rivals' raises in this round.
    need: float  # Late in the table: up to 1 when behind the leader, down to -1 when leading.
    loosened: float  # By drift and by playing with friends.
    heated: float  # By playing with friends.
    tilt: float  # From 0 to 1.


def honest_choice(style: Style, view: View) -> Choice:
    """The chance of each action. None is zero, so every move has a finite likelihood ratio."""
    worth: float = view.chance ** (1 + style.respect * view.pressure)
    tilt = style.temper * view.tilt
    urge = tilt + style.standing * view.need
    lapse, owed = style.lapse, view.owed

    if owed:
        price = owed / (view.pot + owed) + style.caution * owed / view.stack
        logit = (worth - price + style.looseness + view.loosened + urge) * style.sharpness
        die = 1 / (1 + exp(logit if logit < _MOST_LOGIT else _MOST_LOGIT))
        die += lapse * (_LAPSE_DIE - die)
    else:
        die = style.free_die * (1 - worth) ** 6
        die += lapse * (_LAPSE_FREE_DIE - die)

    bar = 1 / (view.rivals + 1) + _RAISE_MARGIN + _RERAISE_MARGIN * view.raises
    logit = (bar - worth - style.aggression - view.heated - urge) * style.sharpness
    value = 1 / (1 + exp(logit if logit < _MOST_LOGIT else _MOST_LOGIT))
    bluff = style.bluff / (view.rivals**0.5 + 2 * view.raises)
    raises = value * (1 - style.trap) + (1 - value) * bluff
    raises += lapse * (_LAPSE_RAISE - raises)

    quits = style.drop + (_RAGE_QUIT * tilt if view.fortune < _NEARLY_BROKE else 0)
    die *= 1 - quits
    stays = 1 - quits - die
    raises *= stays
    shove = raises * style.shove * (0.1 + 0.9 * worth)
    unusual = (raises - shove) * style.spread
    big = unusual * (0.5 + style.tell * (worth - 0.5))
    return quits, die, stays - raises, unusual - big, raises - shove - unusual, big, shove


def mix(chances: dict[int, float]) -> Choice:
    return tuple(chances.get(action, 0.0) for action in ACTIONS)


def blend(choice: Choice, other: Choice, share: float) -> Choice:
    """Follow ``other`` for a share of decisions."""
    return tuple(own + share * (new - own) for own, new in zip(choice, other, strict=True))


def pick(choice: Choice, draw: float) -> int:
    """The action that a uniform ``draw`` selects."""
    for action, chance in enumerate(choice):
        draw -= chance
        if draw < 0:
            return action
    return PASS  # Rounding left the chances a hair short of 1.


def move_for(action: int, style: Style, legal: LegalActions, pot: int, ante: int) -> str:
    """The action in the engine's notation, less the seat. A raise that is not legal passes."""
    if action == DIE:
        return "die"
    if action == QUIT:
        return "quit"
    amounts = legal.raise_to
    if action == PASS or not amounts:
        return "check" if "check" in legal.verbs else "call"
    if action == SHOVE:
        return f"raise {amounts[-1]}"
    unit = ante if style.round_bets else 1
    step = max(1, round(style.size * _SIZE_FACTOR[action] * (pot + legal.owed) / unit)) * unit
    return f"raise {amounts[min(step, len(amounts)) - 1]}"
