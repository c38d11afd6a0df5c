"""What a person can say about files whose content does not settle how to read them."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum


class DateOrder(StrEnum):
    DMY = "dmy"
    MDY = "mdy"
    YMD = "ymd"


class DecimalMark(StrEnum):
    POINT = "point"
    COMMA = "comma"


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """``columns`` pairs a name that Fairplay knows with the title that it has in the file."""

    columns: tuple[tuple[str, str], ...] = ()
    game: str | None = None
    date_order: DateOrder | None = None
    lowest_wins: bool = False
    decimal: DecimalMark | None = None
    encoding: str | None = None
    day: date | None = None


AS_FOUND = ReadOptions()
