"""This module replays and checks all the events of a table."""

from collections.abc import Iterable

from seotda._errors import ErrorCode, IllegalMoveError, SeotdaError
from seotda._logged import LoggedTable
from seotda._logged_round import LoggedRound
from seotda._rules import Rules
from seotda._table import Table
from seotda._trace import Trace

# A round that stops where a deal is due has too few cards for the rule book.
_CODE_IF_CUT_SHORT: dict[str, ErrorCode] = {"deal": "card_count", "third": "card_count"}


def replay(
    seats: int, rules: Rules, rounds: Iterable[Iterable[str]], trace: Trace | None = None
) -> Table:
    """Play every round under the rule book, and return the finished table.

    Raises `SeotdaError` with the number of the first event that cannot be applied. If an event or a
    round is missing, or there is a round too many, the error has the next move number.
    """
    table, start = Table(seats, rules, trace), _trace_lengths(trace)
    try:
        for events in rounds:
            table.start_round()
            table.play(events)
            if table.phase not in ("between", "over"):
                code = _CODE_IF_CUT_SHORT.get(table.phase, "cut_short")
                raise _cut_short(code, f"round {table.round}", table)
        if table.phase != "over":
            raise _cut_short("round_count", "the record", table)
    except SeotdaError:
        _truncate_trace(trace, start)
        raise
    return table


def replay_logged(
    seats: int, rounds: Iterable[LoggedRound], trace: Trace | None = None
) -> LoggedTable:
    """Follow every round of a log, and return the finished table.

    Raises `SeotdaError` with the number of the first event that no house would allow.
    """
    table, start = LoggedTable(seats, trace), _trace_lengths(trace)
    try:
        for logged in rounds:
            table.start_round(logged)
            table.play(logged.events)
            table.end_round()
    except SeotdaError:
        _truncate_trace(trace, start)
        raise
    return table


def _trace_lengths(trace: Trace | None) -> tuple[int, int]:
    """Return the current lengths of the trace's two lists."""
    return (len(trace.decisions), len(trace.hands)) if trace else (0, 0)


def _truncate_trace(trace: Trace | None, end: tuple[int, int]) -> None:
    """Remove the rows that a failed replay added to the trace."""
    if trace:
        del trace.decisions[end[0] :], trace.hands[end[1] :]


def _cut_short(code: ErrorCode, what: str, table: Table) -> IllegalMoveError:
    return IllegalMoveError(
        f"{what} ends too soon; expected {table.expected()}", table.move + 1, code
    )
