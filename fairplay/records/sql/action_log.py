"""This module converts the rows of a site's action log into logged rounds as JSON gives them."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import seotda
from fairplay.records.causes import Fault
from fairplay.records.encodings import UNDECODED
from fairplay.records.record import InvalidRecordError
from fairplay.records.sql.cells import items_in, number_in
from fairplay.records.values import normal_text, quoted, wrong

STACK_COLUMNS = ("stack", "stack_before", "stack_after", "stacks")
CARD_COLUMNS = ("card1", "card2", "card3")
ROUND_TERMS = ("variant", "opening_bet")
LOG_COLUMNS = (
    *("round", "step", "seat", "verb", "amount", "cards", *CARD_COLUMNS, "to_seat", "seconds"),
    *STACK_COLUMNS,
    *ROUND_TERMS,
)

_VERBS_WITHOUT_SEAT = frozenset(("rake", "rematch"))
_VERBS_WITH_CARDS = frozenset(("deal", "show", "pick"))
_VERBS_WITHOUT_AMOUNT = _VERBS_WITH_CARDS | {
    "check",
    "die",
    "timeout",
    "quit",
    "rematch",
    "체크",
    "다이",
}
_WORD = re.compile(r"[^\s@\0]+")
# "1.000" is refused, because in some countries it means a thousand.
_CHIPS = re.compile(r"([0-9]{1,18})(?:\.(?!000$)0+)?")
_SECONDS = re.compile(r"[0-9]{1,9}(?:\.[0-9]+)?")
# A move's duration is cut to this many decimals, since a database may give hundreds.
_MAX_DECIMALS = 20

_Cells = Mapping[str, str]


class LogRows(NamedTuple):
    """One table's rows from the moves query, in any order. An empty cell was NULL."""

    columns: tuple[str, ...]
    rows: list[tuple[str, ...]]

    def cells(self) -> list[dict[str, str]]:
        """Return each row's filled cells, in an order that does not depend on the database."""
        return [
            {name: cell for name, cell in zip(self.columns, row, strict=True) if cell}
            for row in sorted(self.rows)
        ]


def read_log(
    log: LogRows, seats: Sequence[str], terms: _Cells
) -> tuple[list[dict[str, Any]], list[str]]:
    """Return the rounds, and for each move the words that name its row in an error message.

    ``seats`` are the site's seat labels in order. ``terms`` holds the variant and the opening bet
    for any round that does not give its own. Raises `InvalidRecordError` for a bad row.
    """
    numbers = {label: number for number, label in enumerate(seats)}
    placed = sorted(((_place_of(row), row) for row in log.cells()), key=lambda each: each[0])
    for (before, _), (place, row) in pairwise(placed):
        if place == before and "step" in row:
            raise _error_at(
                row,
                Fault("step_twice", "the step is given twice, so the order of moves is in doubt"),
            )
    rounds, names = [], []
    for _, rows in groupby(placed, key=lambda each: each[0][0]):
        building = _Round(numbers)
        for _, row in rows:
            try:
                names += [_name_of(row)] * building.add(row)
            except InvalidRecordError as error:
                raise _error_at(row, error.fault) from None
        try:
            rounds.append(building.fields(terms))
        except InvalidRecordError as error:
            raise _error_at({"round": row["round"]}, error.fault) from None
    return rounds, names


class _Round:
    """Builds one round from its rows, in order. The engine checks the form of the events later."""

    def __init__(self, numbers: Mapping[str, int]) -> None:
        self._numbers = numbers
        self._events: list[str] = []
        self._stacks: dict[int, int] = {}
        self._shared: dict[str, str] = {}  # All the rows of the round must agree on these values.
        self._acted: set[int] = set()
        # These are the chips that each seat was paid directly by other seats.
        self._received = [0] * len(numbers)

    def add(self, row: _Cells) -> int:
        """Add a row, and return how many moves it makes."""
        for name in (*ROUND_TERMS, "stacks"):
            if name in row and (first := self._shared.setdefault(name, row[name])) != row[name]:
                both = f"{quoted(row[name])} here, but {quoted(first)}"
                raise InvalidRecordError(
                    "rows_disagree", f"{name} is {both} in an earlier row of the round"
                )
        if "step" not in row:
            self._note_stack(self._seat(row, "seat"), row)
            return 0
        verb, amount = _verb_of(row), _chips("amount", row.get("amount"))
        if verb in _VERBS_WITHOUT_AMOUNT:
            if amount:
                raise InvalidRecordError(
                    "logged_event", f"{verb} takes no amount, but has {amount}"
                )
            amount = None
        words: list[object] = [verb]
        if verb not in _VERBS_WITHOUT_SEAT:
            if "seat" not in row:
                raise InvalidRecordError(
                    "logged_event", f"{quoted(verb)} has no seat, as only rake and rematch may"
                )
            seat = self._seat(row, "seat")
            self._note_stack(seat, row)
            if seat not in self._acted:
                self._acted.add(seat)
                self._note_running_stack(seat, row, verb, amount)
            words.insert(0, seat)
        if verb == "pay":
            words.append(to := self._seat(row, "to_seat"))
            self._received[to] += amount or 0
        if amount is not None:
            words.append(amount)
        cards, time = _cards_of(row, verb), _time_of(row)
        # A show move has one card, but the row for a showdown may have the whole hand.
        moves = [[card] for card in cards] if verb == "show" and cards else [cards]
        self._events += [" ".join(map(str, [*words, *each, *time])) for each in moves]
        return len(moves)

    def fields(self, terms: _Cells) -> dict[str, Any]:
        """Return the round as the fields of a JSON record."""
        given = {**terms, **self._shared}
        variant = given.get("variant", "").lower().replace("_", "-")
        if variant not in seotda.VARIANTS:
            raise wrong(
                "variant", f"one of {', '.join(seotda.VARIANTS)}", given.get("variant"), "variant"
            )
        stacks = [self._stacks.get(seat) for seat in range(len(self._numbers))]
        if "stacks" in given:
            stacks = [_chips("a stack", item) for item in items_in(given["stacks"])]
            if len(stacks) != len(self._numbers):
                raise InvalidRecordError(
                    "stacks", f"{len(stacks)} stacks for {len(self._numbers)} seats"
                )
        opening_bet = _chips("opening_bet", given.get("opening_bet"))
        return {
            "variant": variant,
            "stacks": stacks,
            "events": self._events,
            "opening_bet": opening_bet,
        }

    def _seat(self, row: _Cells, column: str) -> int:
        label = row.get(column)
        if label is None or label not in self._numbers:
            raise wrong(
                column,
                "a seat that the seats query gives for this table",
                label,
                "seat_numbers" if label else None,
            )
        return self._numbers[label]

    def _note_stack(self, seat: int, row: _Cells) -> None:
        """Record a seat's chips before the round, if the row gives them."""
        stack = _chips("stack", row.get("stack"))
        # A stack that changes is a running balance. Only the site knows whether that balance is
        # from before or after each move.
        if stack is not None and (first := self._stacks.setdefault(seat, stack)) != stack:
            raise InvalidRecordError(
                "stacks",
                f"stack is {stack} here, but {first} in the seat's earlier row of the round;"
                " name a running balance stack_before or stack_after",
            )

    def _note_running_stack(self, seat: int, row: _Cells, verb: str, amount: int | None) -> None:
        """Work out a seat's chips before the round from the balance at its first move.

        The seat has paid nothing yet, so even the total of a raise is the amount that it pays.
        """
        stack = _chips("stack_before", row.get("stack_before"))
        if (after := _chips("stack_after", row.get("stack_after"))) is not None:
            if amount is None and verb in ("call", "콜"):
                raise InvalidRecordError(
                    "stacks", "stack_after needs the amount of a seat's first move"
                )
            stack = after + (amount or 0) * (-1 if verb == "win" else 1)
        if stack is not None:
            self._stacks[seat] = stack - self._received[seat]


def _place_of(row: _Cells) -> tuple[int | Decimal, bool, int | Decimal]:
    """Return a key that sorts by round and step. A row that only gives a stack comes first."""
    number, step = number_in(row.get("round", "")), number_in(row.get("step", ""))
    if number is None:
        raise _error_at(row, wrong("round", "a number", row.get("round")).fault)
    if step is None and ("step" in row or "verb" in row or "stack" not in row):
        raise _error_at(row, wrong("step", "a number", row.get("step")).fault)
    return number, step is not None, step or 0


def _name_of(row: _Cells) -> str:
    """Return the words that name a row in an error message."""
    name = "the moves query"
    for column in ("round", "step"):
        if cell := row.get(column):
            name += f", {column} {cell if number_in(cell) is not None else quoted(cell)}"
    return name


def _error_at(row: _Cells, fault: Fault) -> InvalidRecordError:
    """Return the error for a fault, with the row's name in front of the reason."""
    return InvalidRecordError(fault.cause, f"{_name_of(row)}: {fault.reason}")


def _verb_of(row: _Cells) -> str:
    verb = row.get("verb")
    if verb is None or not _is_word(verb):
        raise wrong("verb", "one word in UTF-8, such as bet", verb)
    return normal_text(verb[:100]).lower()


def _chips(name: str, cell: str | None) -> int | None:
    if cell is None:
        return None
    if match := _CHIPS.fullmatch(cell):
        return int(match[1])
    raise wrong(
        name, "a whole number of chips from 0 up", cell, "stacks" if name == "a stack" else None
    )


def _cards_of(row: _Cells, verb: str) -> list[str]:
    cells = (row[name] for name in ("cards", *CARD_COLUMNS) if name in row)
    cards = [card for cell in cells for card in items_in(cell) if card]
    if cards and verb not in _VERBS_WITH_CARDS:
        raise InvalidRecordError(
            "logged_event", f"{quoted(verb)} has cards, as only deal, show and pick may"
        )
    for card in cards:
        if not _is_word(card):
            raise wrong("a card", "one word in UTF-8, such as 3G", card)
    return [card.upper() if card.upper() in seotda.DECK else card for card in cards]


def _time_of(row: _Cells) -> list[str]:
    """Return a list with the move's duration, such as ["@1.5"], or [] if the row gives none."""
    if (seconds := row.get("seconds")) is None:
        return []
    if not _SECONDS.fullmatch(seconds):
        raise wrong("seconds", "a number from 0 up", seconds)
    whole, point, fraction = seconds.partition(".")
    return [f"@{whole}{point}{fraction[:_MAX_DECIMALS]}"]


def _is_word(text: str) -> bool:
    """Return whether a text is one word. A space or an @ would change the meaning of the event."""
    return bool(_WORD.fullmatch(text)) and (text.isascii() or not UNDECODED.search(text))
