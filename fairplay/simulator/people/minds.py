"""What a lifelike player carries from table to table: practice, an evening, and memories."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from math import inf
from random import Random

from fairplay.simulator.people.characters import Character
from fairplay.simulator.people.clock import HOUR, WEEK
from fairplay.simulator.people.styles import Style, draw_style

_EVENINGS_APART = 3 * HOUR
_GRUDGE_HALF_LIFE = 3 * WEEK
_TABLES_TO_GET_DRUNK = 4
_MOST_LAPSE = 0.6
_LEARNT = ("looseness", "aggression", "sharpness", "respect", "bluff", "lapse", "free_die")
_EXPERT = draw_style(Random(0), 0, "expert")
_USUAL_RAISES, _USUAL_DEATHS = 0.22, 0.5  # Of all turns; of turns that face a bet.
_FIRST_IMPRESSION = 12  # Turns: a stranger is taken to have played so many as everyone does.
_MEMORY_KEPT = 0.99  # At each turn that the rival takes.


@dataclass(slots=True)
class Read:
    """One rival's betting, as remembered. It holds no card."""

    turns: float = 0.0
    raises: float = 0.0
    faced: float = 0.0
    deaths: float = 0.0

    def note(self, move: str, *, facing_a_bet: bool) -> None:
        self.turns = _MEMORY_KEPT * self.turns + 1
        self.raises = _MEMORY_KEPT * self.raises + move.startswith("raise")
        if facing_a_bet:
            self.faced = _MEMORY_KEPT * self.faced + 1
            self.deaths = _MEMORY_KEPT * self.deaths + (move == "die")

    @property
    def wildness(self) -> float:
        """How many times as often as usual the rival raises."""
        return (self.raises / _USUAL_RAISES + _FIRST_IMPRESSION) / (self.turns + _FIRST_IMPRESSION)

    @property
    def meekness(self) -> float:
        """By how much the rival's chance of dying to a bet is above the usual."""
        return (self.deaths - _USUAL_DEATHS * self.faced) / (self.faced + _FIRST_IMPRESSION)


@dataclass(slots=True)
class Evening:
    """Tables with no long break between them, and the states that last through them."""

    drinking: bool = False
    lag: float = 0.0  # Chance of losing the connection, for each decision.
    experiment: Style | None = None
    tables: int = 0
    steam: float = 0.0  # From 0 to 1.
    away: bool = False


@dataclass(slots=True, eq=False)
class Mind:
    """One person's, however many accounts they have. Rivals are known by account id."""

    character: Character
    makeover: tuple[float, Style] | None = None  # From when the person plays in a new style.
    dear: dict[str, float] = field(default_factory=dict)  # Share of raises that each is spared.
    reads: dict[str, Read] = field(default_factory=lambda: defaultdict(Read))
    foe: str | None = None
    grudge: float = 0.0  # From 0 to 1.
    evening: Evening = field(default_factory=Evening)
    tables: int = 0
    last_sat: float = -inf

    @property
    def habits(self) -> list[str]:
        return (
            self.character.habits + ["changes"] * bool(self.makeover) + ["spares"] * bool(self.dear)
        )

    def sit_down(self, style: Style, time: float, rng: Random) -> Style:
        """Begin a table, and give the style in which the person will play it."""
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
        return self._tonight(self.evening.experiment or style)

    def _tonight(self, style: Style) -> Style:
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
    learnt = {
        name: (1 - skill) * getattr(style, name) + skill * getattr(_EXPERT, name)
        for name in _LEARNT
    }
    return replace(style, **learnt)
