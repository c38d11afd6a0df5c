"""Records as their source gave them. Readers cut these out cheaply; workers parse them."""

import json
import re
from dataclasses import replace
from datetime import tzinfo
from itertools import accumulate
from typing import Any, NamedTuple, TypeAlias

from fairplay.records.causes import Fault
from fairplay.records.encodings import UNDECODED
from fairplay.records.fields import Ambiguous, Heading, Seating, read_heading, read_id, read_record
from fairplay.records.limits import MAX_NESTING
from fairplay.records.numbers import whole_number
from fairplay.records.options import AS_FOUND, DateOrder, ReadOptions
from fairplay.records.play_fields import RULE_TERMS
from fairplay.records.record import InvalidRecordError, TableRecord
from fairplay.records.sql.action_log import ROUND_TERMS, LogRows, read_log
from fairplay.records.values import normal_text, quoted

_UNKNOWN_ENCODING = "in an unknown encoding; save the file as UTF-8, or use --encoding"
_TOO_DEEP = f"the JSON is nested too deeply: over {MAX_NESTING} levels"
_ALL_BUT_BRACKETS = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[^"\[\]{}]+')
_FIRST_ID = re.compile(r'"table_id"\s*:\s*"?([^"\\,}\0\ud800-\udfff]{1,100})')
TRUTH = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "예", "네", "o"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "아니오", "아니요", "x"), False),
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
    fault: Fault | None = None
    options: ReadOptions = AS_FOUND

    @property
    def size(self) -> int:
        return len(self.text)

    @property
    def likely_id(self) -> str | None:
        """The table's id as it appears without parsing, which may be wrong."""
        match = _FIRST_ID.search(self.text)
        return match[1] if match else None

    def parse(self, zone: tzinfo) -> TableRecord:
        """Raises `InvalidRecordError` if the record's shape is wrong."""
        if self.fault:
            raise InvalidRecordError(*self.fault)
        if not self.text.isascii() and UNDECODED.search(self.text):
            raise InvalidRecordError("encoding", f"the line is {_UNKNOWN_ENCODING}")
        if _is_too_deep(self.text):
            raise InvalidRecordError("too_large", _TOO_DEEP)
        try:
            fields = _DECODER.decode(self.text)
        except json.JSONDecodeError as error:
            what = error.msg.removesuffix(" at")
            raise InvalidRecordError(
                "not_json", f"not valid JSON: {what} at column {error.colno}"
            ) from None
        except ValueError:
            raise InvalidRecordError(
                "too_large", "the JSON holds a number with too many digits"
            ) from None
        return read_record(fields, zone, self.options)


class Row(NamedTuple):
    """One seat's row: the cells that are not empty, by column."""

    line: int
    cells: dict[str, str]
    fault: Fault | None = None


class SeatRows(NamedTuple):
    """All the rows of one table, with its events if the source has them.

    Those are ``rounds`` under the rule book, and the rows of a ``log`` otherwise.
    """

    rows: list[Row]
    rounds: list[list[Any]] | None = None
    date_order: DateOrder | None = None
    derived_id: str | None = None
    log: LogRows | None = None

    @property
    def likely_id(self) -> str | None:
        return self._table_id() if self.rounds or self.log else None

    @property
    def line(self) -> int:
        return self.rows[0].line

    @property
    def size(self) -> int:
        cells = sum(len(cell) for row in self.rows for cell in row.cells.values())
        logged = 60 * len(self.log.rows) if self.log else 0
        return cells + logged + 12 * sum(map(len, self.rounds or ()))

    @property
    def text(self) -> str:
        seats = [row.cells for row in self.rows]
        moves = {"moves": self.log.cells()} if self.log else {"rounds": self.rounds}
        return json.dumps({"rows": seats, **moves}, ensure_ascii=False)

    def parse(self, zone: tzinfo) -> TableRecord:
        """Raises `InvalidRecordError` with the line of the first bad or inconsistent row."""
        seating = Seating(has_moves=self.rounds is not None or self.log is not None)
        line = self.line
        try:
            first = self._table_fields(self.rows[0], zone)
            for row in self.rows:
                line = row.line
                for name, value in self._table_fields(row, zone).items():
                    if value != first[name]:
                        raise InvalidRecordError("rows_disagree", self._disagreement(name, row))
                numbers = {key: whole_number(row.cells.get(key)) for key in ("rank", "final_chips")}
                seating.add({**row.cells, **numbers, "chips": None})  # That is the table's.
            line = self.line
            heading = Heading(*(first[name] for name in Heading._fields))
            if self.log:
                labels = [row.cells["seat"] for row in self.rows]
                rounds, move_rows = read_log(self.log, labels, self.rows[0].cells)
                record = seating.record(heading, None, rounds, first["cash"])
                return replace(record, move_rows=tuple(move_rows))
            rules = None if self.rounds is None else {term: first[term] for term in RULE_TERMS}
            return seating.record(heading, rules, self.rounds, _truth(self.rows[0], "cash") is True)
        except InvalidRecordError as error:
            raise InvalidRecordError(
                error.cause, error.reason, self._table_id(), line=line
            ) from None

    def _table_fields(self, row: Row, zone: tzinfo) -> dict[str, Any]:
        if row.fault:
            raise InvalidRecordError(*row.fault)
        for name, cell in row.cells.items():
            if not cell.isascii() and UNDECODED.search(cell):
                raise InvalidRecordError("encoding", f"{name} is {_UNKNOWN_ENCODING}")
        given = {"table_id": self.derived_id, **row.cells, "rated": _truth(row, "rated")}
        fields = read_heading(given, zone, self.date_order)._asdict()
        if self.log:
            fields["cash"] = _truth(row, "cash")
            return fields | {term: row.cells.get(term) for term in ROUND_TERMS}
        terms = () if self.rounds is None else RULE_TERMS
        return fields | {term: whole_number(row.cells.get(term)) for term in terms}

    def _disagreement(self, name: str, row: Row) -> str:
        here, there = (quoted(each.cells.get(name, "")) for each in (row, self.rows[0]))
        return f"{name} is {here} here, but {there} in the table's first row"

    def _table_id(self) -> str | None:
        try:
            return read_id(self.rows[0].cells, "table_id")
        except InvalidRecordError:
            return None


Entry: TypeAlias = JsonText | SeatRows


def _truth(row: Row, name: str) -> bool | str | None:
    """True or false however it is written, or else the cell as it is."""
    cell = row.cells.get(name)
    return cell and TRUTH.get(normal_text(cell[:20]).lower(), cell)


def _is_too_deep(text: str) -> bool:
    if text.count("[") + text.count("{") <= MAX_NESTING:
        return False
    steps = (1 if bracket in "[{" else -1 for bracket in _ALL_BUT_BRACKETS.sub("", text))
    return max(accumulate(steps), default=0) > MAX_NESTING
