"""JSON records: one on each line, or spread over lines, or in an array."""

import json
import re
from collections.abc import Iterable, Iterator

from fairplay._records.entries import JsonText
from fairplay._records.limits import MAX_RECORD_BYTES, TOO_LARGE
from fairplay._records.options import ReadOptions
from fairplay._records.record import SourceError
from fairplay._records.text import is_too_large, read_lines

_DECODER = json.JSONDecoder()
_BETWEEN_RECORDS = re.compile(r"[\s,\ufeff]*")
_LOOKAHEAD = 4 * MAX_RECORD_BYTES


def read_json_lines(pieces: Iterable[str], options: ReadOptions) -> Iterator[JsonText]:
    for number, text, too_long in read_lines(pieces):
        if too_long:
            yield JsonText(number, text, TOO_LARGE)
        elif text := text.strip():
            yield JsonText(number, text, None, options)


def is_document(head: str) -> bool:
    """Whether text starts an array of records, or a record that is spread over several lines."""
    head = head.lstrip()
    first, _, rest = head.partition("\n")
    if head.startswith("["):
        # A stray line of JSON Lines may start with a bracket too; a record follows that one.
        stray = rest.lstrip().startswith("{") and not re.fullmatch(r"\[\s*(\{.*,\s*)?", first)
        return re.match(r"\[\s*[{\]]", head) is not None and not stray
    if re.match(r'\{ *\n\s*"', head):
        return True
    try:
        return head.startswith("{") and _DECODER.raw_decode(head)[1] > len(first)
    except (ValueError, RecursionError):
        return False


def read_json_document(pieces: Iterable[str], options: ReadOptions) -> Iterator[JsonText]:
    """Yield each record of an array, or each of several records that follow one another.

    Past a syntax error nothing tells where the next record starts, so that is a `SourceError`.
    """
    window = _Window(iter(pieces))
    in_array = False
    while start := window.next_value():
        if start == ("]" if in_array else "["):
            in_array = not in_array
            window.take(1)
            continue
        line, text = window.line, window.take_value()
        if is_too_large(text):
            yield JsonText(line, text[:MAX_RECORD_BYTES], TOO_LARGE)
        else:
            yield JsonText(line, text, None, options)
    if in_array:
        raise SourceError("the JSON array breaks off before its end")


class _Window:
    """The text that comes next: always enough of it to hold a whole record."""

    def __init__(self, pieces: Iterator[str]) -> None:
        self.line = 1
        self._pieces = pieces
        self._text = ""
        self._at = 0
        self._failure: SourceError | None = None

    def next_value(self) -> str:
        """Skip to the next value and return its first character, or "" at the end."""
        while True:
            self._fill()
            gap = _BETWEEN_RECORDS.match(self._text, self._at)
            if not gap or not self.take(gap.end() - self._at):
                break
        if self._failure and self._at == len(self._text):
            raise self._failure
        return self._text[self._at : self._at + 1]

    def take(self, length: int) -> str:
        text = self._text[self._at : self._at + length]
        self._at += length
        self.line += text.count("\n")
        return text

    def take_value(self) -> str:
        try:
            return self.take(_DECODER.raw_decode(self._text, self._at)[1] - self._at)
        except (ValueError, RecursionError) as error:
            why = error.msg.removesuffix(" at") if isinstance(error, json.JSONDecodeError) else ""
            raise self._failure or SourceError(
                f"the record that starts on line {self.line} is cut, far too large or not valid"
                f" JSON{f' ({why})' if why else ''}; with one record on each line, the rest is read"
            ) from None

    def _fill(self) -> None:
        held = len(self._text) - self._at
        if held >= _LOOKAHEAD:
            return
        more = []
        try:
            while held < 2 * _LOOKAHEAD and (piece := next(self._pieces, "")):
                more.append(piece)
                held += len(piece)
        except SourceError as error:  # The records before the break are still good.
            self._failure = error
        if more:
            self._text, self._at = self._text[self._at :] + "".join(more), 0
