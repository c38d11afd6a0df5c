"""This module matches a moderator's search text, ignoring capital letters and accents.

The matching is done in Python, because SQLite and PostgreSQL convert letters to lower case
differently, and neither removes accents without an extension.
"""

import re
import unicodedata

from sqlalchemy import ColumnElement, Connection, func, select

from fairplay.store.schema import seats, tables

_ACCENTS = re.compile("[\u0300-\u036f]")
# Unicode does not split these letters into a base letter and an accent.
_PLAIN_LETTERS = str.maketrans("øłđħ\N{LATIN SMALL LETTER DOTLESS I}", "oldhi")
# This matches "1", "#1", "Case 1", "사건 1" and "1번 사건". A longer number would overflow an id.
_CASE_NUMBER = re.compile(r"(?:case|사건)?\s*#?\s*([0-9]{1,18})\s*번?\s*(?:사건)?")


def folded(text: str) -> str:
    """Return text in lower case and without accents. Korean syllables stay whole.

    >>> folded("JOSÉ Søren Straße 민준")
    'jose soren strasse 민준'
    """
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


def case_number(text: str) -> int | None:
    """Return the number of the case that the text names, if it names one."""
    match = _CASE_NUMBER.fullmatch(folded(text))
    return int(match[1]) if match else None


def matching_accounts(tx: Connection, text: str, *chosen: ColumnElement[bool]) -> set[str]:
    """Return the accounts of the ``chosen`` seats whose id, or any name, contains the text."""
    wanted = folded(text)
    names = tx.execute(select(seats.c.account, seats.c.name).where(*chosen).distinct())
    return {
        account
        for account, name in names
        if wanted in folded(account) or wanted in folded(name or "")
    }


def matching_table(tx: Connection, text: str) -> str | None:
    """Return the id of the table that the text names. An exact match comes first."""
    table_id = tables.c.table_id
    if exact := tx.scalar(select(table_id).where(table_id == text)):
        return str(exact)
    alike = select(table_id).where(func.length(table_id) == len(text)).order_by(table_id)
    wanted = folded(text)
    return next((each for each in tx.scalars(alike).all() if folded(each) == wanted), None)
