"""This module describes the site to simulate, and holds the preset plans."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import cycle, islice
from typing import Any, NamedTuple

from fairplay.core.errors import FairplayError
from fairplay.simulator.families import (
    CASH_FAMILIES,
    DEFAULT_FAMILIES,
    FAMILIES,
    MORE_UNSEEN_FAMILIES,
    TOWN_FAMILIES,
    UNSEEN_FAMILIES,
)
from seotda import Rules, Variant

_VARIANTS = ("three-card", "two-card", "three-card-pick")
_TABLES_PER_ACCOUNT = 12  # By default, a site has one account for this many tables.
_TABLES_PER_GROUP = 620  # By default, a site has one cheating group for this many tables.
_FEWEST_ACCOUNTS = 20
_MOST_ACCOUNTS = 2_000_000
_MOST_DAILY_TABLES_PER_ACCOUNT = 10
_MOST_DAYS = 3650
_MOST_WILDNESS = 4
# These fields of a plan grow in proportion to its tables.
_SHAPES = ("couple", "club", "ladder", "makeovers")
# A truth file leaves these fields out where they are empty.
_EXTRAS = ("think_times", "lifelike", "boosters", "sandbaggers", *_SHAPES)


class Booster(NamedTuple):
    """A player whose second account folds to the main account at a set number of tables."""

    tables: int
    fold_rate: float  # The share of turns at which the second account folds, with any cards.


@dataclass(frozen=True, slots=True)
class SitePlan:
    """The description of a simulated site. Equal plans give equal files.

    Making an impossible plan raises `FairplayError`.
    """

    seed: int = 0
    tables: int = 4000
    accounts: int | None = None  # None means a number in proportion to the tables.
    days: int = 90
    # The number of cheating groups and lone cheats. None means a number in proportion to the
    # tables. With 0, nobody has several accounts either.
    cheats: int | None = None
    families: tuple[str, ...] = tuple(DEFAULT_FAMILIES)  # The groups take these families in turn.
    stakes: tuple[Rules, ...] = (Rules(40, 1, 6), Rules(60, 1, 8), Rules(100, 2, 10))
    wildness: float = 1.0  # How far honest players stray from their types.
    results_only: bool = False
    variant: Variant | None = None  # None means the rule book, or three-card on a cash site.
    cash: bool = False
    think_times: bool = False  # Whether logged rounds say how long each move took.
    lifelike: bool = False  # Whether players have habits, moods and memories.
    boosters: tuple[Booster, ...] = ()  # These are in addition to ``cheats``.
    # For each sandbagger, the number of tables that it loses on purpose.
    sandbaggers: tuple[int, ...] = ()
    couple: int = 0  # The number of tables of a couple who play nobody else.
    club: int = 0  # The number of tables among a club's regulars.
    ladder: int = 0  # The number of tables among the strongest players.
    makeovers: int = 0  # The number of busy players who change their whole style midway.

    @property
    def is_logged(self) -> bool:
        """Whether the records hold logged rounds, and not the rule book's."""
        return self.cash or self.variant is not None

    @property
    def families_in_play(self) -> tuple[str, ...]:
        """The plan's families, without those that cannot play on this kind of site."""
        return tuple(name for name in self.families if not self.objection_to(name))

    def objection_to(self, family: str) -> FairplayError | None:
        """Return the error that says why the family cannot play on this site, or None if it can."""
        if self.cash and family not in CASH_FAMILIES:
            return no_gain_for_cash(family)
        if self.variant == "two-card" and family == "signal":
            return FairplayError("'signal' needs a shown card, which two-card does not have")
        if family == "timeout" and not self.is_logged:
            return FairplayError("'timeout' needs logged rounds; choose a variant, or a cash site")
        if family == "steady-bot" and not (self.is_logged and self.think_times):
            return FairplayError(
                "'steady-bot' needs think times; start from the preset 'schemes-logged'"
            )
        return None

    @property
    def account_count(self) -> int:
        if self.accounts is None:
            return max(2 * _FEWEST_ACCOUNTS, self.tables // _TABLES_PER_ACCOUNT)
        return self.accounts

    @property
    def group_count(self) -> int:
        return round(self.tables / _TABLES_PER_GROUP) if self.cheats is None else self.cheats

    def sizes_for(self, tables: int) -> dict[str, Any]:
        """Return the fields that give this site's proportions with another number of tables.

        >>> PRESETS["club"].sizes_for(2400)
        {'tables': 2400, 'accounts': 200, 'cheats': 10}
        """
        extras: dict[str, Any] = {
            name: size * tables // self.tables for name in _SHAPES if (size := getattr(self, name))
        }
        if self.sandbaggers:
            count = len(self.sandbaggers) * tables // self.tables
            extras["sandbaggers"] = tuple(islice(cycle(self.sandbaggers), count))
        return {
            **extras,
            "tables": tables,
            "accounts": max(_FEWEST_ACCOUNTS, self.account_count * tables // self.tables),
            "cheats": self.group_count * tables // self.tables,
        }

    def as_record(self) -> dict[str, Any]:
        """Return the plan as a truth file holds it, without the fields that do not apply."""
        fields = {
            name: value for name, value in asdict(self).items() if value or name not in _EXTRAS
        }
        if not self.is_logged:
            del fields["variant"], fields["cash"]
        return fields

    def __post_init__(self) -> None:
        if self.tables < 1:
            raise FairplayError(f"a site needs at least one table, not {self.tables}")
        _check_range("accounts", self.account_count, _FEWEST_ACCOUNTS, _MOST_ACCOUNTS)
        _check_range("days", self.days, 1, _MOST_DAYS)
        _check_range("wildness", self.wildness, 0, _MOST_WILDNESS)
        if self.group_count < 0:
            raise FairplayError(f"the number of cheating groups cannot be {self.cheats}")
        if self.tables > self.account_count * self.days * _MOST_DAILY_TABLES_PER_ACCOUNT:
            raise FairplayError(
                f"{self.account_count} accounts cannot play {self.tables} tables in "
                f"{self.days} days; ask for more accounts, more days or fewer tables"
            )
        for family in self.families:
            if family not in FAMILIES:
                raise FairplayError(
                    f"{family!r} is not a family; choose from {', '.join(FAMILIES)}"
                )
        if self.group_count and not self.families:
            raise FairplayError("cheating groups need at least one family")
        objections = [error for error in map(self.objection_to, self.families) if error]
        if self.group_count and len(objections) == len(self.families):
            raise objections[0]
        if self.variant not in (None, *_VARIANTS):
            raise FairplayError(
                f"{self.variant!r} is not a variant to simulate; choose from {', '.join(_VARIANTS)}"
            )
        if not self.stakes:
            raise FairplayError("a site needs at least one set of stakes")
        self._check_extras()

    def _check_extras(self) -> None:
        for name in _SHAPES:
            _check_range(name, getattr(self, name), 0, self.tables)
        for tables, fold_rate in self.boosters:
            _check_range("a booster's tables", tables, 1, self.tables)
            _check_range("a booster's share of turns", fold_rate, 0, 1)
        for tables in self.sandbaggers:
            _check_range("a sandbagger's tables", tables, 1, self.tables)


def no_gain_for_cash(family: str) -> FairplayError:
    """Return the error for a family that cheats for finishing places, which cash sites lack."""
    return FairplayError(
        f"{family!r} cheats for places, which a cash site does not have; "
        f"choose from {', '.join(CASH_FAMILIES)}"
    )


def _check_range(name: str, value: float, least: int, most: int) -> None:
    if not least <= value <= most:
        raise FairplayError(f"{name} must be from {least} to {most}, not {value}")


def _interleave_unseen() -> tuple[str, ...]:
    """Return each unseen family followed by two default ones, so that any site has both sorts."""
    known = iter(DEFAULT_FAMILIES)
    return tuple(name for new in UNSEEN_FAMILIES for name in (new, next(known), next(known)))


_WILD_STAKES = (Rules(20, 1, 5), Rules(1000, 25, 12), Rules(100_000, 500, 7), Rules(300, 10, 4))
_TWO_CARD_STAKES = (Rules(4000, 100, 8), Rules(30_000, 500, 10), Rules(50_000, 1000, 12))
_CASH_STAKES = (Rules(5000, 100, 10), Rules(30_000, 500, 12), Rules(100_000, 1000, 16))
_CLEAN_TOWN = SitePlan(
    tables=8000,
    accounts=700,
    cheats=0,
    lifelike=True,
    couple=2000,
    club=600,
    ladder=500,
    makeovers=4,
)
_SCHEMES = (
    *("dedicated", "pot-builder", "turn-ring", "chain", "size-signal", "careful-superuser"),
    *("greedy-superuser", "large-farm", "tireless-bot", "returner"),
)
_LOGGED_SCHEMES = SitePlan(tables=2500, accounts=220, cheats=10, think_times=True, lifelike=True)
PRESETS = {
    "demo": SitePlan(tables=4000, accounts=400, days=45, cheats=12),
    "club": SitePlan(tables=1200, accounts=100, cheats=5),
    "site": SitePlan(tables=37_000, accounts=3000, cheats=60),
    "wild": SitePlan(tables=37_000, accounts=3000, cheats=60, stakes=_WILD_STAKES, wildness=1.7),
    "clean": SitePlan(tables=37_000, accounts=3000, cheats=0),
    "unseen": SitePlan(tables=37_000, accounts=3000, cheats=60, families=_interleave_unseen()),
    "two-card": SitePlan(
        tables=6000, accounts=500, cheats=12, stakes=_TWO_CARD_STAKES, variant="two-card"
    ),
    "cash": SitePlan(tables=6000, accounts=500, cheats=12, stakes=_CASH_STAKES, cash=True),
    "town": replace(
        _CLEAN_TOWN,
        cheats=25,
        families=(*TOWN_FAMILIES, *DEFAULT_FAMILIES),
        sandbaggers=(15, 25, 40, 60),
    ),
    "town-clean": _CLEAN_TOWN,
    "town-club": SitePlan(tables=1600, accounts=60, cheats=0, lifelike=True, club=200, makeovers=1),
    "schemes": SitePlan(tables=4000, accounts=450, cheats=16, families=_SCHEMES, lifelike=True),
    "schemes-logged": replace(
        _LOGGED_SCHEMES,
        families=("timeout", "dedicated", "stack-dump", "steady-bot", "greedy-superuser"),
        stakes=_TWO_CARD_STAKES,
        variant="two-card",
    ),
    "schemes-cash": replace(
        _LOGGED_SCHEMES,
        families=("stack-dump", "chain", "pot-builder", "timeout", "careful-superuser"),
        stakes=_CASH_STAKES,
        cash=True,
    ),
    "unseen-2": SitePlan(
        tables=3500, accounts=300, cheats=18, families=tuple(MORE_UNSEEN_FAMILIES), lifelike=True
    ),
}


_SMALL_SITE_TABLES_PER_ACCOUNT = 10
_SMALL_SITE_FEWEST_ACCOUNTS = 40
_ACCOUNTS_PER_CASE = 2  # A small site has this many more accounts for each planted case.


def small_site(
    *,
    boosters: Sequence[tuple[int, float]] = (),
    sandbaggers: Sequence[int] = (),
    couple: int = 0,
    makeovers: int = 0,
    others: int = 600,
    lifelike: bool = True,
    seed: int = 0,
) -> SitePlan:
    """Return the plan of a small site where one cheat or unusual honest pair has much of the play.

    The site has no other cheats. ``others`` is the number of further tables, all of honest play.
    Each booster is given as its number of tables and the share of turns at which its second account
    folds. Each sandbagger, and the couple, is given as a number of tables. ``makeovers`` is the
    number of players who change their style midway.

    >>> small_site(boosters=[(200, 0.9)], couple=2500).tables
    3300
    """
    cases = len(boosters) + len(sandbaggers) + bool(couple) + makeovers
    honest_accounts = max(_SMALL_SITE_FEWEST_ACCOUNTS, others // _SMALL_SITE_TABLES_PER_ACCOUNT)
    return SitePlan(
        seed=seed,
        tables=others + sum(tables for tables, _ in boosters) + sum(sandbaggers) + couple,
        accounts=honest_accounts + _ACCOUNTS_PER_CASE * cases,
        cheats=0,
        lifelike=lifelike,
        boosters=tuple(Booster(*booster) for booster in boosters),
        sandbaggers=tuple(sandbaggers),
        couple=couple,
        makeovers=makeovers,
    )
