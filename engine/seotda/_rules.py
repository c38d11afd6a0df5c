"""The terms that a table is played on."""

from dataclasses import dataclass

from seotda._errors import SeotdaError

MIN_SEATS, MAX_SEATS = 2, 6  # Under the rule book.
MAX_LOGGED_SEATS = 10  # Two cards each empty the deck.
_MAX_TERM = 10**9

# The seats in each bit mask of seats, in rising order.
SEATS_IN = [
    tuple(seat for seat in range(MAX_LOGGED_SEATS) if mask >> seat & 1)
    for mask in range(1 << MAX_LOGGED_SEATS)
]


@dataclass(frozen=True, slots=True)
class Rules:
    """Each seat's starting chips, the ante, and the most rounds that are played."""

    chips: int
    ante: int
    rounds: int

    def __post_init__(self) -> None:
        for name in self.__slots__:
            term = getattr(self, name)
            if type(term) is not int or not 1 <= term <= _MAX_TERM:
                raise SeotdaError(
                    f"rules.{name} must be a whole number from 1 to {_MAX_TERM}, not {term!r:.40}",
                    code="rules",
                )
