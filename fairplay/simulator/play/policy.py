"""This module is the honest policy. It gives each action a chance, from what one seat can see."""

from dataclasses import dataclass
from math import exp
from typing import TypeAlias

from fairplay.simulator.people.styles import Style
from seotda import LegalActions

ACTIONS = QUIT, FOLD, PASS, SMALL, USUAL, BIG, SHOVE = range(7)
Choice: TypeAlias = tuple[float, ...]  # The chance of each action, in the order above.

_SIZE_FACTOR = {SMALL: 0.45, USUAL: 1.0, BIG: 2.0}  # Multiples of the player's usual raise.
# To raise, a hand's win chance must exceed 1 / (players in the pot) by this much.
_RAISE_MARGIN = 0.2
_RERAISE_MARGIN = 0.09  # The margin grows by this much for each raise already made in the round.
_LAPSE_FOLD = 0.3  # The chance that a player who is not paying attention folds to a bet.
_LAPSE_FREE_FOLD = 0.06  # The chance that such a player folds when staying is free.
_LAPSE_RAISE = 0.25  # The chance that such a player raises, having stayed.
# The chance that a nearly broke player quits at a decision, before it is scaled by temper and tilt.
_RAGE_QUIT = 0.08
_NEARLY_BROKE = 0.3  # A player is nearly broke below this share of the starting chips.
_MOST_LOGIT = 30.0  # This cap on the log-odds keeps `exp` from overflowing.


@dataclass(slots=True)
class View:
    """Everything that an honest seat decides from. It holds nothing of a rival's hidden cards."""

    # The chance of winning a showdown, judged from the seat's own and the shown cards.
    chance: float
    rivals: int
    owed: int  # What a call costs, which is never more than the stack.
    pot: int
    stack: int
    fortune: float  # The seat's chips before this round, as a share of the starting chips.
    raises: int  # The number of raises in this round.
    pressure: float  # The summed size of the rivals' raises in this round. A pot-sized one is 1.
    # Late in a table, this is up to 1 when behind the leader, and down to -1 when leading.
    need: float
    loosened: float  # How much looser drift, friends and mood make the player.
    heated: float  # How much more aggressive friends and mood make the player.
    tilt: float  # How upset the player is, from 0 to 1.


def honest_choice(style: Style, view: View) -> Choice:
    """Return the chance of each action.

    No chance is zero, so every move has a finite likelihood ratio.
    """
    worth: float = view.chance ** (1 + style.respect * view.pressure)
    tilt = style.temper * view.tilt
    urge = tilt + style.standing * view.need
    lapse, owed = style.lapse, view.owed

    if owed:
        price = owed / (view.pot + owed) + style.caution * owed / view.stack
        logit = (worth - price + style.looseness + view.loosened + urge) * style.sharpness
        fold = 1 / (1 + exp(logit if logit < _MOST_LOGIT else _MOST_LOGIT))
        fold += lapse * (_LAPSE_FOLD - fold)
    else:
        fold = style.free_fold * (1 - worth) ** 6
        fold += lapse * (_LAPSE_FREE_FOLD - fold)

    threshold = 1 / (view.rivals + 1) + _RAISE_MARGIN + _RERAISE_MARGIN * view.raises
    logit = (threshold - worth - style.aggression - view.heated - urge) * style.sharpness
    value = 1 / (1 + exp(logit if logit < _MOST_LOGIT else _MOST_LOGIT))
    bluff = style.bluff / (view.rivals**0.5 + 2 * view.raises)
    raises = value * (1 - style.trap) + (1 - value) * bluff
    raises += lapse * (_LAPSE_RAISE - raises)

    quits = style.drop + (_RAGE_QUIT * tilt if view.fortune < _NEARLY_BROKE else 0)
    fold *= 1 - quits
    stays = 1 - quits - fold
    raises *= stays
    shove = raises * style.shove * (0.1 + 0.9 * worth)
    unusual = (raises - shove) * style.spread
    big = unusual * (0.5 + style.tell * (worth - 0.5))
    return quits, fold, stays - raises, unusual - big, raises - shove - unusual, big, shove


def mix(chances: dict[int, float]) -> Choice:
    """Return the choice that has these chances, and zero for every other action."""
    return tuple(chances.get(action, 0.0) for action in ACTIONS)


FOLDING = mix({FOLD: 1})
PASSING = mix({PASS: 1})
QUITTING = mix({QUIT: 1})


def blend(choice: Choice, other: Choice, share: float) -> Choice:
    """Return the choice that follows ``other`` at this share of decisions."""
    return tuple(own + share * (new - own) for own, new in zip(choice, other, strict=True))


def pick(choice: Choice, draw: float) -> int:
    """Return the action that a uniform ``draw`` selects."""
    for action, chance in enumerate(choice):
        draw -= chance
        if draw < 0:
            return action
    return PASS  # Rounding left the sum of the chances just below 1.


def move_for(action: int, style: Style, legal: LegalActions, pot: int, ante: int) -> str:
    """Return the action in the engine's notation, without the seat. An illegal raise becomes a
    pass.
    """
    if action == FOLD:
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
