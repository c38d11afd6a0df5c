"""What a lifelike player has beyond a style. How common each habit is was guessed."""

from dataclasses import dataclass, fields
from random import Random
from typing import Literal, TypeAlias, TypeVar, get_args

from fairplay.simulator.people.showing import Showing

Surrender: TypeAlias = Literal["dies", "shoves", "quits"]
_Habit = TypeVar("_Habit")


@dataclass(frozen=True, slots=True)
class Character:
    """A person's habits. One that is zero or None is a habit that the person lacks."""

    locks: float = 0.0  # The lead that feels safe, over what dying to the end would cost.
    settles: bool = False  # Whether a lower place is worth locking in too.
    gives_up: Surrender | None = None
    gambles: int = 0  # In how many last rounds, when behind.
    watches: int = 0  # How many first rounds go to sizing up the table.
    wanders: float = 0.0  # Chance of leaving the keyboard, for each round.
    hurries: float = 0.0  # Chance of having to go, for each table.
    steams: float = 0.0  # How much looser and wilder a losing evening makes the player.
    drinks: float = 0.0  # Share of evenings.
    lags: float = 0.0  # Share of evenings with a bad connection.
    experiments: float = 0.0  # Share of evenings spent trying another style.
    tires: float = 0.0  # Lapses that each table of an evening adds.
    learns: float = 0.0  # The tables that take the player halfway to an expert.
    reads: float = 0.0  # How far a rival's record changes play against that rival.
    resents: float = 0.0  # Boldness against whoever last took a big pot. Below 0 it is fear.
    hunts: float = 0.0  # Boldness against the leader.
    bullies: float = 0.0  # Boldness against short stacks.
    streaks: float = 0.0  # Boldness after a round won, and caution after one lost.
    lucky_month: int = 0  # A hand that holds it feels better than it is.
    shows: Showing | None = None

    @property
    def habits(self) -> list[str]:
        return [field.name for field in fields(self) if getattr(self, field.name)]


def draw_character(rng: Random) -> Character:
    def some(share: float, habit: _Habit) -> _Habit | None:
        return habit if rng.random() < share else None

    def amount(share: float, least: float, most: float) -> float:
        return some(share, rng.uniform(least, most)) or 0.0

    locks = amount(0.35, 0.7, 2.5)
    return Character(
        locks=locks,
        settles=bool(locks) and rng.random() < 0.3,
        gives_up=some(0.3, rng.choices(get_args(Surrender), (5, 3, 2))[0]),
        gambles=some(0.4, rng.randint(1, 3)) or 0,
        watches=some(0.06, rng.randint(1, 2)) or 0,
        wanders=amount(0.3, 0.003, 0.03),
        hurries=amount(0.15, 0.02, 0.1),
        steams=amount(0.25, 0.1, 0.35),
        drinks=amount(0.2, 0.1, 0.5),
        lags=amount(0.2, 0.05, 0.3),
        experiments=amount(0.1, 0.1, 0.3),
        tires=amount(0.25, 0.003, 0.015),
        learns=amount(0.25, 20, 150),
        reads=amount(0.4, 0.4, 1.5),
        resents=amount(0.25, 0.12, 0.4) * rng.choice((1, 1, -1)),
        hunts=amount(0.12, 0.08, 0.25),
        bullies=amount(0.15, 0.1, 0.3),
        streaks=amount(0.2, 0.04, 0.15),
        lucky_month=some(0.1, rng.randint(1, 10)) or 0,
        shows=some(0.65, rng.choice(get_args(Showing))),
    )
