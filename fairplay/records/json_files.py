"""This module separates JSON records, whether they are on one line each or in a document."""

import json
import re
from collections.abc import Iterable, Iterator

from fairplay.records.causes import TOO_LARGE
from fairplay.records.entries import JsonText
from fairplay.records.limits import MAX_UNCUT_CHARACTERS
from fairplay.records.options import ReadOptions
from fairplay.records.oversize import end_of_container, is_too_large, shorten_json
from fairplay.records.record import SourceError
from fairplay.records.text import KEPT_OF_LONG_RECORD, Unpacked, look_ahead, read_lines

# This decoder only finds where a record ends, so it converts no integers.
_DECODER = json.JSONDecoder(parse_int=len, strict=False)
_BETWEEN_RECORDS = re.compile(r"[\s,\ufeff]+")


def read_json_lines(pieces: Iterable[str], options: ReadOptions) -> Iterator[JsonText]:
    for number, text, too_long in read_lines(pieces):
        if too_long:
            yield JsonText(number, text, TOO_LARGE)
        elif text := text.strip():
            yield json_entry(number, text, options)


def is_document(head: str) -> bool:
    """Tell whether the text starts an array of records, or a record that spans several lines."""
    head = head.lstrip()
    first, _, rest = head.partition("\n")
    if head.startswith("["):
        # A stray first line of JSON Lines may also start with a bracket, but a record follows it.
        stray = rest.lstrip().startswith("{") and not re.fullmatch(r"\[\s*(\{.*,\s*)?", first)
        return re.match(r"\[\s*[{\]]", head) is not None and not stray
    if re.match(r'\{ *\n\s*"', head):
        return True
    try:
        return head.startswith("{") and _DECODER.raw_decode(head)[1] > len(first)
    except (ValueError, RecursionError):
        return False


def is_json_value(text: str) -> bool:
    """Tell whether the text is exactly one JSON value."""
    try:
        _DECODER.decode(text)
    except (ValueError, RecursionError):
        return False
    return True


def read_json_document(
    pieces: Iterator[str], options: ReadOptions, stream: Unpacked
) -> Iterator[JsonText]:
    """Yield each record of an array, or each of several records that follow one another.

    A syntax error raises `SourceError`, because the start of the next record cannot be found.
    """
    text, at, line, count, size = "", 0, 1, 0, 0
    in_array = False
    while True:
        if len(text) - at < MAX_UNCUT_CHARACTERS:  # The buffer must hold a whole record.
            more, pieces = look_ahead(pieces, MAX_UNCUT_CHARACTERS)
            text, at = (text[at:] + "".join(more), 0) if more else (text, at)
        if at == len(text):
            break
        if gap := _BETWEEN_RECORDS.match(text, at):
            end = gap.end()
        elif text[at] == ("]" if in_array else "["):
            in_array, end = not in_array, at + 1
        else:
            try:
                end = _end_of_record(text, at)
            except (ValueError, RecursionError) as error:
                next(pieces, None)  # This raises the real cause if the source broke off.
                why = f" ({error.msg.removesuffix(' at')})" if hasattr(error, "msg") else ""
                raise SourceError(
                    f"the record that starts on line {line} is cut, far too large or not valid"
                    f" JSON{why}; with one record on each line, the rest is read"
                ) from None
            # A whole array may be on one line, so the check for gzip bombs counts records here.
            stream.check_growth(count := count + 1, size := size + end - at)
            yield json_entry(line, text[at:end], options)
        line, at = line + text.count("\n", at, end), end
    next(pieces, None)
    if in_array:
        raise SourceError("the JSON array breaks off before its end")


def _end_of_record(text: str, start: int) -> int:
    try:
        return _DECODER.raw_decode(text, start)[1]
    except RecursionError:  # Deep nesting in one record must not end the whole file.
        if (end := end_of_container(text, start)) is None:
            raise
        return end


def json_entry(line: int, text: str, options: ReadOptions) -> JsonText:
    """Return the entry for a record's text.

    An oversize record is shortened. If it is still too large, the entry carries a refusal.
    """
    if is_too_large(text) and is_too_large(text := shorten_json(text)):
        return JsonText(line, text[:KEPT_OF_LONG_RECORD], TOO_LARGE)
    return JsonText(line, text, None, options)
