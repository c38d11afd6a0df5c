"""This module sums the chips or rating points that passed between suspects and outsiders."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from sqlalchemy import select

from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.views.accounts import current_ratings
from fairplay.rating.history import exchanges_at
from fairplay.records.play import Play
from fairplay.records.record import TableRecord
from fairplay.replay.payouts import payments
from fairplay.replay.steps import net_by_round
from fairplay.store.database import reading
from fairplay.store.schema import tables
from fairplay.store.tables import read_table
from fairplay.store.workspace import Workspace

_MOST_TABLES = 500  # Tables are replayed while the page loads, so their number is limited.

Party: TypeAlias = str | None  # A suspect, or None for all the outsiders.
_Payment: TypeAlias = tuple[str, str, float]


@dataclass(frozen=True, slots=True)
class Flows:
    """The net amounts by giver and taker, largest first.

    They are chips if the tables have moves, and otherwise rating points.
    """

    unit: Literal["chip", "point"]
    amounts: dict[tuple[Party, Party], float]
    tables: int


def read_flows(
    workspace: Workspace, suspects: Collection[str], table_ids: Sequence[str], *, by: Actor
) -> Flows:
    by.require(Permission.READ_CASES)
    table_ids = table_ids[:_MOST_TABLES]
    with reading(workspace.db) as tx:
        # A table that fell back to its results still has its moves, but their chips are wrong.
        usable = tables.c.table_id.in_(table_ids), tables.c.fallback_reason.is_(None)
        stored = tx.scalars(select(tables.c.table_id).where(*usable).order_by(tables.c.id)).all()
    records = filter(None, (read_table(workspace.db, table_id) for table_id in stored))
    replayed = [list(_chips_paid(record, record.play)) for record in records if record.play]
    if any(replayed):
        paid = (payment for table in replayed for payment in table)
        return Flows("chip", _net(paid, suspects), len(replayed))
    ratings, weight = current_ratings(workspace, by=by), workspace.settings.rating.weight_seats
    lost = (paid for table_id in table_ids for paid in exchanges_at(ratings, table_id, weight))
    return Flows("point", _net(lost, suspects), len(table_ids))


def _chips_paid(record: TableRecord, play: Play) -> Iterator[_Payment]:
    accounts = [seat.account for seat in record.seats]
    for giver, taker, chips in payments(play, list(net_by_round(play, len(accounts)))):
        yield accounts[giver], accounts[taker], chips


def _net(paid: Iterable[_Payment], suspects: Collection[str]) -> dict[tuple[Party, Party], float]:
    """Net the payments between each pair of parties, and drop the amounts below 1."""
    net: dict[tuple[Party, Party], float] = defaultdict(float)
    for giver, taker, amount in paid:
        one, other = (name if name in suspects else None for name in (giver, taker))
        net[one, other] += amount
        net[other, one] -= amount
    largest_first = sorted(net.items(), key=lambda item: -item[1])
    return {pair: amount for pair, amount in largest_first if amount >= 1}
