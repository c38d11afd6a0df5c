"""Results as CSV: a row for each seat, under a header that may have a title above it."""

import csv
import json
import re
import sqlite3
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby

from fairplay._records.entries import REQUIRED_COLUMNS, Row, SeatRows, column_named
from fairplay._records.fields import MAX_ID_LENGTH, normal_text
from fairplay._records.record import MAX_RECORD_BYTES, TOO_LARGE, SourceError
from fairplay._records.text import KoreanVote, Line

_DELIMITERS = ",;\t|"
_MAX_COLUMNS = 2000
_NEEDS = f"results need a row for each seat, with the columns {', '.join(REQUIRED_COLUMNS)}"

csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))


@dataclass(frozen=True, slots=True)
class Header:
    """``columns`` has the known name of each of ``titles``, or None."""

    line: int
    delimiter: str
    titles: list[str]
    columns: list[str | None]

    @property
    def missing(self) -> list[str]:
        return [name for name in REQUIRED_COLUMNS if name not in self.columns]

    def refusal(self) -> SourceError | None:
        """Why no results can be read under this header."""
        for name in filter(None, self.columns):
            if self.columns.count(name) > 1:
                return SourceError(f"line {self.line}: the column {name} appears twice")
        if not self.missing:
            return None
        vote, titles = KoreanVote(), " ".join(self.titles)[:1000]
        vote.hear(titles)
        titles = normal_text(vote.decode(titles))
        if re.search(r"([^\W\d_]{2,20})[ _]?1\b.*\b\1[ _]?2\b", titles):
            return SourceError(f"this looks like a sheet with a row for each game; {_NEEDS}")
        if len(self.missing) < len(REQUIRED_COLUMNS):
            return SourceError(f"line {self.line}: no column {', '.join(self.missing)}; {_NEEDS}")
        if len(self.titles) > 2 and re.search("[가-힣]", titles):
            return SourceError(f"column names in Korean are not understood; {_NEEDS}")
        return SourceError(f"no known format: not JSON records, and no CSV header; {_NEEDS}")


def find_header(lines: Sequence[Line]) -> Header | None:
    """The row that is most like a header: it has the most required columns, then most cells."""
    candidates = (
        Header(number, delimiter, titles, [column_named(title) for title in titles[:_MAX_COLUMNS]])
        for delimiter in _DELIMITERS
        for number, titles, _ in _split_rows(iter(lines), delimiter)
        if any(map(str.strip, titles))
    )
    best = None
    for header in candidates:
        if not header.missing:
            return header
        if best is None or _likeness(header) > _likeness(best):
            best = header
    return best


def read_results(lines: Iterable[Line], header: Header) -> Iterator[SeatRows]:
    """Yield tables in the order of their first rows, once the whole file has been read.

    A table's rows may lie anywhere, so they are gathered in a temporary database, which moves
    to disk as it grows and vanishes with the process.
    """
    vote = KoreanVote()
    rows = _read_rows((line for line in lines if line.number >= header.line), header, vote)
    with closing(sqlite3.connect("")) as spool:
        spool.execute("CREATE TABLE rows (table_key BLOB, line INTEGER, body TEXT)")
        spool.executemany(
            "INSERT INTO rows VALUES (?, ?, ?)",
            ((_table_key(row), row.line, json.dumps(row)) for row in rows),
        )
        gathered = spool.execute(
            "SELECT min(line) OVER (PARTITION BY coalesce(table_key, line)) AS first, body"
            " FROM rows ORDER BY first, line"
        )
        for _, bodies in groupby(gathered, key=lambda found: found[0]):
            yield _table_of((Row(*json.loads(body)) for _, body in bodies), vote)


def _likeness(header: Header) -> tuple[int, int]:
    return -len(header.missing), len(header.titles)


def _split_loosely(text: str, delimiter: str) -> list[str]:
    return next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])


def _table_key(row: Row) -> bytes | None:
    table_id = normal_text(row.cells.get("table_id", "").strip()[: 4 * MAX_ID_LENGTH])
    return table_id.encode(errors="surrogatepass") or None


def _table_of(rows: Iterable[Row], vote: KoreanVote) -> SeatRows:
    kept, size = [], 0
    for line, raw, fault in rows:
        cells = {name: text for name, cell in raw.items() if (text := vote.decode(cell).strip())}
        size += sum(len(cell.encode(errors="replace")) + 1 for cell in cells.values())
        kept.append(Row(line, cells, TOO_LARGE if size > MAX_RECORD_BYTES else fault))
        if size > MAX_RECORD_BYTES:
            break
    return SeatRows(kept)


def _read_rows(lines: Iterator[Line], header: Header, vote: KoreanVote) -> Iterator[Row]:
    known = [(position, name) for position, name in enumerate(header.columns) if name]
    width = len(header.titles)
    for line, cells, fault in _split_rows(lines, header.delimiter):
        text = " ".join(cells)
        if (not text.strip() and not fault) or cells == header.titles:
            continue
        vote.hear(text)
        if not fault and "".join(cells[width:]).strip():
            fault = f"the row has more cells than the header; quote a {header.delimiter!r} in text"
        named = {name: cells[at] for at, name in known if at < len(cells) and cells[at]}
        # Keep all of a row that cannot be matched to the header, for whoever mends it.
        unmatched = fault or not named
        yield Row(line, {**named, "row": text} if unmatched else named, fault)


def _split_rows(
    lines: Iterator[Line], delimiter: str
) -> Iterator[tuple[int, list[str], str | None]]:
    """Split lines into cells. A quote that is never closed costs one row, not all that follow."""
    again: deque[Line] = deque()
    taken: list[Line] = []

    def row_lines() -> Iterator[str]:
        size = 0
        while not taken[-1].too_long and size <= MAX_RECORD_BYTES:
            size += len(taken[-1].text) + 1
            yield taken[-1].text + "\n"
            following = again.popleft() if again else next(lines, None)
            if following is None:
                return
            taken.append(following)

    while line := again.popleft() if again else next(lines, None):
        if line.too_long:
            yield line.number, _split_loosely(line.text, delimiter), TOO_LARGE
        elif '"' not in line.text:
            yield line.number, line.text.split(delimiter), None
        else:
            taken[:] = [line]
            reader = csv.reader(
                row_lines(), delimiter=delimiter, skipinitialspace=True, strict=True
            )
            try:
                yield line.number, next(reader), None
            except csv.Error:
                again.extendleft(reversed(taken[1:]))
                unclosed = line.text.count('"') % 2 or len(taken) > 1
                fault = "a quote in the row is never closed" if unclosed else None
                yield line.number, _split_loosely(line.text, delimiter), fault
