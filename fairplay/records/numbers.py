"""This module reads ranks and scores in the forms in which people type them."""

import re
import unicodedata
from collections.abc import Mapping
from decimal import Decimal

from fairplay.records.options import DecimalMark

_RANK = re.compile(
    r"(?:공동 ?|[t=#])?(\+?\d{1,30}(?:[.,]\d{0,30})?(?:e\+?\d\d?)?)"
    r" ?(?:st|nd|rd|th|위|등|=)?(?: place)?",
    re.ASCII,
)
_THOUSANDS = re.compile(r"\d{1,3}[.,]000")  # 1.000 may mean one or a thousand.
_UNIT = re.compile(r"[₩$€£\\]|(?:점|원|pts?\.?|points?)$")
_NEGATIVE = re.compile(r"[-\u2212\u2013](.+)|(.+)-|\((.+)\)")
_SCORES = {
    mark: re.compile(
        rf"(?=.?\d)(\d*|[1-9]\d{{0,2}}(?:[{group}'\u2019 ]\d{{3}})+)"
        rf"(?:[{point}](\d*))?(e[+-]?\d\d?)?",
        re.ASCII,
    )
    for mark, point, group in ((DecimalMark.POINT, ".", ","), (DecimalMark.COMMA, ",", "."))
}


def whole_number(cell: str | None) -> int | str | None:
    """Return a cell's whole number as an integer. Any other cell is returned unchanged.

    >>> [whole_number(cell) for cell in ("1.0", "2nd", "공동 3위", "1.5")]
    [1, 2, 3, '1.5']
    """
    if cell and len(cell) < 10 and cell.isascii() and cell.isdigit():
        return int(cell)
    match = _RANK.fullmatch(_plain(cell or ""))
    if match is None or _THOUSANDS.fullmatch(match[1]):
        return cell
    number = Decimal(match[1].replace(",", "."))
    return int(number) if number == int(number) else cell


def score_readings(cell: str) -> Mapping[DecimalMark, Decimal]:
    """Return the number that the cell means with a decimal point, and with a decimal comma.

    A decimal separator that does not fit the cell is left out.

    >>> [str(score) for score in score_readings("-1,250점").values()]
    ['-1250', '-1.250']
    """
    text = _UNIT.sub("", _plain(cell)).strip()
    negative = _NEGATIVE.fullmatch(text)
    sign, text = ("-", "".join(negative.groups(""))) if negative else ("", text.removeprefix("+"))
    return {
        mark: Decimal(f"{sign}0{re.sub('[^0-9]', '', match[1])}.{match[2] or ''}{match[3] or ''}")
        for mark, form in _SCORES.items()
        if (match := form.fullmatch(text.strip()))
    }


def read_score(cell: str, mark: DecimalMark | None) -> Decimal | None:
    """Return a cell's score, or None if the cell is not a number.

    ``mark`` is the decimal separator. It may be None only if no score in the sheet is ambiguous.
    """
    readings = score_readings(cell)
    return readings.get(mark) if mark else next(iter(readings.values()), None)


def _plain(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).lower() if len(cell) <= 100 else ""
