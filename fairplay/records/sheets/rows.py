"""This module turns one row of a sheet into the cells of each seat that the row describes."""

import re
from datetime import datetime
from typing import NamedTuple

from fairplay.records.causes import Fault
from fairplay.records.entries import Row
from fairplay.records.options import ReadOptions
from fairplay.records.oversize import PLAYER_FIELDS, cut_cell
from fairplay.records.sheets.layout import ALTERNATIVE, Layout, SheetRow
from fairplay.records.times import from_excel_serial

# The workbook reader puts this prefix before the text of an error cell, such as #N/A.
ERROR_PREFIX = "\0"
# The workbook reader gives this text for a formula that has no saved value.
UNSAVED = f"{ERROR_PREFIX}="

# An error cell becomes plain text when a workbook is saved as CSV.
_ERROR_TEXT = re.compile(r"#(?:N/A|NAME\?|(?:REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC)!)")
_RULING = re.compile(r"[\s\-=_*+|:`─━—]*")
_CLOCK = re.compile(r"(?<![\d:])(?:[01]?\d|2[0-4])(?::\d\d| ?시(?!간)| ?[ap]\.?m)", re.IGNORECASE)
_TOTAL = re.compile(
    r"\s*(?:(?:grand )?totals?|sum|합 ?계|총 ?계|총합|소계):?(?:\s|$)", re.IGNORECASE
)
_ROUNDED_ID = re.compile(r"\d[.,]\d+e\+\d\d|\de\+\d\d", re.IGNORECASE)
# In players' names, no-break spaces become spaces, and zero-width characters are removed.
_ODD_SPACES = str.maketrans("\xa0\u2007\u202f", "   ", "\u200b\ufeff")
_KEYS_WITH_PLAYERS = ("account", "alias", "partner", "winner", "result")


class ReadRow(NamedTuple):
    """The seats that one row of a sheet describes.

    ``unread`` holds the row's filled cells in the columns that are not read, by position.
    """

    seats: list[Row]
    unread: dict[int, str]


class UnusedClocks:
    """This class watches the rows whose "time" is not used, because their date has a time of day.

    Such a column usually holds durations. But if it varies and the dates' own time of day does not,
    a program has probably written plain dates as timestamps.
    """

    def __init__(self) -> None:
        self.first_line = 0
        self._first: tuple[str, str] | None = None
        self._own_clock_varies = self._unused_clock_varies = False

    def add(self, line: int, own_clock: str, unused_clock: str) -> None:
        if self._first is None:
            self.first_line, self._first = line, (own_clock, unused_clock)
        self._own_clock_varies |= own_clock != self._first[0]
        self._unused_clock_varies |= unused_clock != self._first[1]

    @property
    def may_order_the_games(self) -> bool:
        return self._unused_clock_varies and not self._own_clock_varies


class RowReader:
    """This class reads the rows below one header.

    A spreadsheet error such as #N/A in an optional column, such as "ip", is dropped.
    ``dropped_labels`` maps each such column to the first line where that happened.
    ``epoch`` is the day from which serial dates count, or None if the file has no such dates.
    """

    def __init__(self, layout: Layout, options: ReadOptions, epoch: datetime | None) -> None:
        self._layout = layout
        self._options = options
        self._epoch = epoch
        self._settled = layout.read_positions() | layout.ignored
        self.dropped_labels: dict[str, int] = {}
        self.unused_clocks = UnusedClocks()

    def read(self, row: SheetRow) -> ReadRow:
        """Return the row's seats. A separator line, a total or a repeated header has no seats."""
        line, fault, layout = row.line, row.fault, self._layout
        cells = list(map(cut_cell, row.cells))
        text = " ".join(cells)
        if not fault and (_RULING.fullmatch(text) or cells == layout.header.cells):
            return ReadRow([], {})
        table = self._table_cells(line, cells)
        is_undated = "ended_at" in layout.table and not re.search(
            "[0-9]", table.get("ended_at", "")
        )
        if is_undated and _TOTAL.match(text):
            return ReadRow([], {})
        seats = []
        for positions, place, label in layout.seats:
            own = _cells_at(positions, cells)
            if not layout.row_for_each_game or not _is_vacant(own):
                if place:
                    own["rank"] = str(place)
                elif label:
                    own["side"] = label
                seats.append(table | own)
        if fault or (seats and not seats[0]):
            # Quarantine keeps the whole text of a row that cannot be matched to the header.
            return ReadRow([Row(line, (seats[0] if seats else table) | {"row": text}, fault)], {})
        unread = {
            position: cell.translate(_ODD_SPACES).strip()
            for position, cell in enumerate(cells)
            if position not in self._settled and cell.strip() and cell[0] != ERROR_PREFIX
        }
        return ReadRow([self._checked(line, seat) for seat in seats], unread)

    def _table_cells(self, line: int, cells: list[str]) -> dict[str, str]:
        """Return the cells that all the seats of a row share."""
        table = _cells_at(self._layout.table, cells)
        if self._epoch:
            for name in table.keys() & {"ended_at", "started_at"}:
                table[name] = from_excel_serial(table[name], self._epoch) or table[name]
        # A column called "time" may instead hold the game's duration, which is not used.
        clock = table.get("time", "")
        if clock == UNSAVED or not clock.startswith(ERROR_PREFIX):
            table.pop("time", None)
        if _CLOCK.search(clock) and "ended_at" in table:
            if own := _CLOCK.search(table["ended_at"]):
                self.unused_clocks.add(line, table["ended_at"][own.start() :], clock)
            else:
                table["ended_at"] += f" {clock}"
        if parts := [cells[at].strip() for at in self._layout.split_by if at < len(cells)]:
            table["part"] = "/".join(parts)
        if self._options.game and (table or self._options.day):
            table.setdefault("game", self._options.game)
        return table

    def _checked(self, line: int, cells: dict[str, str]) -> Row:
        """Return a seat's row, with a fault if a spreadsheet has damaged one of its cells."""
        reasons = []
        for key, cell in list(cells.items()):
            name = key.rstrip(ALTERNATIVE)
            if self._is_error(key, cell):
                if key in PLAYER_FIELDS:
                    del cells[key]
                    self.dropped_labels.setdefault(key, line)
                elif cell != UNSAVED:
                    cells[key] = cell = cell.removeprefix(ERROR_PREFIX)
                    reasons.append(f"{name} must be a value, not the spreadsheet error {cell}")
                elif not (key == "score" and "rank" in cells):
                    reasons.append(
                        f"{name} must be a value, not a formula with no saved value;"
                        " open the workbook in Excel and save it"
                    )
            elif key in ("account", "table_id") and _ROUNDED_ID.fullmatch(cell):
                reasons.append(
                    f"{key} must be in full;"
                    f" a spreadsheet or a floating-point type rounded it to {cell}"
                )
            elif name == "account" != key and cells.pop(key) != cells.get("account", cell):
                raise self._layout.conflict(line, "account", key, "accounts")
        return Row(line, cells, Fault("wrong_value", reasons[0]) if reasons else None)

    def _is_error(self, key: str, cell: str) -> bool:
        if cell[0] == ERROR_PREFIX:
            return cell == UNSAVED or cell[1:2] == "#"
        # On a site, a player could choose an id such as "#N/A" in order to keep tables in
        # quarantine.
        may_be_chosen = key in PLAYER_FIELDS or (key == "account" and self._layout.has_account_ids)
        return cell[0] == "#" and not may_be_chosen and _ERROR_TEXT.fullmatch(cell) is not None


def _cells_at(positions: dict[str, int], cells: list[str]) -> dict[str, str]:
    """Return the filled cells at the given positions, by key."""
    found = {}
    for key, position in positions.items():
        cell = cells[position] if position < len(cells) else ""
        if not cell.isascii() and key.startswith(_KEYS_WITH_PLAYERS):
            cell = cell.translate(_ODD_SPACES)
        if cell := cell.strip():
            found[key] = cell
    return found


def _is_vacant(seat: dict[str, str]) -> bool:
    """Tell whether nobody sat here: the cells are empty or dashes, perhaps with a score of 0."""
    has_zero_score = "account" in seat and seat.get("score") == "0"
    return bool(_RULING.fullmatch(seat["account"] if has_zero_score else "".join(seat.values())))
