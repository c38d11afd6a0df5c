"""This module reads a sheet's tables, whether it has a row for each seat or for each game.

The sheet is read in three passes over a temporary database. The first pass stores the rows and
learns the sheet's conventions. The second gathers and ranks each table, and checks the columns.
The third yields the tables, so nothing is yielded from a sheet that is refused.
"""

import pickle
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from datetime import datetime, time, timedelta
from itertools import groupby, islice
from operator import itemgetter
from shlex import quote

from fairplay.records.causes import TOO_LARGE
from fairplay.records.entries import Row, SeatRows
from fairplay.records.exclusions import Exclusion, exclusion_of
from fairplay.records.limits import MAX_RECORD_BYTES, MAX_SEATS
from fairplay.records.look_alikes import look_alike_key
from fairplay.records.options import DateOrder, DecimalMark, ReadOptions
from fairplay.records.record import SEOTDA, SourceError
from fairplay.records.sheets.conventions import SheetConventions
from fairplay.records.sheets.layout import Layout, SheetRow
from fairplay.records.sheets.ordering import TableOrder
from fairplay.records.sheets.results import ResultReader, whole_numbers
from fairplay.records.sheets.rows import RowReader
from fairplay.records.sheets.unread_columns import UnreadColumns
from fairplay.records.times import EXCEL_EPOCH
from fairplay.records.values import plain_cell, quoted

_ROWS_BY_TABLE = """SELECT min(line) OVER (PARTITION BY coalesce(table_key, line)) AS first, body
    FROM rows ORDER BY first, line"""
_BYE = re.compile(r"\(?bye\)?|부전승", re.IGNORECASE)
# A placeholder stands for a different person, or for nobody, each time that it appears.
_PLACEHOLDER = re.compile(
    r"[(\[<]?(?:(?:guest|visitor|게스트|손님) ?\d?"
    r"|(?:deleted|removed|unknown)(?: (?:user|player|account))?"
    r"|anonymous|tb[acd]|n/a|\?+|미정|익명|탈퇴(?:한)? ?(?:회원|사용자)?|알 ?수 ?없음)[)\]>]?",
    re.IGNORECASE,
)

# A seat's row, and the unread cells of the sheet's row that it came from.
_Seat = tuple[Row, dict[int, str]]


def read_sheet(
    rows: Iterable[SheetRow],
    layout: Layout,
    options: ReadOptions,
    usual_mark: DecimalMark | None,
    warn: Callable[[str], object],
    workbook_epoch: datetime | None = None,
    *,
    has_serial_dates: bool = True,
) -> Iterator[SeatRows]:
    """Yield the tables in the rows below a header, or raise `SourceError` before the first.

    ``workbook_epoch`` is the day from which a workbook counts its dates, and None for CSV.
    ``has_serial_dates`` says whether a number such as 46082 is a date, as it is in Excel.
    """
    for option, title in layout.absent_titles(options):
        warn(f"has no column {quoted(title)}, which {option} names")
    # An unnamed SQLite database moves to disk as it grows, and vanishes with the process.
    with closing(sqlite3.connect("")) as spool:
        sheet = _SheetReading(spool, layout, options)
        sheet.store_rows(rows, (workbook_epoch or EXCEL_EPOCH) if has_serial_dates else None)
        if workbook_epoch:
            sheet.check_converted_dates()
        order = sheet.gather_tables(usual_mark)
        yield from order.tables()
        for line, warning in order.warnings():
            sheet.warnings.setdefault(warning, line)
    for warning, line in sheet.warnings.items():
        warn(f"line {line}: {warning}")


class _SheetReading:
    """This class reads one sheet. ``warnings`` maps each warning to its first line."""

    def __init__(self, spool: sqlite3.Connection, layout: Layout, options: ReadOptions) -> None:
        self.warnings: dict[str, int] = {}
        self._spool = spool
        self._layout = layout
        self._options = options
        self._conventions = SheetConventions()
        self._accounts: dict[str, int] = {}  # Each account's first line.
        self._games: dict[str, int] = {}  # Each game's first line.

    def store_rows(self, rows: Iterable[SheetRow], epoch: datetime | None) -> None:
        reader = RowReader(self._layout, self._options, epoch)

        def keyed_rows() -> Iterator[tuple[bytes | None, int, bytes]]:
            for row in rows:
                seats, unread = reader.read(row)
                for seat in seats:
                    self._conventions.add(seat)
                    for account in [seat.cells.get("account", ""), *_partners_of(seat)]:
                        self._accounts.setdefault(plain_cell(account), row.line)
                if seats:
                    if not seats[0].fault:
                        self._games.setdefault(plain_cell(seats[0].cells.get("game", "")), row.line)
                    body = pickle.dumps(([tuple(seat) for seat in seats], unread))
                    yield self._table_key(seats[0]), row.line, body

        self._spool.execute("CREATE TABLE rows (table_key BLOB, line INTEGER, body BLOB)")
        self._spool.executemany("INSERT INTO rows VALUES (?, ?, ?)", keyed_rows())
        for name, line in reader.dropped_labels.items():
            self.warnings[f"a {name} is a spreadsheet error, and is counted as absent"] = line
        if reader.unused_clocks.may_order_the_games:
            title = self._layout.title(self._layout.table["time"])
            raise SourceError(
                f"line {reader.unused_clocks.first_line}: every date has the same time of day, so"
                f" the column {quoted(title)} may hold the real one; write the dates without a"
                f" time, or say that the column does not count, with --ignore {quote(title)}"
            )
        self._warn_of_look_alikes(self._accounts, "accounts")
        self._warn_of_look_alikes(self._games, "games")
        if "" in self._games and self._games.keys() - {"", SEOTDA}:
            warning = f"the game is empty, so it is rated as {SEOTDA!r}; --game names another"
            self.warnings[warning] = self._games[""]

    def check_converted_dates(self) -> None:
        """Refuse a workbook in which Excel may have swapped the day and month of some dates."""
        if not (swapped := self._conventions.swapped_date()):
            return
        line, date = swapped
        doubt = (
            f"some dates are text and others are date cells, such as {date},"
            " in which Excel may have swapped day and month"
        )
        if not self._options.date_order:
            raise SourceError(
                f"line {line}: {doubt}; retype the dates as 2026-03-01,"
                " or give --date-order for the text if the date cells are right"
            )
        self.warnings[doubt] = line

    def gather_tables(self, usual_mark: DecimalMark | None) -> TableOrder:
        """Rank every table, and raise `SourceError` if the sheet can be read in two ways."""
        layout, options = self._layout, self._options
        date_order = options.date_order or self._conventions.date_order()
        mark = options.decimal or self._conventions.decimal_mark(usual_mark)
        if layout.counts_games:
            self._conventions.check_counts_games(layout.title(layout.table["number"]))
        results = ResultReader(layout, mark, lowest_wins=options.lowest_wins)
        unread_columns = UnreadColumns(layout, options, self._accounts)
        order = TableOrder(self._spool, has_ids="table_id" in layout.table)
        by_table = groupby(self._spool.execute(_ROWS_BY_TABLE), itemgetter(0))
        for position, (_, stored) in enumerate(by_table):
            seats = _within_limits(body for _, body in stored)
            if not self._apply_exclusions(seats):
                continue
            rows = self._rank(seats, results, unread_columns)
            if rows:
                order.add(self._dated(rows, position, date_order))
        results.check_ranks_are_places()
        unread_columns.check()
        return order

    def _table_key(self, row: Row) -> bytes | None:
        """Return a key that the rows of one table share, or None if the row stands alone."""
        if self._layout.row_for_each_game:
            return None
        if "table_id" in self._layout.table:
            identity, context = ["table_id"], []
        else:
            identity, context = ["number", "group", "part"], ["game", "ended_at"]
        if not any(key in row.cells for key in identity):
            return None
        parts = (plain_cell(row.cells.get(key, "")) for key in identity + context)
        return "\0".join(parts).encode(errors="surrogatepass")

    def _warn_of_look_alikes(self, first_lines: dict[str, int], what: str) -> None:
        spellings: dict[str, str] = {}
        for name, line in first_lines.items():
            first = spellings.setdefault(look_alike_key(name), name)
            if name != first and not self._is_nobody(name):
                warning = (
                    f"{quoted(first)} and {quoted(name)} differ only in case, spacing or the order"
                    f" of partners, and are kept as two {what}"
                )
                self.warnings[warning] = line

    def _apply_exclusions(self, seats: list[_Seat]) -> bool:
        """Return whether to keep the table. An unplayed or forfeited table is not kept.

        If a cell says that the table is unrated, set ``rated`` to false in its rows.
        """
        layout, is_unrated = self._layout, False
        for row, unread in seats[:1] if layout.row_for_each_game else seats:
            cells = unread | {
                layout.table[key]: row.cells[key] for key in ("result",) if key in row.cells
            }
            for position in layout.marking:
                cells.setdefault(position, "")  # The option --unrated may name the empty cell.
            for position, cell in cells.items():
                title = layout.title(position)
                exclusion = exclusion_of(title, cell, self._options)
                if cell and position not in unread and cell in self._accounts:
                    continue  # The cell names a winner who is called, say, "Void".
                if exclusion in (Exclusion.UNPLAYED, Exclusion.FORFEITED):
                    marked = f"{quoted(_marker_text(cell))} under {quoted(title)}"
                    self.warnings.setdefault(f"games with {marked} are left out", row.line)
                    return False
                is_unrated |= exclusion is Exclusion.UNRATED
        if is_unrated:
            for row, _ in seats:
                row.cells["rated"] = "false"
        return True

    def _rank(
        self, seats: list[_Seat], results: ResultReader, unread_columns: UnreadColumns
    ) -> list[Row]:
        """Return the table's rows with their ranks, leaving out byes and placeholders such as
        "guest".

        Return an empty list if leaving them out leaves fewer than two players.
        """
        played = [seat for seat in seats if not self._is_nobody(seat[0].cells.get("account", ""))]
        if len(played) < len(seats):
            for row, _ in seats:
                self._warn_if_nobody(row.cells.get("account", ""), row.line)
            if len(played) < 2:
                return []
            # A guest may be the winner, so the guest's result is used if the sheet gives it.
            if any(row.fault for row in results.ranked([row for row, _ in seats])):
                seats = played
        rows = [row for row, _ in seats]
        results.check(rows)
        ranked = results.ranked(rows)
        if not any(row.fault for row in rows):
            is_ranked = not any(row.fault for row in ranked)
            ranks = (
                whole_numbers([row.cells.get("rank", "") for row in ranked]) if is_ranked else None
            )
            unread_columns.add(
                rows, [unread for _, unread in seats], ranks, results.source_key(rows)
            )
        return [
            row
            for row in self._with_partners(ranked)
            if not self._is_nobody(row.cells.get("account", ""))
        ]

    def _with_partners(self, rows: list[Row]) -> Iterator[Row]:
        """Yield the rows, each followed by a seat with the same result for each of its partners."""
        accounts = {row.cells.get("account") for row in rows}
        for row in rows:
            yield row
            for partner in _partners_of(row):
                # With a row for each seat, the partner may have a row of its own.
                if self._layout.row_for_each_game or partner not in accounts:
                    self._warn_if_nobody(partner, row.line)
                    shared = {
                        k: v
                        for k, v in row.cells.items()
                        if k not in ("name", "ip", "device", "identity")
                    }
                    yield row._replace(cells=shared | {"account": partner})

    def _is_nobody(self, account: str) -> bool:
        # On a site, a player could choose an id such as "guest" in order to avoid the detectors.
        if self._layout.has_account_ids:
            return False
        return bool(_BYE.fullmatch(account) or _PLACEHOLDER.fullmatch(plain_cell(account)))

    def _warn_if_nobody(self, account: str, line: int) -> None:
        if self._is_nobody(account):
            placeholder = f"{quoted(account)} is a placeholder and no player, so it is not rated"
            self.warnings.setdefault(
                "byes are not rated" if _BYE.fullmatch(account) else placeholder, line
            )

    def _dated(self, rows: list[Row], position: int, date_order: DateOrder | None) -> SeatRows:
        """Return the table, with the date of the option --date if the sheet has no dates."""
        table, day = self._layout.table, self._options.day
        if day and "ended_at" not in table:
            # A derived id or a numbering keeps the order. Otherwise the time must keep it.
            needs_delay = "table_id" in table and not table.keys() & {"order", "number"}
            delay = timedelta(microseconds=position if needs_delay else 0)
            for row in rows:
                row.cells["ended_at"] = str(datetime.combine(day, time()) + delay)
        return SeatRows(rows, date_order=date_order)


def _partners_of(row: Row) -> list[str]:
    partners = (cell for key, cell in row.cells.items() if key.startswith("partner"))
    return [partner for partner in partners if partner.strip("-—")]


def _marker_text(cell: str) -> str:
    """Return a cell such as "3-3 ABD" without its score, so that equal markers give one warning."""
    return cell.lstrip("0123456789-:() ") or cell


def _within_limits(bodies: Iterable[bytes]) -> list[_Seat]:
    """Return a table's seats. Reading stops at the first seat that exceeds a limit."""
    seats = ((Row(*seat), unread) for rows, unread in map(pickle.loads, bodies) for seat in rows)
    kept: list[_Seat] = []
    size = 0
    for row, unread in islice(seats, MAX_SEATS + 1):
        size += len(",".join(row.cells.values()).encode(errors="replace")) + 1
        if size > MAX_RECORD_BYTES:
            return [*kept, (row._replace(fault=TOO_LARGE), {})]
        kept.append((row, unread))
    return kept
