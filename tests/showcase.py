"""Tables that have, between them, everything that a viewer must show."""

from tests.support import Record, minute

ACCOUNTS = ("ann", "bo", "cy", "di", "ed", "flo", "gus", "hy", "ivy", "jo")


def logged_round(variant: str, stacks: list[int | None], events: str, **fields) -> Record:
    """The events are written with commas between them."""
    return {"variant": variant, "stacks": stacks, "events": _listed(events)} | fields


def table_of(table_id: str, seats: int, rounds: list, **fields) -> Record:
    seated = [{"account": account} for account in ACCOUNTS[:seats]]
    return {"table_id": table_id, "ended_at": minute(0), "seats": seated, "rounds": rounds} | fields


def _listed(events: str) -> list[str]:
    return [event.strip() for event in events.split(",")]


# Moves 1 to 26. Cy sits out, di dies and rejoins, and ed is not dealt the rematch.
_REMATCH = """
    0 ante 100, 1 ante 100, 3 ante 100, 4 ante 100,
    1 deal 1T 2Y, 0 deal 4T 9T, 3 deal 3T 7T, 4 deal 5Y 6Y,
    0 삥 100, 1 콜, 3 다이 @14.8, 4 하프 100, rematch, 3 rejoin 350,
    0 deal 2T 6T, 1 deal 8G 8Y, 3 deal 5T 10Y, 0 check, 1 하프 500, 3 timeout, 0 call,
    1 win 1950, rake 100, 0 pay 1 200, 3 pay 1 200, 4 quit
"""
# Moves 27 to 47. Ann's ttaengjabi beats bo's 9-ttaeng, and bo's bet is only partly called.
_PICK = """
    0 ante 100, 1 ante 100, 2 ante 100, 0 deal 3G 7Y, 1 deal 9Y 9T, 2 deal 2Y 5T,
    0 show 3G, 1 show 9T, 2 show 2Y, 0 check, 1 check, 2 die, 0 deal 6Y, 1 deal 1T,
    1 bet 3000, 0 올인 900, 0 pick 3G 7Y, 1 pick 9Y 9T, 0 win 2100, 1 win 2100, 2 quit
"""
# Moves 48 to 54, then 55 to 61.
_UNKNOWN = "0 ante 100, 1 ante 100, 0 deal ? ?, 1 deal 2T 6T, 1 bet 200, 0 die, 1 win 400"
_OTHER = """
    0 ante 100, 1 ante 100, 0 deal 1G 2T 7T 11G 5Y, 1 deal 3G 3T 4Y 9Y 10T,
    0 call 50, 1 call 50, 0 win 300
"""
# Moves 62 to 68: the worse hand is paid, and not in full. Moves 69 to 74 name no winner.
_UPSET = "0 ante 100, 1 ante 100, 0 deal 4T 9T, 1 deal 1T 2Y, 0 check, 1 check, 1 win 150"
_TIE = "0 ante 100, 1 ante 100, 0 deal 2T 5T, 1 deal 2Y 5Y, 0 check, 1 check"

CASH_ROOM = table_of(
    "room",
    5,
    [
        logged_round("two-card", [1900, 5000, None, 3000, 2000], _REMATCH),
        logged_round("three-card-pick", [1000, 6650, 4000, 0, None], _PICK),
        logged_round("two-card", [2100, 5650, None, None, None], _UNKNOWN),
        logged_round("other", [2000, 5750, None, None, None], _OTHER, opening_bet=50),
        logged_round("two-card", [9000, 5600, None, None, None], _UPSET),
        logged_round("two-card", [8900, 5650, None, None, None], _TIE),
    ],
    cash=True,
    rated=False,
)

_TEN_HANDS = "1G 2T, 3G 8G, 1T 4Y, 2Y 5Y, 3T 6Y, 4T 7Y, 5T 8Y, 6T 9Y, 7T 10Y, 9T 10T"
_TEN_SEATS = [
    *(f"{seat} ante 1000" for seat in range(10)),
    *(f"{seat} deal {cards}" for seat, cards in enumerate(_listed(_TEN_HANDS))),
    *("0 bet 5000", "1 call", *(f"{seat} die" for seat in range(2, 9)), "9 call", "1 win 25000"),
]
FULL_TABLE = table_of("ten", 10, [logged_round("two-card", [10**6] * 10, ",".join(_TEN_SEATS))])

# Under the rule book. Moves 1 to 20: ann and bo tie above cy, and di quits.
_RULED_TIE = """
    0 deal 1G 2Y, 1 deal 1T 2T, 2 deal 3T 5Y, 3 deal 6Y 7T, 0 show 1G, 1 show 1T, 2 show 3T,
    3 show 6Y, 0 raise 15, 1 call, 2 call, 3 quit, 0 deal 5T, 1 deal 6T, 2 deal 8Y,
    0 check, 1 call, 2 call, 0 deal 9Y 9T, 1 deal 3G 7Y
"""
# Moves 21 to 32: ann and cy are all in for less than bo bets, and ann's amhaengeosa wins.
_RULED_ALL_IN = """
    0 deal 4Y 7Y, 1 deal 1G 3G, 2 deal 2T 5T, 0 show 4Y, 1 show 1G, 2 show 2T,
    1 raise 52, 2 call, 0 call, 0 deal 6T, 1 deal 5Y, 2 deal 9T
"""
# Moves 33 to 38: cy is out of chips.
_RULED_FOLD = "0 deal 2Y 6T, 1 deal 9Y 9T, 0 show 2Y, 1 show 9T, 0 raise 5, 1 die"

RULED = table_of(
    "ruled",
    4,
    [_listed(events) for events in (_RULED_TIE, _RULED_ALL_IN, _RULED_FOLD)],
    rules={"chips": 20, "ante": 1, "rounds": 3},
)
