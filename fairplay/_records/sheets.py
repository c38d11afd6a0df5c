"""Results in a sheet, CSV or Excel: a row for each seat, or a row for each game."""

import marshal
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import groupby, islice

from fairplay._records.derived_ids import with_derived_ids
from fairplay._records.entries import Row, SeatRows
from fairplay._records.fields import MAX_ID_LENGTH
from fairplay._records.layout import Layout, SheetRow, unmatched_titles
from fairplay._records.limits import MAX_RECORD_BYTES, MAX_SEATS, TOO_LARGE
from fairplay._records.options import DecimalMark, ReadOptions
from fairplay._records.spelling import Spelling, read_score
from fairplay._records.times import from_excel_serial
from fairplay._records.titles import WINNER
from fairplay._records.values import normal_text, quoted

_RULING = re.compile(r"[\s\-=_*+|:`─━—]*")
_CLOCK = re.compile(r"(?<![\d:])(?:[01]?\d|2[0-4])(?::\d\d| ?시(?!간)| ?[ap]\.?m)", re.IGNORECASE)
_TOTAL = re.compile(
    r"\s*(?:(?:grand )?totals?|sum|합 ?계|총 ?계|총합|소계):?(?:\s|$)", re.IGNORECASE
)
_DRAWS = ("draw", "tie", "무", "무승부")


def read_sheet(
    rows: Iterable[SheetRow],
    layout: Layout,
    options: ReadOptions,
    usual_mark: DecimalMark | None,
    warn: Callable[[str], object],
) -> Iterator[SeatRows]:
    """Yield the tables in the rows below a header, once all of them have been read.

    A table's rows may lie anywhere, so they are gathered in a temporary database, which moves
    to disk as it grows and vanishes with the process.
    """
    for title in unmatched_titles(layout, options):
        warn(f"has no column {quoted(title)}, which --column names")
    spelling = Spelling(options, usual_mark)

    def spooled() -> Iterator[tuple[bytes | None, int, bytes]]:
        for row in rows:
            if seats := _seats_in(row, layout, options):
                for seat in seats:
                    spelling.hear(seat)
                key = None if layout.row_for_each_game else _table_key(seats[0], layout)
                yield key, row.line, marshal.dumps([tuple(seat) for seat in seats])

    with closing(sqlite3.connect("")) as spool:
        spool.execute("CREATE TABLE rows (table_key BLOB, line INTEGER, body BLOB)")
        spool.executemany("INSERT INTO rows VALUES (?, ?, ?)", spooled())
        order, mark = spelling.date_order(), spelling.decimal_mark()
        gathered = spool.execute(
            "SELECT min(line) OVER (PARTITION BY coalesce(table_key, line)) AS first, body"
            " FROM rows ORDER BY first, line"
        )
        tables = (
            SeatRows(_ranked(_within_limits(found), mark, options.lowest_wins), date_order=order)
            for _, found in groupby(gathered, key=lambda found: found[0])
        )
        yield from tables if "table_id" in layout.table else with_derived_ids(tables)


def _seats_in(row: SheetRow, layout: Layout, options: ReadOptions) -> list[Row]:
    line, cells, fault = row
    text = " ".join(cells)
    if not fault and (_RULING.fullmatch(text) or cells == layout.header.cells):
        return []

    def named(positions: dict[str, int]) -> dict[str, str]:
        return {
            name: cell
            for name, at in positions.items()
            if at < len(cells) and (cell := cells[at].strip())
        }

    table = _table_cells(named(layout.table), options)
    if _TOTAL.match(text) and not re.search("[0-9]", table.get("ended_at", "")):
        return []
    seats = []
    for positions, place in layout.seats:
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


def _table_cells(cells: dict[str, str], options: ReadOptions) -> dict[str, str]:
    for name in cells.keys() & {"ended_at", "started_at"}:
        cells[name] = from_excel_serial(cells[name]) or cells[name]
    time = cells.pop("time", "")
    # A column called "time" may as well hold how long the game took.
    if _CLOCK.search(time) and "ended_at" in cells and not _CLOCK.search(cells["ended_at"]):
        cells["ended_at"] += f" {time}"
    if options.game and cells:
        cells.setdefault("game", options.game)
    return cells


def _table_key(row: Row, layout: Layout) -> bytes | None:
    names = ["table_id"] if "table_id" in layout.table else ["number", "game", "ended_at"]
    parts = [normal_text(row.cells.get(name, "")[: 4 * MAX_ID_LENGTH]) for name in names]
    return "\0".join(parts).encode(errors="surrogatepass") if parts[0] else None


def _within_limits(found: Iterable[tuple[int, bytes]]) -> list[Row]:
    rows = (Row(*seat) for _, body in found for seat in marshal.loads(body))
    kept: list[Row] = []
    size = 0
    for row in islice(rows, MAX_SEATS + 1):
        size += len(",".join(row.cells.values()).encode(errors="replace")) + 1
        if size > MAX_RECORD_BYTES:
            return [*kept, row._replace(fault=TOO_LARGE)]
        kept.append(row)
    return kept


def _ranked(rows: list[Row], mark: DecimalMark | None, lowest_wins: bool) -> list[Row]:
    """Given ranks count. A table without any is ranked by its scores, or else by its winner."""
    if any("rank" in row.cells for row in rows):
        for row in rows:
            row.cells.pop("score", None)
        return rows
    if not any("score" in row.cells for row in rows):
        return _by_winner(rows) if WINNER in rows[0].cells else rows
    scores = [read_score(row.cells.get("score", ""), mark) for row in rows]
    order = sorted({score for score in scores if score is not None}, reverse=not lowest_wins)
    rank_of = {score: str(rank) for rank, score in enumerate(order, 1)}
    ranked = []
    for (line, cells, fault), score in zip(rows, scores, strict=True):
        if score is not None:
            # In one spelling, since a derived id depends on it.
            cells |= {"rank": rank_of[score], "score": f"{score.normalize() + 0:f}"}
        elif "score" in cells:
            fault = fault or f"a score must be a number, not {quoted(cells['score'])}"
        else:
            fault = fault or f"the score of {quoted(cells.get('account'))} is missing"
        ranked.append(Row(line, cells, fault))
    return ranked


def _by_winner(rows: list[Row]) -> list[Row]:
    def plain(row: Row, name: str) -> str:
        return normal_text(row.cells.get(name, "")[: 4 * MAX_ID_LENGTH])

    winner = plain(rows[0], WINNER)
    if winner.lower() not in _DRAWS and all(plain(row, "account") != winner for row in rows):
        return [rows[0]._replace(fault=f"the winner {quoted(winner)} did not play"), *rows[1:]]
    for row in rows:
        row.cells["rank"] = "1" if plain(row, "account") == winner else "2"
    return rows
