"""This module matches a moderator's search text, ignoring capital letters and accents."""

import re

from sqlalchemy import Connection, Select, select

from fairplay.store.prepared import digest_of
from fairplay.store.schema import account_names, folded_table_ids, tables
from fairplay.store.search_index import folded

# This matches "1", "#1", "Case 1", "사건 1" and "1번 사건". A longer number would overflow an id.
_CASE_NUMBER = re.compile(r"(?:case|사건)?\s*#?\s*([0-9]{1,18})\s*번?\s*(?:사건)?")


def case_number(text: str) -> int | None:
    """Return the number of the case that the text names, if it names one."""
    match = _CASE_NUMBER.fullmatch(folded(text))
    return int(match[1]) if match else None


def matching_accounts(text: str) -> Select[str]:
    """Return a query for the accounts whose id, or any name, contains the text."""
    by_id, by_name = (
        column.contains(folded(text), autoescape=True)
        for column in (account_names.c.folded_account, account_names.c.folded_name)
    )
    return select(account_names.c.account).where(by_id | by_name)


def matching_table(tx: Connection, text: str) -> str | None:
    """Return the id of the table that the text names. An exact match comes first."""
    table_id, wanted = tables.c.table_id, folded(text)
    alike = select(folded_table_ids.c.table_id).filter_by(folded_digest=digest_of(wanted))
    found = {*tx.scalars(select(table_id).where(table_id.in_([text, wanted]))), *tx.scalars(alike)}
    return text if text in found else min(found, default=None)
