"""This module lists the published scan's flags, notices and ratings, and groups a flag's
signals."""

import math
from bisect import bisect
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple, get_args

import msgspec
from sqlalchemy import Connection, Row, select

from fairplay.core.policy import SOLO_KINDS, FlagKind
from fairplay.detection.flags import Flag, SignalCategory
from fairplay.moderation.access.conflicts import hidden_cases, own_accounts, plays
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.pages import FIRST_PAGE, Page, PageRequest, read_page
from fairplay.moderation.texts import as_id
from fairplay.store.case_schema import case_accounts, cases
from fairplay.store.database import reading
from fairplay.store.scans import RatingRow, flag_filters
from fairplay.store.schema import flag_accounts, flags, notices, ratings, seats, site, tables
from fairplay.store.voids import is_void
from fairplay.store.workspace import Workspace

_PUBLISHED = select(site.c.published_scan)


def list_flags(
    workspace: Workspace,
    paging: PageRequest = FIRST_PAGE,
    *,
    by: Actor,
    kind: FlagKind | None = None,
    account: str | None = None,
    leads: bool = False,
    watched_at: datetime | None = None,
    queued: bool = True,
) -> Page[Flag]:
    """List the flags that `flag_filters` selects. If ``queued`` is False, list only the leads."""
    by.require(Permission.READ_CASES)
    with reading(workspace.db) as tx:
        scan = tx.scalar(_PUBLISHED) or 0
        chosen = flag_filters(scan, kind=kind, account=account, leads=leads, watched_at=watched_at)
        hidden = _hidden_positions(tx, scan, by)
        chosen.append(flags.c.position.not_in(hidden))
        if not queued:
            chosen.append(~flags.c.queued)
        query = select(flags.c.position, flags.c.body).where(*chosen)
        # The reader's cursors skip the hidden positions, because a gap would show a hidden flag.
        after = paging.after
        for position in hidden:
            if after is not None and position <= after:
                after += 1
        page = read_page(
            tx,
            query,
            flags.c.position,
            paging._replace(after=after),
            lambda row: msgspec.convert(row.body, Flag),
        )
    return Page(page.items, page.next and page.next - bisect(hidden, page.next))


def _hidden_positions(tx: Connection, scan: int, by: Actor) -> list[int]:
    """Return, in order, the positions of the flags on the reader's accounts or in their cases."""
    if not plays(tx, by):
        return []
    named = select(flag_accounts.c.position).where(flag_accounts.c.scan == scan)
    in_own_cases = select(case_accounts.c.account).join(cases)
    in_own_cases = in_own_cases.where(
        cases.c.status == "open", cases.c.id.in_(hidden_cases(tx, by))
    )
    is_in_own_case = (
        flags.c.queued
        & flags.c.kind.not_in(SOLO_KINDS)
        & flags.c.position.not_in(named.where(flag_accounts.c.account.not_in(in_own_cases)))
    )
    is_own = flags.c.position.in_(named.where(flag_accounts.c.account.in_(own_accounts(by))))
    query = select(flags.c.position).where(flags.c.scan == scan, is_own | is_in_own_case)
    return sorted(tx.scalars(query))


class Notice(NamedTuple):
    """Accounts that shared an address at one table."""

    table_id: str
    accounts: list[str]
    ended_at: datetime


def list_notices(
    workspace: Workspace,
    paging: PageRequest = FIRST_PAGE,
    *,
    by: Actor,
    account: str | None = None,
    newest_first: bool = False,
) -> Page[Notice]:
    """List the groups of seats that shared an address at a table."""
    by.require(Permission.READ_CASES)
    query = select(notices, tables.c.ended_at).join(tables, tables.c.table_id == notices.c.table_id)
    query = query.where(notices.c.scan == _PUBLISHED.scalar_subquery())
    query = query.where(~is_void(notices.c.table_id))
    with reading(workspace.db) as tx:
        if account is not None:
            account = as_id(account)
            played = select(tables.c.table_id).join(seats).where(seats.c.account == account)
            at_its_tables = tx.execute(query.where(notices.c.table_id.in_(played.correlate(None))))
            own = [row.position for row in at_its_tables if account in row.accounts]
            query = query.where(notices.c.position.in_(own))
        return read_page(tx, query, notices.c.position, paging, _notice, descending=newest_first)


def list_ratings(
    workspace: Workspace,
    paging: PageRequest = FIRST_PAGE,
    *,
    by: Actor,
    game: str | None = None,
    account: str | None = None,
) -> Page[RatingRow]:
    """List the ratings, best first in each game. They include the decisions made since the scan."""
    by.require(Permission.READ_PLAY)
    given = {"game": game, "account": account}
    # Adding 0 stops SQLite from going through all the scan's ratings to find one account's.
    scan = ratings.c.scan if account is None else ratings.c.scan + 0
    query = select(ratings).where(
        scan == _PUBLISHED.scalar_subquery(),
        *(ratings.c[name] == as_id(text) for name, text in given.items() if text is not None),
    )
    with reading(workspace.db) as tx:
        return read_page(tx, query, ratings.c.position, paging, _rating)


def _notice(row: Row[Any]) -> Notice:
    return Notice(row.table_id, row.accounts, row.ended_at)


def _rating(row: Row[Any]) -> RatingRow:
    return RatingRow(row.game, row.account, row.rating, row.tables)


def is_shown_by_member(flag: Flag) -> bool:
    """Return whether the flag is about the moves of a ring, which are shown account by account."""
    is_about_moves = any(signal.label["key"] == "signal.moves" for signal in flag.signals)
    return is_about_moves and len(flag.members) > 2


class SignalGroup(NamedTuple):
    """The signals of one category, and the sum of their weights."""

    category: str  # This is "other" for signals that have none.
    subtotal: float
    signals: list[Mapping[str, Any]]


def group_by_category(signals: Sequence[Mapping[str, Any]]) -> list[SignalGroup]:
    """Group the signals of `Flag.in_words` by category. Return nothing if none has a category."""
    if not any(signal["basis"] for signal in signals):
        return []
    return [
        SignalGroup(category or "other", math.fsum(signal["weight"] for signal in own), own)
        for category in (*get_args(SignalCategory), None)
        if (own := [signal for signal in signals if signal["basis"] == category])
    ]
