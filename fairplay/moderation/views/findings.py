"""This module lists the published scan's flags, notices and ratings, and groups a flag's
signals."""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple, get_args

import msgspec
from sqlalchemy import Row, select

from fairplay.core.policy import FlagKind
from fairplay.detection.flags import Flag, SignalCategory
from fairplay.moderation.access.conflicts import own_accounts
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.pages import FIRST_PAGE, Page, PageRequest, read_page
from fairplay.moderation.texts import as_id
from fairplay.store.database import reading
from fairplay.store.scans import NoticeRow, RatingRow, flag_filters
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
        own = flag_accounts.c.scan == scan, flag_accounts.c.account.in_(own_accounts(by))
        chosen.append(flags.c.position.not_in(select(flag_accounts.c.position).where(*own)))
        if not queued:
            chosen.append(~flags.c.queued)
        query = select(flags.c.position, flags.c.body).where(*chosen)
        return read_page(
            tx, query, flags.c.position, paging, lambda row: msgspec.convert(row.body, Flag)
        )


def list_notices(
    workspace: Workspace,
    paging: PageRequest = FIRST_PAGE,
    *,
    by: Actor,
    account: str | None = None,
    newest_first: bool = False,
) -> Page[NoticeRow]:
    """List the groups of seats that shared an address at a table."""
    by.require(Permission.READ_CASES)
    query = select(notices).where(notices.c.scan == _PUBLISHED.scalar_subquery())
    query = query.where(~is_void(notices.c.table_id))
    with reading(workspace.db) as tx:
        if account is not None:
            account = as_id(account)
            played = select(tables.c.table_id).join(seats).where(seats.c.account == account)
            at_its_tables = tx.execute(query.where(notices.c.table_id.in_(played)))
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
    query = select(ratings).where(
        ratings.c.scan == _PUBLISHED.scalar_subquery(),
        *(ratings.c[name] == as_id(text) for name, text in given.items() if text is not None),
    )
    with reading(workspace.db) as tx:
        return read_page(tx, query, ratings.c.position, paging, _rating)


def _notice(row: Row[Any]) -> NoticeRow:
    return NoticeRow(row.table_id, row.accounts)


def _rating(row: Row[Any]) -> RatingRow:
    return RatingRow(row.game, row.account, row.rating, row.tables)


class SignalGroup(NamedTuple):
    """The signals of one category, and the sum of their weights."""

    basis: str  # The category, or "other" for signals that have none.
    subtotal: float
    signals: list[Mapping[str, Any]]


def group_by_category(signals: Sequence[Mapping[str, Any]]) -> list[SignalGroup]:
    """Group the signals of `Flag.in_words` by category. Return nothing if none has a category."""
    if not any(signal["basis"] for signal in signals):
        return []
    return [
        SignalGroup(basis or "other", math.fsum(signal["weight"] for signal in own), own)
        for basis in (*get_args(SignalCategory), None)
        if (own := [signal for signal in signals if signal["basis"] == basis])
    ]
