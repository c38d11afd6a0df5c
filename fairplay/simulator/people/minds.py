"""This module holds what a lifelike player carries from table to table.

That is practice, the state of the present evening, and memories of rivals.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from math import inf
from random import Random

from fairplay.simulator.people.characters import Character
from fairplay.simulator.people.clock import HOUR, WEEK
from fairplay.simulator.people.styles import Style, draw_style

_EVENINGS_APART = 3 * HOUR  # A longer break between two tables starts a new evening.
_GRUDGE_HALF_LIFE = 3 * WEEK
_TABLES_TO_GET_DRUNK = 4
_MOST_LAPSE = 0.6  # Even a drunk and tired player ignores the cards no more often than this.
# Practice moves these fields of a style toward those of an expert.
_LEARNT = ("looseness", "aggression", "sharpness", "respect", "bluff", "lapse", "free_fold")
_EXPERT = draw_style(Random(0), 0, "expert")
_USUAL_RAISES = 0.22  # The share of all turns at which a typical player raises.
_USUAL_FOLDS = 0.5  # The share of bets that a typical player folds to.
# A player's opinion of a stranger starts from a prior that is worth this many turns of typical
# play.
_FIRST_IMPRESSION = 12
# The share of a rival's record that is remembered after each of the rival's turns.
_MEMORY_KEPT = 0.99


@dataclass(slots=True)
class RivalRecord:
    """What a player remembers of one rival's betting. It holds nothing about cards."""

    turns: float = 0.0
    raises: float = 0.0
    faced: float = 0.0
    folds: float = 0.0

    def note(self, move: str, *, facing_a_bet: bool) -> None:
        """Remember one of the rival's moves."""
        self.turns = _MEMORY_KEPT * self.turns + 1
        self.raises = _MEMORY_KEPT * self.raises + move.startswith("raise")
        if facing_a_bet:
            self.faced = _MEMORY_KEPT * self.faced + 1
            self.folds = _MEMORY_KEPT * self.folds + (move == "die")

    @property
    def wildness(self) -> float:
        """How often the rival raises, as a multiple of the usual rate."""
        return (self.raises / _USUAL_RAISES + _FIRST_IMPRESSION) / (self.turns + _FIRST_IMPRESSION)

    @property
    def meekness(self) -> float:
        """How far the rival's chance of folding to a bet is above the usual chance."""
        return (self.folds - _USUAL_FOLDS * self.faced) / (self.faced + _FIRST_IMPRESSION)


@dataclass(slots=True)
class Evening:
    """A run of tables with no long break, and the states that last through it."""

    drinking: bool = False
    lag: float = 0.0  # The chance of losing the connection, at each decision.
    experiment: Style | None = None
    tables: int = 0
    steam: float = 0.0  # How upset the evening's losses have made the player, from 0 to 1.
    away: bool = False


@dataclass(slots=True, eq=False)
class Mind:
    """The mind of one person, who may have several accounts. Rivals are known by account id."""

    character: Character
    # The time from which the person plays in a new style, and that style.
    makeover: tuple[float, Style] | None = None
    # For each rival that the person is fond of, the share of turns at which the person plays
    # gently.
    dear: dict[str, float] = field(default_factory=dict)
    reads: dict[str, RivalRecord] = field(default_factory=lambda: defaultdict(RivalRecord))
    foe: str | None = None
    grudge: float = 0.0  # The strength of the grudge against ``foe``, from 0 to 1.
    evening: Evening = field(default_factory=Evening)
    tables: int = 0
    last_sat: float = -inf

    @property
    def habits(self) -> list[str]:
        return (
            self.character.habits + ["changes"] * bool(self.makeover) + ["spares"] * bool(self.dear)
        )

    def sit_down(self, style: Style, time: float, rng: Random) -> Style:
        """Begin a table, and return the style in which the person will play it."""
        character = self.character
        if time - self.last_sat > _EVENINGS_APART:
            self.evening = Evening(
                drinking=rng.random() < character.drinks,
                lag=rng.uniform(0.01, 0.08) if rng.random() < character.lags else 0.0,
                experiment=draw_style(rng, 2) if rng.random() < character.experiments else None,
            )
        self.grudge *= 0.5 ** ((time - self.last_sat) / _GRUDGE_HALF_LIFE)
        self.last_sat = time
        self.tables += 1
        self.evening.tables += 1
        if self.makeover and time >= self.makeover[0]:
            style = self.makeover[1]
        elif character.learns:
            style = _practised(style, self.tables / (self.tables + character.learns))
        return self._style_tonight(self.evening.experiment or style)

    def _style_tonight(self, style: Style) -> Style:
        """Return the style as drink, tiredness and a bad connection change it."""
        evening = self.evening
        drunk = evening.drinking * min(1, evening.tables / _TABLES_TO_GET_DRUNK)
        lapse = style.lapse + 0.15 * drunk + self.character.tires * evening.tables
        return replace(
            style,
            looseness=style.looseness + 0.2 * drunk,
            aggression=style.aggression + 0.12 * drunk,
            sharpness=style.sharpness / (1 + drunk),
            size=style.size * (1 + drunk),
            lapse=min(_MOST_LAPSE, lapse),
            drop=style.drop + evening.lag,
        )


def _practised(style: Style, skill: float) -> Style:
    """Return the style moved toward an expert's. ``skill`` runs from 0 to 1."""
    learnt = {
        name: (1 - skill) * getattr(style, name) + skill * getattr(_EXPERT, name)
        for name in _LEARNT
    }
    return replace(style, **learnt)
