"""This module reads and checks a record's fields.

The fields are JSON values. The cells of a sheet or a query are converted to such values first.
"""

import json
import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from datetime import datetime, tzinfo
from decimal import Decimal
from typing import NamedTuple

from fairplay.core.addresses import normal_address
from fairplay.records.causes import RecordWarning, WarningCode
from fairplay.records.exclusions import Exclusion, exclusion_of
from fairplay.records.limits import MAX_ID_LENGTH, MAX_LABEL_CHARACTERS, MAX_SEATS
from fairplay.records.options import AS_FOUND, DateOrder, ReadOptions
from fairplay.records.play import RuledPlay
from fairplay.records.play_fields import SEE_LOGGED_ROUNDS, read_play
from fairplay.records.record import SEOTDA, InvalidRecordError, Seat, TableRecord
from fairplay.records.schema import TABLE_FIELDS
from fairplay.records.sheets.titles import is_among
from fairplay.records.times import read_time
from fairplay.records.values import normal_text, quoted, wrong

# PostgreSQL cannot hold a NUL, and half of a surrogate pair is not text at all.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class Ambiguous:
    """This object stands in for the value of a JSON key that appears twice with different
    values."""

    def __repr__(self) -> str:
        return "two different values"


class Heading(NamedTuple):
    """The fields that belong to the table and not to a seat."""

    table_id: str
    game: str
    rated: bool
    started_at: datetime | None
    ended_at: datetime


def read_record(fields: object, zone: tzinfo, options: ReadOptions = AS_FOUND) -> TableRecord:
    """Check the shape of a decoded JSON record. Raises `InvalidRecordError`."""
    if not isinstance(fields, dict):
        raise InvalidRecordError(
            "not_json", f"a record must be a JSON object, not {quoted(fields)}"
        )
    table_id = read_id(fields, "table_id")
    try:
        has_moves = fields.get("rules") is not None or fields.get("rounds") is not None
        if options.game and fields.get("game") is None and not has_moves:
            fields = fields | {"game": options.game}
        heading = read_heading(fields, zone, options.date_order)
        given = fields.get("seats")
        if not isinstance(given, list):
            raise wrong("seats", "a list", given)
        seating = Seating(has_moves=has_moves)
        if heading.rated and (marker := _excluding_field(fields, options)):
            heading = heading._replace(rated=False)
            if not is_among(marker, (title for title, _ in options.unrated)):
                value = quoted(fields[marker])
                seating.warn("not_counted", f"{quoted(marker)} is {value}, so the table is unrated")
        for number, seat in enumerate(given):
            try:
                seating.add(seat)
            except InvalidRecordError as error:
                raise InvalidRecordError(error.cause, f"seat {number}: {error.reason}") from None
        return seating.record(heading, *map(fields.get, ("rules", "rounds", "cash")))
    except InvalidRecordError as error:
        raise InvalidRecordError(error.cause, error.reason, table_id) from None


def scalar_text(value: object) -> str:
    """Return a JSON string, number or boolean as a cell's text. Any other value gives ""."""
    if isinstance(value, str):
        return value.strip()
    return json.dumps(value) if isinstance(value, int | float) else ""


def _excluding_field(fields: Mapping[str, object], options: ReadOptions) -> str | None:
    """Return the name of an extra field, such as is_rated, that excludes the table, or None."""
    named = {title for title, _ in options.unrated}
    for name in sorted(fields.keys() - TABLE_FIELDS | named):
        value = fields.get(name)
        if name not in fields and is_among(name, fields):
            continue  # The option spells the name of one of this record's fields differently.
        exclusion = exclusion_of(name, scalar_text(value), options)
        if exclusion in (Exclusion.UNRATED, Exclusion.UNPLAYED) and not is_among(
            name, options.ignore
        ):
            return name
    return None


def read_heading(fields: Mapping[str, object], zone: tzinfo, order: DateOrder | None) -> Heading:
    rated = fields.get("rated")
    if not isinstance(rated, bool | None):
        raise wrong("rated", "true or false", rated)
    return Heading(
        read_id(fields, "table_id"),
        SEOTDA if fields.get("game") is None else read_id(fields, "game"),
        rated is not False,
        None if fields.get("started_at") is None else _read_time(fields, "started_at", zone, order),
        _read_time(fields, "ended_at", zone, order),
    )


class Seating:
    """This class checks a table's seats one at a time, so that a fault names the right seat."""

    def __init__(self, *, has_moves: bool) -> None:
        self._has_moves = has_moves
        self._gives_chips = False
        self._seats: dict[str, Seat] = {}
        self._warnings: list[RecordWarning] = []

    def add(self, fields: object) -> None:
        if not isinstance(fields, dict):
            raise InvalidRecordError("wrong_value", "a seat must be a JSON object with an account")
        if len(self._seats) == MAX_SEATS:
            raise InvalidRecordError("too_large", f"a table may have at most {MAX_SEATS:,} seats")
        account = read_id(fields, "account")
        if account in self._seats:
            raise InvalidRecordError(
                "seated_twice", f"account {quoted(account)} has two seats at the table"
            )
        rank = _read_count(fields, "rank", 1)
        if rank is None and not self._has_moves:
            raise InvalidRecordError(
                "no_result", "rank is missing; a table without moves needs every rank"
            )
        given = fields.get("ip")
        ip = normal_address(given) if isinstance(given, str) and len(given) < 100 else None
        if ip is None and given not in (None, ""):
            self.warn("unread_ip", f"the ip of {quoted(account)} cannot be read; counted as absent")
        name = self._read_label(fields, "name", account)
        device = self._read_label(fields, "device", account)
        identity = self._read_label(fields, "identity", account)
        final_chips = _read_count(fields, "final_chips", 0) if self._has_moves else None
        self._gives_chips |= fields.get("chips") is not None
        self._seats[account] = Seat(account, rank, name, ip, device, final_chips, identity)

    def record(self, heading: Heading, rules: object, rounds: object, cash: object) -> TableRecord:
        """Return the record of the seats that were added, or raise `InvalidRecordError`."""
        if len(self._seats) < 2:
            raise InvalidRecordError(
                "too_few_seats", f"a table needs two or more seats, not {len(self._seats)}"
            )
        if heading.started_at and heading.started_at > heading.ended_at:
            self.warn("late_start", "started_at is later than ended_at; both are kept as given")
        play = read_play(rules, rounds, self.warn)
        if play and not isinstance(cash, bool | None):
            raise wrong("cash", "true or false", cash)
        if cash and not play:
            self.warn(
                "ignored_cash",
                "cash is ignored, since a table without moves has no chips",
            )
        if self._gives_chips and isinstance(play, RuledPlay):
            start = "every seat starts with the chips in rules"
            self.warn(
                "ignored_chips", f"chips on a seat is ignored, and {start}; {SEE_LOGGED_ROUNDS}"
            )
        seats = tuple(self._seats.values())
        return TableRecord(
            *heading, seats, play, bool(play) and cash is True, tuple(self._warnings)
        )

    def warn(self, cause: WarningCode, reason: str) -> None:
        self._warnings.append(RecordWarning(cause, reason))

    def _read_label(self, fields: Mapping[str, object], key: str, account: str) -> str | None:
        """Return a seat's name, device or identity. Repair or drop a bad value, with a warning.

        Players choose these values. If a bad one caused a refusal, a player could keep a table away
        from the detectors.
        """
        value = fields.get(key)
        if value is None or (type(value) is str and _is_plain(value)):
            return value
        label = f"the {key} of {quoted(account)}"
        if not isinstance(value, str) and type(value) is not int:
            self.warn("unread_label", f"{label} is not text; counted as absent")
            return None
        text = str(value)
        repaired = _UNSTORABLE.sub("\ufffd", text[:MAX_LABEL_CHARACTERS])
        if repaired != text:
            is_long = len(text) > MAX_LABEL_CHARACTERS
            flaw = (
                f"is over {MAX_LABEL_CHARACTERS:,} characters"
                if is_long
                else "has a NUL or a broken character"
            )
            if key != "name":
                # Two different values could become equal, and would wrongly link their accounts.
                self.warn("unread_label", f"{label} {flaw}; counted as absent")
                return None
            self.warn("unread_label", f"{label} {flaw}; the rest of it is kept")
        return normal_text(repaired) or None


def read_id(fields: Mapping[str, object], key: str) -> str:
    """Return an id as text in normal form, or raise `InvalidRecordError`."""
    value = fields.get(key)
    if type(value) is str and _is_plain(value):
        return value
    text = str(value) if type(value) is int else value
    if not isinstance(text, str) or not text:
        raise wrong(key, "text that is not empty, or an integer", value)
    # Normalising a long run of combining characters takes quadratic time, so the length is checked
    # first.
    if len(text) > 4 * MAX_ID_LENGTH or len(text := normal_text(text)) > MAX_ID_LENGTH:
        raise InvalidRecordError("too_large", f"{key} is longer than {MAX_ID_LENGTH} characters")
    if _UNSTORABLE.search(text):
        raise InvalidRecordError(
            "encoding", f"{key} holds a NUL or a broken character: {text[:40]!a}"
        )
    return text


def storable(text: str) -> str:
    """Return the text with an escape for each character that a database cannot hold."""
    return _UNSTORABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def standard_ranks(ranks: Sequence[int | Decimal]) -> list[int]:
    """Return the finishing positions, with the lowest number first. Equal numbers tie.

    >>> standard_ranks([1, 2, 1, 40])
    [1, 3, 1, 4]
    """
    order = sorted(ranks)
    return [bisect_left(order, rank) + 1 for rank in ranks]


def _is_plain(text: str) -> bool:
    """Tell whether the text is short ASCII, which needs no normalising and no further check."""
    return text.isascii() and 0 < len(text) <= MAX_ID_LENGTH and "\0" not in text


def _read_time(
    fields: Mapping[str, object], key: str, zone: tzinfo, order: DateOrder | None
) -> datetime:
    value = fields.get(key)
    if not isinstance(value, str) or len(value) > 100:
        raise wrong(
            key, "a time such as 2026-03-01T12:00:00Z", value, None if value is None else "time"
        )
    try:
        return read_time(value, zone, order)
    except ValueError as error:
        raise InvalidRecordError("time", f"{key} {quoted(value)} {error}") from None


def _read_count(fields: Mapping[str, object], key: str, least: int) -> int | None:
    value = fields.get(key)
    count = int(value) if isinstance(value, float) and value.is_integer() else value
    if count is None or (type(count) is int and count >= least):
        return count
    raise wrong(key, f"a whole number from {least} up", value)
