"""This module turns one table's rows from a site's database into an entry that can be parsed."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from fairplay.records.causes import TOO_LARGE, Fault
from fairplay.records.entries import Row, SeatRows
from fairplay.records.limits import MAX_RECORD_BYTES
from fairplay.records.oversize import cut_cell
from fairplay.records.sql.action_log import LogRows
from fairplay.records.sql.cells import cell_of, number_in, plain_cell_of
from fairplay.records.values import quoted

_NUMBER_COLUMNS = ("seat", "final_chips", "opening_bet")
# The most characters in one table's action log. A log may be larger than a JSON record, because
# every row may repeat the round's variant and opening bet.
_MAX_LOG_SIZE = 8 * MAX_RECORD_BYTES
# A table with this many move rows is over the size limit, whatever the rows hold.
MAX_MOVE_ROWS = MAX_RECORD_BYTES // 4
_LOG_TOO_LARGE = Fault("too_large", "the moves query gives over 8 MiB for one table")


def numbered_seats(columns: Sequence[str], seats: list[Sequence[Any]], last_row: int) -> list[Row]:
    """Return a table's seat rows in order of seat, with line numbers that end at ``last_row``."""
    ordered = sorted((_cells(columns, row) for row in seats), key=_seat_order)
    return [Row(line, cells) for line, cells in enumerate(ordered, last_row - len(ordered) + 1)]


def entries_of(
    rows: list[Row], moves: list[Sequence[Any]], move_columns: tuple[str, ...]
) -> Iterator[SeatRows]:
    """Yield the entry for a table. Rows without a table id become one entry each."""
    if "table_id" not in rows[0].cells:
        yield from (SeatRows([row]) for row in rows)
    elif not moves:
        yield SeatRows(_within_limit(rows))
    elif "event" in move_columns:
        yield _rule_book_table(rows, moves)
    else:
        yield _logged_table(rows, moves, move_columns)


def _cells(columns: Sequence[str], row: Sequence[Any]) -> dict[str, str]:
    return {
        name: cut_cell(cell)
        for name, value in zip(columns, row, strict=True)
        if (cell := (plain_cell_of if name in _NUMBER_COLUMNS else cell_of)(value))
    }


def _seat_order(cells: dict[str, str]) -> tuple[object, ...]:
    """Sort numbers before text, whatever the column's type and the database's collation are."""
    number = number_in(label := cells.get("seat", ""))
    return number is None, number or 0, label, cells.get("account", "")


def _within_limit(seats: list[Row], size: int = 0) -> list[Row]:
    """Return the rows up to the first that exceeds the record size limit, which gets a fault.

    ``size`` is the number of bytes that the table's moves already use.
    """
    rows: list[Row] = []
    for row in seats:
        size += sum(len(cell.encode(errors="replace")) + 1 for cell in row.cells.values())
        if size > MAX_RECORD_BYTES:
            return [*rows, row._replace(fault=TOO_LARGE)]
        rows.append(row)
    return rows


def _rule_book_table(seats: list[Row], moves: list[Sequence[Any]]) -> SeatRows:
    rounds = [
        [event if isinstance(event, str) else cell_of(event) for _, _, event in events]
        for _, events in groupby(moves, key=lambda move: move[0])
    ]
    # In a JSON record, each event would also take two quotation marks and a comma.
    rows = _within_limit(seats, sum(len(event) + 3 for events in rounds for event in events))
    if rows[-1].fault:
        return SeatRows(rows)
    for number, row in enumerate(rows):
        if row.cells.get("seat") != str(number):
            reason = f"seats must be numbered from 0 with no gap; expected seat {number}"
            rows[number] = row._replace(fault=Fault("seat_numbers", reason))
    return SeatRows(rows, rounds)


def _logged_table(
    seats: list[Row], moves: list[Sequence[Any]], columns: tuple[str, ...]
) -> SeatRows:
    rows = [*_with_label_faults(_within_limit(seats))]
    log, size = [], 0
    for move in moves:
        log.append(cells := tuple(map(plain_cell_of, move)))
        size += len(columns) + sum(map(len, cells))
        if size > _MAX_LOG_SIZE or len(log) == MAX_MOVE_ROWS:
            return SeatRows([rows[0]._replace(fault=_LOG_TOO_LARGE), *rows[1:]])
    return SeatRows(rows, log=LogRows(columns, log))


def _with_label_faults(rows: list[Row]) -> Iterator[Row]:
    """Yield the rows, with a fault on each whose seat label is missing or already taken."""
    taken = set()
    for row in rows:
        if (label := row.cells.get("seat")) is None:
            yield row._replace(
                fault=Fault("seat_numbers", "the seats query gives this row no seat")
            )
        elif label in taken:
            twice = f"the seats query gives seat {quoted(label)} twice"
            advice = "if players share a chair, use the account as seat"
            yield row._replace(fault=Fault("seat_numbers", f"{twice}; {advice}"))
        else:
            taken.add(label)
            yield row
