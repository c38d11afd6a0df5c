"""This module plans a decision's refund of chips, and warns of what a decision would not repay.

A refund is stored in its decision's terms. It is never undone: the refunds of reversed decisions
still count, so that no table is refunded twice. `refund_shares` does the arithmetic.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from fairplay.core.messages.catalog import Message, message
from fairplay.moderation.access.conflicts import is_involved
from fairplay.moderation.access.roles import Actor
from fairplay.moderation.cases.decided import (
    OFFENCE_TABLES,
    REFUNDED,
    Refund,
    Terms,
    decisions_listing,
)
from fairplay.moderation.decisions.feed import PlannedAction, plan_action
from fairplay.moderation.decisions.refund_shares import Winnings, share_refund
from fairplay.moderation.refusals import ForbiddenError
from fairplay.store.database import in_groups
from fairplay.store.schema import seats, tables
from fairplay.store.voids import NOT_VOID

# This statement is built once, because every reading of a case runs it.
_STAKES = (
    select(tables.c.cash, tables.c.rated)
    .where(tables.c.table_id.in_(bindparam("ids", expanding=True)), NOT_VOID)
    .distinct()
)


class Stakes(NamedTuple):
    """Whether any of some tables was played for cash, and whether any was rated."""

    cash: bool
    rated: bool


def read_stakes(tx: Connection, table_ids: Collection[str]) -> Stakes:
    """Return what was at stake at those of the tables that are not void."""
    rows = [row for group in in_groups(table_ids) for row in tx.execute(_STAKES, {"ids": group})]
    return Stakes(any(row.cash for row in rows), any(row.rated for row in rows))


def plan_refund(
    tx: Connection, table_ids: Sequence[str], sanctioned: Collection[str], suspects: Collection[str]
) -> Refund:
    """Return the refund for these tables.

    Besides the case's own suspects, nothing goes to an account that another standing decision
    sanctioned, or left unpaid, for one of the tables.
    """
    asked, made = set(table_ids), decisions_listing(tx, table_ids, OFFENCE_TABLES, REFUNDED)
    excluded = set(suspects)
    for decision in made:
        if not decision.reversed and not asked.isdisjoint(decision.terms.offence_tables):
            excluded.update(decision.sanctions, decision.terms.unpaid)
    refunds = (decision.terms.refund for decision in made)
    earlier = [refund for refund in refunds if refund and not asked.isdisjoint(refund.counted)]
    winnings = _read_winnings(tx, asked.union(*(refund.counted for refund in earlier)))
    return share_refund(table_ids, winnings, sanctioned, excluded, earlier)


def require_no_stake(tx: Connection, by: Actor, refund: Refund | None) -> None:
    """Refuse an actor who played at a table of the refund, and so might pay their own account.

    The refusal does not depend on the actor's share, which could reveal a case about the actor.
    """
    winnings = _read_winnings(tx, refund.tables if refund else ())
    if is_involved(tx, by, {account for table in winnings.values() for account in table}):
        raise ForbiddenError("own_refund")


def refund_actions(refund: Refund | None) -> list[PlannedAction]:
    shares = refund.chips if refund else {}
    return [plan_action("refund_chips", account, chips=chips) for account, chips in shares.items()]


def refunded_among(tx: Connection, table_ids: Collection[str]) -> set[str]:
    """Return those of the tables that a refund has counted, even if its decision was reversed."""
    refunds = (decision.terms.refund for decision in decisions_listing(tx, table_ids, REFUNDED))
    counted = {table for refund in refunds if refund for table in refund.counted}
    return counted.intersection(table_ids)


def repayment_warnings(tx: Connection, terms: Terms) -> Iterator[Message]:
    """Yield a warning for each way in which the decision repays less than one might expect."""
    if terms.annulled and not read_stakes(tx, terms.annulled).rated:
        yield message("preview.annuls_unrated")
    if (refund := terms.refund) is None:
        with_chips = _read_winnings(tx, terms.offence_tables).keys()
        if with_chips - refunded_among(tx, with_chips):
            yield message("preview.refund_not_asked")
        return
    if spent := refunded_among(tx, refund.tables):
        yield message("preview.refunded_before", count=len(spent))
    winnings = _read_winnings(tx, refund.tables)
    if without_chips := set(refund.tables).difference(winnings):
        yield message("preview.refund_without_chips", count=len(without_chips))
    if not refund.chips and winnings.keys() - spent:
        yield message("preview.refund_empty")
    if spared := [account for account in terms.suspects if account not in terms.sanctions]:
        yield message("preview.refund_suspects", accounts=spared)


def _read_winnings(tx: Connection, table_ids: Collection[str]) -> Winnings:
    """Return the winnings at these tables.

    A table is included only if it is a cash table, could be replayed, and is not void.
    """
    query = select(tables.c.table_id, seats.c.account, seats.c.net).join(seats)
    query = query.where(tables.c.cash, seats.c.net.is_not(None), NOT_VOID)
    winnings: dict[str, dict[str, int]] = {}
    for group in in_groups(table_ids):
        for table_id, account, net in tx.execute(query.where(tables.c.table_id.in_(group))):
            winnings.setdefault(table_id, {})[account] = net
    return winnings
