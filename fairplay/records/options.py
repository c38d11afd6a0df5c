"""This module defines the options that say how to read a file that is ambiguous."""

import codecs
import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from fairplay.core.errors import FairplayError
from fairplay.records.sheets.titles import read_mapping


class DateOrder(StrEnum):
    DMY = "dmy"
    MDY = "mdy"
    YMD = "ymd"


class DecimalMark(StrEnum):
    POINT = "point"
    COMMA = "comma"


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """These options come from the command line, or from the settings for the nightly folder.

    ``columns`` pairs a name that Fairplay knows with its title in the file. ``ignore`` lists the
    columns or JSON fields that have no effect on the results. ``unrated`` pairs a title with a
    value that marks a table as unrated. ``split_by`` lists the columns in which all the rows of
    one table must agree. ``day`` is the date of a sheet that has no dates.
    """

    columns: tuple[tuple[str, str], ...] = ()
    game: str | None = None
    date_order: DateOrder | None = None
    lowest_wins: bool = False
    decimal: DecimalMark | None = None
    encoding: str | None = None
    day: datetime.date | None = None
    ignore: tuple[str, ...] = ()
    unrated: tuple[tuple[str, str], ...] = ()
    split_by: tuple[str, ...] = ()


AS_FOUND = ReadOptions()


class ReadOptionError(FairplayError):
    """The value of a reading option is wrong. ``option`` is the option's name in the settings."""

    def __init__(self, option: str, reason: str) -> None:
        super().__init__(f"{option}: {reason}")
        self.option = option
        self.reason = reason


def parse_options(
    *,
    column: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    unrated: Sequence[str] | None = None,
    split_by: Sequence[str] | None = None,
    game: str | None = None,
    date_order: str | None = None,
    lowest_wins: bool = False,
    decimal: str | None = None,
    encoding: str | None = None,
    date: datetime.date | None = None,
) -> ReadOptions:
    """Check the options as a person typed them. Empty text means that an option is not given."""
    try:
        columns = tuple(map(read_mapping, column or ()))
    except ValueError as error:
        raise ReadOptionError("column", str(error)) from None
    if game and not game.strip():
        raise ReadOptionError("game", "a game needs a name")
    return ReadOptions(
        columns=columns,
        game=game.strip() if game else None,
        date_order=DateOrder(date_order) if date_order else None,
        lowest_wins=lowest_wins,
        decimal=DecimalMark(decimal) if decimal else None,
        encoding=_standard_encoding_name(encoding) if encoding else None,
        day=date,
        ignore=tuple(ignore or ()),
        unrated=tuple(map(_title_and_value, unrated or ())),
        split_by=tuple(split_by or ()),
    )


def _standard_encoding_name(encoding: str) -> str:
    try:
        "a".encode(encoding)  # Unlike `codecs.lookup`, this refuses codecs that are not for text.
    except (LookupError, ValueError):
        raise ReadOptionError("encoding", f"{encoding!r} is unknown") from None
    return codecs.lookup(encoding).name


def _title_and_value(text: str) -> tuple[str, str]:
    title, equals, value = text.partition("=")
    if not equals or not title.strip():
        raise ReadOptionError("unrated", f"{text!r} is not TITLE=VALUE, such as status=postponed")
    return title.strip(), value.strip()
