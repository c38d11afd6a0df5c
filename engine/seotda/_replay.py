"""Checking a whole table's events against the rules."""

from collections.abc import Iterable

from seotda._errors import IllegalMoveError, SeotdaError
from seotda._rules import Rules
from seotda._table import Table
from seotda._trace import Trace


def replay(
    seats: int, rules: Rules, rounds: Iterable[Iterable[str]], trace: Trace | None = None
) -> Table:
    """Play every round and return the finished table.

    Raises `SeotdaError` with the number of the first event that cannot be applied. Where an
    event or a round is missing, or a round is surplus, that is the next move number.
    """
    table = Table(seats, rules, trace)
    decisions, hands = (len(trace.decisions), len(trace.hands)) if trace else (0, 0)
    try:
        for events in rounds:
            table.start_round()
            table.play(events)
            if table.phase not in ("between", "over"):
                raise _cut_short(f"round {table.round}", table)
        if table.phase != "over":
            raise _cut_short("the record", table)
    except SeotdaError:
        if trace:
            del trace.decisions[decisions:], trace.hands[hands:]
        raise
    return table


def _cut_short(what: str, table: Table) -> IllegalMoveError:
    return IllegalMoveError(f"{what} ends too soon; expected {table.expected()}", table.move + 1)
