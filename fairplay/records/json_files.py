"""JSON records: one on each line, or spread over lines, or in an array."""

import json
import re
from collections.abc import Iterable, Iterator

from fairplay.records.causes import TOO_LARGE
from fairplay.records.entries import JsonText
from fairplay.records.limits import MAX_RECORD_BYTES
from fairplay.records.options import ReadOptions
from fairplay.records.record import SourceError
from fairplay.records.text import Unpacked, is_too_large, look_ahead, read_lines

_DECODER = json.JSONDecoder()
_BETWEEN_RECORDS = re.compile(r"[\s,\ufeff]+")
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


def read_json_document(
    pieces: Iterator[str], options: ReadOptions, stream: Unpacked
) -> Iterator[JsonText]:
    """Yield each record of an array, or each of several records that follow one another.

    Past a syntax error nothing tells where the next record starts, so that is a `SourceError`.
    """
    text, at, line, count, size = "", 0, 1, 0, 0
    in_array = False
    while True:
        if len(text) - at < _LOOKAHEAD:  # Always hold enough for a whole record.
            more, pieces = look_ahead(pieces, _LOOKAHEAD)
            text, at = (text[at:] + "".join(more), 0) if more else (text, at)
        if at == len(text):
            break
        if gap := _BETWEEN_RECORDS.match(text, at):
            end = gap.end()
        elif text[at] == ("]" if in_array else "["):
            in_array, end = not in_array, at + 1
        else:
            try:
                end = _DECODER.raw_decode(text, at)[1]
            except (ValueError, RecursionError) as error:
                next(pieces, None)  # If the data broke off, that is the cause.
                why = f" ({error.msg.removesuffix(' at')})" if hasattr(error, "msg") else ""
                raise SourceError(
                    f"the record that starts on line {line} is cut, far too large or not valid"
                    f" JSON{why}; with one record on each line, the rest is read"
                ) from None
            # An array may lie on one line, so its records are counted as lines are elsewhere.
            stream.check_growth(count := count + 1, size := size + end - at)
            fault = TOO_LARGE if is_too_large(record := text[at:end]) else None
            yield JsonText(line, record[:MAX_RECORD_BYTES], fault, options)
        line, at = line + text.count("\n", at, end), end
    next(pieces, None)
    if in_array:
        raise SourceError("the JSON array breaks off before its end")
