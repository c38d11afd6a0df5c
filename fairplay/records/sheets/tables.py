"""Results in a sheet, CSV or Excel: a row for each seat, or a row for each game."""

import marshal
import re
import sqlite3
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from datetime import datetime, time, timedelta
from itertools import groupby, islice
from operator import itemgetter

from fairplay.records.causes import TOO_LARGE, Fault
from fairplay.records.derived_ids import with_derived_ids
from fairplay.records.entries import Row, SeatRows
from fairplay.records.limits import MAX_RECORD_BYTES, MAX_SEATS
from fairplay.records.options import DecimalMark, ReadOptions
from fairplay.records.sheets.layout import RIVAL, Layout, SheetRow
from fairplay.records.sheets.results import ranked
from fairplay.records.sheets.spelling import Spelling
from fairplay.records.sheets.titles import plain_title
from fairplay.records.times import EXCEL_EPOCH, from_excel_serial
from fairplay.records.values import plain_cell, quoted

UNSAVED = "\0="  # Stands for a formula whose value the workbook does not hold.

_RULING = re.compile(r"[\s\-=_*+|:`─━—]*")
_CLOCK = re.compile(r"(?<![\d:])(?:[01]?\d|2[0-4])(?::\d\d| ?시(?!간)| ?[ap]\.?m)", re.IGNORECASE)
_TOTAL = re.compile(
    r"\s*(?:(?:grand )?totals?|sum|합 ?계|총 ?계|총합|소계):?(?:\s|$)", re.IGNORECASE
)
_ROUNDED = re.compile(r"\d[.,]\d+e\+\d\d|\de\+\d\d", re.IGNORECASE)
_NEVER_CALCULATED = "a formula with no saved value; open the workbook in Excel and save it"
_APART = "differ only in case or spacing, and are kept as two accounts"
_BY_TABLE = """SELECT min(line) OVER (PARTITION BY coalesce(table_key, line)) AS first, body
    FROM rows ORDER BY first, line"""
_BYES = ("bye", "(bye)", "부전승")
_SPACES = str.maketrans("\xa0\u2007\u202f", "   ", "\u200b\ufeff")
_PLAYERS = ("account", "alias", "winner", "result")


def read_sheet(
    rows: Iterable[SheetRow],
    layout: Layout,
    options: ReadOptions,
    usual_mark: DecimalMark | None,
    warn: Callable[[str], object],
    epoch: datetime = EXCEL_EPOCH,
) -> Iterator[SeatRows]:
    """Yield the tables in the rows below a header, once all of them have been read.

    A table's rows may lie anywhere, so they are gathered in a temporary database, which moves
    to disk as it grows and vanishes with the process.
    """
    titles = {"", *map(plain_title, layout.header.cells)}
    for _, title in options.columns:
        if plain_title(title) not in titles:
            warn(f"has no column {quoted(title)}, which --column names")
    spelling = Spelling()
    accounts: dict[str, str] = {}  # The first spelling of each.
    warnings: dict[str, int] = {}  # The first line of each.

    def spooled() -> Iterator[tuple[bytes | None, int, bytes]]:
        for row in rows:
            seats = [_checked(seat, layout) for seat in _seats_in(row, layout, options, epoch)]
            for seat in seats:
                spelling.hear(seat)
                own = plain_cell(seat.cells.get("account", ""))
                if own != (first := accounts.setdefault(" ".join(own.casefold().split()), own)):
                    warnings.setdefault(f"{quoted(first)} and {quoted(own)} {_APART}", row.line)
            if seats:
                key = None if layout.row_for_each_game else _table_key(seats[0], layout)
                yield (
                    key,
                    row.line,
                    marshal.dumps(
                        [(*seat[:2], seat.fault and tuple(seat.fault)) for seat in seats]
                    ),
                )

    def tables() -> Iterator[SeatRows]:
        for turn, (line, found) in enumerate(groupby(spool.execute(_BY_TABLE), itemgetter(0))):
            seats = _within_limits(found)
            played = [row for row in seats if row.cells.get("account", "").lower() not in _BYES]
            # Where accounts are ids, a player could choose that one to go unseen.
            if len(played) < len(seats) and not layout.has_ids:
                warnings.setdefault("byes are not rated", line)
                if len(seats := played) < 2:
                    continue
            if options.day and "ended_at" not in layout.table:
                # A derived id has the table's turn in it, and a given one has not.
                later = timedelta(microseconds=turn * ("table_id" in layout.table))
                for row in seats:
                    row.cells["ended_at"] = str(datetime.combine(options.day, time()) + later)
            yield SeatRows(ranked(seats, layout, mark, options.lowest_wins), date_order=order)

    with closing(sqlite3.connect("")) as spool:
        spool.execute("CREATE TABLE rows (table_key BLOB, line INTEGER, body BLOB)")
        spool.executemany("INSERT INTO rows VALUES (?, ?, ?)", spooled())
        order = options.date_order or spelling.date_order()
        mark = options.decimal or spelling.decimal_mark(usual_mark)
        if layout.counts_games:
            spelling.check_count(layout.header.cells[layout.table["number"]].strip())
        if len(layout.results) > 1:  # A conflict in the last row must find nothing stored.
            deque(tables(), maxlen=0)
        yield from tables() if "table_id" in layout.table else with_derived_ids(tables())
    for warning, line in warnings.items():
        warn(f"line {line}: {warning}")


def _checked(row: Row, layout: Layout) -> Row:
    line, cells, fault = row
    for key, cell in list(cells.items()):
        if cell == UNSAVED and not (key == "score" and "rank" in cells):
            fault = fault or Fault(
                "wrong_value", f"{key.rstrip(RIVAL)} must be a value, not {_NEVER_CALCULATED}"
            )
        elif key in ("account", "table_id") and _ROUNDED.fullmatch(cell):
            fault = fault or Fault(
                "wrong_value", f"{key} must be in full; a spreadsheet rounded it to {cell}"
            )
        elif key.startswith(f"account{RIVAL}") and cells.pop(key) != cells.get("account", cell):
            raise layout.conflict(line, "account", key, "accounts")
    return Row(line, cells, fault)


def _seats_in(row: SheetRow, layout: Layout, options: ReadOptions, epoch: datetime) -> list[Row]:
    line, cells, fault = row
    text = " ".join(cells)
    if not fault and (_RULING.fullmatch(text) or cells == layout.header.cells):
        return []

    def named(positions: dict[str, int]) -> dict[str, str]:
        found = ((name, cells[at]) for name, at in positions.items() if at < len(cells))
        spaced = ((k, c.translate(_SPACES) if k.startswith(_PLAYERS) else c) for k, c in found)
        return {name: kept for name, cell in spaced if (kept := cell.strip())}

    table = named(layout.table)
    for name in table.keys() & {"ended_at", "started_at"}:
        table[name] = from_excel_serial(table[name], epoch) or table[name]
    # A column called "time" may as well hold how long the game took.
    clock = table.pop("time", "") if table.get("time") != UNSAVED else ""
    if _CLOCK.search(clock) and "ended_at" in table and not _CLOCK.search(table["ended_at"]):
        table["ended_at"] += f" {clock}"
    if options.game and (table or options.day):
        table.setdefault("game", options.game)
    undated = "ended_at" in layout.table and not re.search("[0-9]", table.get("ended_at", ""))
    if undated and _TOTAL.match(text):
        return []
    seats = []
    for positions, place, _ in layout.seats:
        own = named(positions)
        if not layout.row_for_each_game or not _is_vacant(own):
            seats.append(table | own | ({"rank": str(place)} if place else {}))
    if fault or (seats and not seats[0]):
        # Keep all of a row that cannot be matched to the header, for whoever mends it.
        return [Row(line, (seats[0] if seats else table) | {"row": text}, fault)]
    return [Row(line, seat) for seat in seats]


def _is_vacant(seat: dict[str, str]) -> bool:
    """Where nobody sat, clubs leave the cells empty or put a dash, with perhaps a score of 0."""
    dashed = "account" in seat and seat.get("score") == "0"
    return bool(_RULING.fullmatch(seat["account"] if dashed else "".join(seat.values())))


def _table_key(row: Row, layout: Layout) -> bytes | None:
    names = ["table_id"] if "table_id" in layout.table else ["number", "game", "ended_at"]
    parts = [plain_cell(row.cells.get(name, "")) for name in names]
    return "\0".join(parts).encode(errors="surrogatepass") if parts[0] else None


def _within_limits(found: Iterable[tuple[int, bytes]]) -> list[Row]:
    rows = (
        Row(line, cells, fault and Fault(*fault))
        for _, body in found
        for line, cells, fault in marshal.loads(body)
    )
    kept: list[Row] = []
    size = 0
    for row in islice(rows, MAX_SEATS + 1):
        size += len(",".join(row.cells.values()).encode(errors="replace")) + 1
        if size > MAX_RECORD_BYTES:
            return [*kept, row._replace(fault=TOO_LARGE)]
        kept.append(row)
    return kept
