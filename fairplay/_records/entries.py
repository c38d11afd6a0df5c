"""Records as their source gave them. Readers cut these out cheaply; workers parse them."""

import json
import re
from datetime import tzinfo
from decimal import Decimal
from typing import Any, NamedTuple, TypeAlias

from fairplay._records.fields import (
    Ambiguous,
    Heading,
    Seating,
    quoted,
    read_heading,
    read_id,
    read_record,
)
from fairplay._records.record import InvalidRecordError, TableRecord

REQUIRED_COLUMNS = ("table_id", "ended_at", "account", "rank")
COLUMNS = (*REQUIRED_COLUMNS, "game", "started_at", "rated", "name", "ip", "device")
RULE_COLUMNS = ("chips", "ante", "rounds")

_UNDECODED = re.compile("[\ud800-\udfff]")
_NUMBER = re.compile(r"(\+?\d{1,30}(?:[.,]\d{0,30})?(?:[eE]\+?\d\d?)?)(?:st|nd|rd|th|위|등)?")
_THOUSANDS = re.compile(r"\d{1,3}[.,]000")  # 1.000 is one here, and a thousand elsewhere.
_TRUTH = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False),
}


def _json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        # Programs disagree on which of two values counts, so neither does.
        fields.update({key: Ambiguous() for key, value in pairs if fields[key] != value})
    return fields


_DECODER = json.JSONDecoder(object_pairs_hook=_json_object)


class JsonText(NamedTuple):
    """One JSON record. ``fault`` is what its reader already found wrong."""

    line: int
    text: str
    fault: str | None = None

    @property
    def size(self) -> int:
        return len(self.text)

    def parse(self, zone: tzinfo) -> TableRecord:
        """Raises `InvalidRecordError` if the record's shape is wrong."""
        if self.fault:
            raise InvalidRecordError(self.fault)
        if not self.text.isascii() and _UNDECODED.search(self.text):
            raise InvalidRecordError("the line is not UTF-8 text; save the file as UTF-8")
        try:
            fields = _DECODER.decode(self.text)
        except json.JSONDecodeError as error:
            what = error.msg.removesuffix(" at")
            raise InvalidRecordError(f"not valid JSON: {what} at column {error.colno}") from None
        except RecursionError:
            raise InvalidRecordError("the JSON is nested too deeply") from None
        except ValueError:
            raise InvalidRecordError("the JSON holds a number with too many digits") from None
        return read_record(fields, zone)


class Row(NamedTuple):
    """One seat's row: the cells that are not empty, by column."""

    line: int
    cells: dict[str, str]
    fault: str | None = None


class SeatRows(NamedTuple):
    """All the rows of one table, with its events if the source has them."""

    rows: list[Row]
    rounds: list[list[Any]] | None = None

    @property
    def line(self) -> int:
        return self.rows[0].line

    @property
    def size(self) -> int:
        return 100 * len(self.rows) + 12 * sum(map(len, self.rounds or ()))

    @property
    def text(self) -> str:
        seats = [row.cells for row in self.rows]
        return json.dumps({"rows": seats, "rounds": self.rounds}, ensure_ascii=False)

    def parse(self, zone: tzinfo) -> TableRecord:
        """Raises `InvalidRecordError` with the line of the first bad or inconsistent row."""
        seating = Seating(needs_ranks=self.rounds is None)
        line = self.line
        try:
            first = self._table_fields(self.rows[0], zone)
            for row in self.rows:
                line = row.line
                for name, value in self._table_fields(row, zone).items():
                    if value != first[name]:
                        raise InvalidRecordError(self._disagreement(name, row))
                seating.add({**row.cells, "rank": _number(row.cells.get("rank"))})
            line = self.line
            heading = Heading(*(first[name] for name in Heading._fields))
            return seating.record(heading, None if self.rounds is None else first, self.rounds)
        except InvalidRecordError as error:
            raise InvalidRecordError(error.reason, self._table_id(), line=line) from None

    def _table_fields(self, row: Row, zone: tzinfo) -> dict[str, Any]:
        if row.fault:
            raise InvalidRecordError(row.fault)
        for name, cell in row.cells.items():
            if not cell.isascii() and _UNDECODED.search(cell):
                raise InvalidRecordError(f"{name} is in an unknown encoding; save it as UTF-8")
        rated = row.cells.get("rated", "true")
        fields = read_heading({**row.cells, "rated": _TRUTH.get(rated.lower(), rated)}, zone)
        terms = () if self.rounds is None else RULE_COLUMNS
        return fields._asdict() | {term: _number(row.cells.get(term)) for term in terms}

    def _disagreement(self, name: str, row: Row) -> str:
        here, there = (quoted(each.cells.get(name, "")) for each in (row, self.rows[0]))
        return f"{name} is {here} here, but {there} in the table's first row"

    def _table_id(self) -> str | None:
        try:
            return read_id(self.rows[0].cells, "table_id")
        except InvalidRecordError:
            return None


Entry: TypeAlias = JsonText | SeatRows


def column_named(header: str, known: tuple[str, ...] = COLUMNS) -> str | None:
    """The known column that a header means, whatever its case and spacing.

    >>> column_named(" Table ID"), column_named("endedAt"), column_named("notes")
    ('table_id', 'ended_at', None)
    """
    letters = re.sub(r"[\W_]", "", header.casefold())
    return next((name for name in known if name.replace("_", "") == letters), None)


def _number(cell: str | None) -> int | str | None:
    """A whole number however it is written, or else the cell as it is."""
    match = _NUMBER.fullmatch(cell or "")
    if match is None or _THOUSANDS.fullmatch(match[1]):
        return cell
    number = Decimal(match[1].replace(",", "."))
    return int(number) if number == int(number) else cell
