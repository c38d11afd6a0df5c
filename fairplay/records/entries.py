"""This module defines entries. An entry is one table's record in raw form, not yet parsed.

A reader only splits its source into entries, which is cheap. Worker processes then parse them.
"""

import json
import re
from dataclasses import replace
from datetime import timedelta, tzinfo
from itertools import accumulate
from typing import Any, NamedTuple, TypeAlias

from fairplay.records.causes import Fault
from fairplay.records.encodings import UNDECODED
from fairplay.records.fields import Ambiguous, Heading, Seating, read_heading, read_id, read_record
from fairplay.records.limits import MAX_NESTING
from fairplay.records.numbers import whole_number
from fairplay.records.options import AS_FOUND, DateOrder, ReadOptions
from fairplay.records.oversize import PLAYER_FIELDS, shorten_json
from fairplay.records.record import InvalidRecordError, TableRecord
from fairplay.records.schema import RULE_TERMS
from fairplay.records.sql.action_log import ROUND_TERMS, LogRows, read_log
from fairplay.records.values import TRUTH, normal_text, quoted

_UNKNOWN_ENCODING = "in an unknown encoding; save the file as UTF-8, or use --encoding"
_TOO_DEEP = f"the JSON is nested too deeply: over {MAX_NESTING} levels"
_ALL_BUT_BRACKETS = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[^"\[\]{}]+')
_FIRST_ID = re.compile(r'"table_id"\s*:\s*"?([^"\\,}\0\ud800-\udfff]{1,100})')


def _json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        # Programs disagree on which of two values counts, so neither is used.
        fields.update({key: Ambiguous() for key, value in pairs if fields[key] != value})
    return fields


# The decoder is not strict, so that a control character in a nickname spoils no record.
_DECODER = json.JSONDecoder(object_pairs_hook=_json_object, strict=False)


class JsonText(NamedTuple):
    """The text of one JSON record. ``fault`` is set if its reader has already refused it."""

    line: int
    text: str
    fault: Fault | None = None
    options: ReadOptions = AS_FOUND

    @property
    def size(self) -> int:
        return len(self.text)

    @property
    def likely_id(self) -> str | None:
        """Return the table's id from a quick text search. The result may be wrong."""
        match = _FIRST_ID.search(self.text)
        return match[1] if match else None

    def parse(self, zone: tzinfo) -> TableRecord:
        """Return the record, or raise `InvalidRecordError` if its shape is wrong."""
        if self.fault:
            raise InvalidRecordError(*self.fault)
        try:
            return read_record(_decode_json(self.text), zone, self.options)
        except InvalidRecordError as error:
            # Undecodable bytes are harmless in a name, but may well be the cause of another fault.
            if not self.text.isascii() and UNDECODED.search(self.text):
                reason = f"the line is {_UNKNOWN_ENCODING}"
                raise InvalidRecordError("encoding", reason, error.table_id) from None
            raise


def _decode_json(text: str) -> object:
    """Decode a record. If it exceeds a limit, try again without a player's oversize fields."""
    try:
        return _decode_within_limits(text)
    except InvalidRecordError as error:
        if error.cause != "too_large":
            raise
        return _decode_within_limits(shorten_json(text))


def _decode_within_limits(text: str) -> object:
    if _is_too_deep(text):
        raise InvalidRecordError("too_large", _TOO_DEEP)
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        reason = f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
        raise InvalidRecordError("not_json", reason) from None
    except ValueError:
        reason = "the JSON holds a number with too many digits"
        raise InvalidRecordError("too_large", reason) from None


class Row(NamedTuple):
    """The row of one seat. ``cells`` holds its filled cells, by column."""

    line: int
    cells: dict[str, str]
    fault: Fault | None = None


class SeatRows(NamedTuple):
    """All the rows of one table, with its events if the source has them.

    The events are in ``rounds`` under the rule book, and in ``log`` for logged rounds. ``delay``
    is added to the table's end, in microseconds, to keep the order of a sheet's games.
    """

    rows: list[Row]
    rounds: list[list[Any]] | None = None
    date_order: DateOrder | None = None
    derived_id: str | None = None
    log: LogRows | None = None
    delay: int = 0

    @property
    def likely_id(self) -> str | None:
        return self._table_id() if self.rounds or self.log else None

    @property
    def line(self) -> int:
        return self.rows[0].line

    @property
    def size(self) -> int:
        """Estimate the number of characters in the entry."""
        cells = sum(len(cell) for row in self.rows for cell in row.cells.values())
        logged = 60 * len(self.log.rows) if self.log else 0
        return cells + logged + 12 * sum(map(len, self.rounds or ()))

    @property
    def text(self) -> str:
        seats = [row.cells for row in self.rows]
        moves = {"moves": self.log.cells()} if self.log else {"rounds": self.rounds}
        return json.dumps({"rows": seats, **moves}, ensure_ascii=False)

    def parse(self, zone: tzinfo) -> TableRecord:
        """Return the record, or raise `InvalidRecordError` with the line of its first bad row."""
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
                # The column `chips` belongs to the table's rules, and not to the seat.
                seating.add({**row.cells, **numbers, "chips": None})
            line = self.line
            heading = Heading(*(first[name] for name in Heading._fields))
            if self.delay:
                ended_at = heading.ended_at + timedelta(microseconds=self.delay)
                heading = heading._replace(ended_at=ended_at)
            if self.log:
                labels = [row.cells["seat"] for row in self.rows]
                rounds, move_rows = read_log(self.log, labels, self.rows[0].cells)
                record = seating.record(heading, None, rounds, first["cash"])
                return replace(record, move_rows=tuple(move_rows))
            rules = None if self.rounds is None else {term: first[term] for term in RULE_TERMS}
            return seating.record(heading, rules, self.rounds, first["cash"])
        except InvalidRecordError as error:
            raise InvalidRecordError(
                error.cause, error.reason, self._table_id(), line=line
            ) from None

    def _table_fields(self, row: Row, zone: tzinfo) -> dict[str, Any]:
        """Return the fields in which all the rows of a table must agree."""
        if row.fault:
            raise InvalidRecordError(*row.fault)
        for name, cell in row.cells.items():
            if not cell.isascii() and name not in PLAYER_FIELDS and UNDECODED.search(cell):
                raise InvalidRecordError("encoding", f"{name} is {_UNKNOWN_ENCODING}")
        given = {"table_id": self.derived_id, **row.cells, "rated": _truth(row, "rated")}
        fields = read_heading(given, zone, self.date_order)._asdict()
        fields["cash"] = _truth(row, "cash")
        if self.log:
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
    """Return a cell's yes or no as a boolean. Any other cell is returned unchanged."""
    cell = row.cells.get(name)
    return cell and TRUTH.get(normal_text(cell[:20]).lower(), cell)


def _is_too_deep(text: str) -> bool:
    if text.count("[") + text.count("{") <= MAX_NESTING:
        return False
    steps = (1 if bracket in "[{" else -1 for bracket in _ALL_BUT_BRACKETS.sub("", text))
    return max(accumulate(steps), default=0) > MAX_NESTING
