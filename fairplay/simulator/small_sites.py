"""Small sites on which one plain case, or one odd honest one, has much of the play."""

from collections.abc import Sequence

from fairplay.simulator.plan import Booster, SitePlan

_TABLES_PER_ACCOUNT = 10
_FEWEST_ACCOUNTS = 40
_ACCOUNTS_PER_CASE = 2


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
    """A plan with no other cheats, and ``others`` more tables of honest play.

    Each booster is its tables, and the share of turns at which its second account dies. Each
    sandbagger, and the couple, is a number of tables. ``makeovers`` counts players.

    >>> small_site(boosters=[(200, 0.9)], couple=2500).tables
    3300
    """
    cases = len(boosters) + len(sandbaggers) + bool(couple) + makeovers
    return SitePlan(
        seed=seed,
        tables=others + sum(tables for tables, _ in boosters) + sum(sandbaggers) + couple,
        accounts=max(_FEWEST_ACCOUNTS, others // _TABLES_PER_ACCOUNT) + _ACCOUNTS_PER_CASE * cases,
        cheats=0,
        lifelike=lifelike,
        boosters=tuple(Booster(*booster) for booster in boosters),
        sandbaggers=tuple(sandbaggers),
        couple=couple,
        makeovers=makeovers,
    )
