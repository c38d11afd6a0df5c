"""This module lists the families of cheats. A family says who is in a group, and how it plays."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from fairplay.simulator.play import tactics, unseen
from fairplay.simulator.play.plots import Kind, Tactic
from fairplay.simulator.play.tactics import CARD_CODES, bet_large_when_good, bet_small_when_good

# A cast says how a group's accounts are related, and so how `recruiting` arranges their tables.
Cast: TypeAlias = Literal[
    "secondaries", "throwaways", "partners", "old friends", "strangers", "clients", "rota",
    "one device", "chain", "loner", "marathon bot", "steady bot", "returner",
]  # fmt: skip


@dataclass(frozen=True, slots=True)
class Family:
    """A type of cheating group. Each group draws its values from these ranges, and uses one
    tactic."""

    kind: Kind
    tactics: tuple[Tactic, ...]
    rate: tuple[float, float]  # The chance of following the tactic where it calls for a move.
    tables: tuple[int, int]  # A farm ignores this, because each throwaway plays its own few tables.
    accounts: tuple[int, int] = (2, 2)
    cast: Cast = "partners"
    one_way: float = 1.0  # The share of groups that have one beneficiary.
    careful: float = 0.0  # The share of owners who give each account its own address and devices.
    # A second account also plays honest public tables, with a lobby activity of up to this value.
    cover: float = 0.0
    # The share of tables without outsiders. None means all for boosting, and none for other kinds.
    closed: float | None = None


_THROWS = (tactics.throw, tactics.give_up)
DEFAULT_FAMILIES = {
    "blatant": Family(
        "boosting", _THROWS, (0.85, 0.99), (8, 30), (2, 4), "secondaries", careful=0.2
    ),
    "dump": Family("kingmaking", (tactics.dump,), (0.15, 0.8), (12, 45)),
    "subtle": Family(
        "boosting", (tactics.throw_carefully,), (0.25, 0.75), (10, 40), (2, 4), "secondaries",
        careful=0.65, cover=0.5,
    ),
    "soft": Family(
        "kingmaking", (tactics.play_softly, tactics.check_down), (0.7, 0.98), (25, 65), one_way=0
    ),
    "sharing": Family("kingmaking", (tactics.share_cards,), (0.6, 0.98), (18, 55), one_way=0),
    "farm": Family("boosting", _THROWS, (0.6, 0.98), (0, 0), (6, 14), "throwaways", careful=0.4),
    "squeeze": Family("kingmaking", (tactics.squeeze,), (0.15, 0.8), (12, 45), one_way=0),
    "quit": Family(
        "boosting", (tactics.forfeit,), (0.15, 0.8), (6, 25), (2, 4), "secondaries",
        careful=0.4, cover=0.15,
    ),
    "handover": Family("kingmaking", (tactics.hand_over,), (0.5, 0.98), (14, 45)),
    "ring": Family("kingmaking", (tactics.dump,), (0.25, 0.8), (25, 70), (3, 5), one_way=0.6),
    "episode": Family("kingmaking", (tactics.dump,), (0.6, 0.95), (10, 25), cast="old friends"),
    "trading": Family("boosting", _THROWS, (0.5, 0.95), (8, 30), one_way=0),
    "magpie": Family("kingmaking", (tactics.shill,), (0.15, 0.75), (15, 55)),
    "heron": Family("kingmaking", (tactics.attack_rival,), (0.25, 0.9), (15, 55)),
    "cuckoo": Family("kingmaking", (tactics.prop_up,), (0.25, 0.9), (15, 55), one_way=0),
}  # fmt: skip
UNSEEN_FAMILIES = {
    "avocet": Family("kingmaking", (unseen.avocet,), (0.5, 0.85), (20, 55), one_way=0),
    "dunlin": Family("kingmaking", (unseen.dunlin,), (0.18, 0.42), (10, 28)),
    "linnet": Family("kingmaking", (unseen.linnet,), (0.28, 0.58), (10, 28), one_way=0),
    "pipit": Family("boosting", (unseen.pipit,), (0.18, 0.42), (6, 18)),
    "siskin": Family("kingmaking", (unseen.siskin,), (0.28, 0.62), (12, 32), one_way=0),
    "wren": Family("kingmaking", (unseen.wren,), (0.42, 0.75), (13, 36)),
}
TOWN_FAMILIES = {
    "service": Family("boosting", _THROWS, (0.5, 0.95), (50, 110), (10, 18), "clients", one_way=0),
    "rota": Family(
        "kingmaking", (tactics.dump,), (0.4, 0.85), (50, 110), (5, 8), "rota", one_way=0
    ),
    "gifts": Family(
        "kingmaking", (tactics.give_at_the_end,), (0.8, 0.98), (30, 70), (7, 12), "strangers"
    ),
    "signal": Family(
        "kingmaking", tuple(code.respond for code in CARD_CODES), (0.75, 0.98), (25, 70), one_way=0
    ),
    "plain": Family(
        "boosting", (tactics.give_up,), (0.9, 1), (20, 200), cast="secondaries", careful=0.5
    ),
}  # fmt: skip
_HONESTLY = (tactics.play_honestly,)
SCHEME_FAMILIES = {
    "dedicated": Family(
        "boosting", (tactics.lose_to_main,), (0.75, 0.95), (8, 30), cast="one device", closed=0.2
    ),
    "stack-dump": Family("kingmaking", (tactics.dump_stack,), (0.9, 0.99), (10, 40), closed=0.7),
    "pot-builder": Family("kingmaking", (tactics.build_pot_and_fold,), (0.6, 0.95), (12, 45)),
    "timeout": Family(
        "boosting", (tactics.throw_by_timeout,), (0.8, 0.99), (10, 40), cast="secondaries",
        careful=0.6,
    ),
    "large-farm": Family(
        "boosting", _THROWS, (0.7, 0.98), (0, 0), (61, 90), "throwaways", careful=0.7
    ),
    "turn-ring": Family(
        "kingmaking", (tactics.dump,), (0.7, 0.95), (35, 60), (7, 10), "strangers", one_way=0
    ),
    "chain": Family("kingmaking", (tactics.dump,), (0.7, 0.95), (30, 60), (5, 8), "chain"),
    "size-signal": Family(
        "kingmaking", (bet_small_when_good, bet_large_when_good), (0.8, 0.98), (25, 70), one_way=0
    ),
    "greedy-superuser": Family(
        "superuser", (tactics.peek_greedily,), (0.9, 0.99), (40, 150), (1, 1), "loner"
    ),
    "careful-superuser": Family(
        "superuser", (tactics.peek_carefully,), (0.7, 0.99), (80, 150), (1, 1), "loner"
    ),
    "tireless-bot": Family("automation", _HONESTLY, (0, 0), (300, 340), (1, 1), "marathon bot"),
    "steady-bot": Family("automation", _HONESTLY, (0, 0), (30, 80), (1, 1), "steady bot"),
    "returner": Family("returned", _HONESTLY, (0, 0), (20, 50), cast="returner", one_way=0),
}  # fmt: skip
MORE_UNSEEN_FAMILIES = {
    "alder": Family("kingmaking", (unseen.alder,), (0.7, 0.95), (30, 70)),
    "birch": Family("kingmaking", (unseen.birch,), (0.7, 0.95), (30, 70), one_way=0),
    "elm": Family("kingmaking", (unseen.elm,), (0.7, 0.95), (25, 60)),
    "hazel": Family("kingmaking", (unseen.hazel,), (0.8, 0.98), (50, 90)),
    "rowan": Family("kingmaking", (unseen.rowan,), (0.7, 0.95), (25, 60)),
    "willow": Family("kingmaking", (unseen.willow,), (0.7, 0.95), (25, 60)),
}
FAMILIES = (
    DEFAULT_FAMILIES | UNSEEN_FAMILIES | TOWN_FAMILIES | SCHEME_FAMILIES | MORE_UNSEEN_FAMILIES
)

# These families cheat only for finishing places, which a cash site does not have. Some others
# change their tactics for cash, where no lead is ever enough and folding at once would pass only
# antes.
_FOR_PLACES = (
    *("quit", "handover", "trading", "heron", "cuckoo", "service", "gifts", "plain"),
    *("birch", "elm", "hazel"),
)
_CASH_TACTICS = {
    "blatant": (tactics.throw,),
    "farm": (tactics.throw,),
    "large-farm": (tactics.throw,),
    "subtle": (tactics.leak,),
}
CASH_FAMILIES = {
    name: replace(family, tactics=_CASH_TACTICS.get(name, family.tactics))
    for name, family in FAMILIES.items()
    if name not in _FOR_PLACES
}
