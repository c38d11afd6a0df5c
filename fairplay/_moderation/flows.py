"""What passed between suspects, and between them and everyone else, at some tables."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import seotda
from fairplay._moderation.access import Actor, Permission
from fairplay._moderation.accounts import current_ratings
from fairplay._moderation.desk import Desk
from fairplay._rating.sources import exchanges_at
from fairplay._records.play import RuledPlay
from fairplay._records.record import TableRecord
from fairplay._store.tables import read_table

_MOST_TABLES = 500  # Replayed while a page loads.

Party: TypeAlias = str | None  # A suspect, or None for all the outsiders.
_Payment: TypeAlias = tuple[str, str, float]


@dataclass(frozen=True, slots=True)
class Flows:
    """Net amounts by giver and taker, largest first. Tables without moves give only points."""

    unit: Literal["chip", "point"]
    amounts: dict[tuple[Party, Party], float]
    tables: int


def read_flows(
    desk: Desk, suspects: Collection[str], table_ids: Sequence[str], *, by: Actor
) -> Flows:
    by.require(Permission.READ_CASES)
    table_ids = table_ids[:_MOST_TABLES]
    records = filter(None, (read_table(desk.db, table_id) for table_id in table_ids))
    replayed = [paid for paid in map(_chips_paid, records) if paid]
    if replayed:
        paid = (payment for table in replayed for payment in table)
        return Flows("chip", _net(paid, suspects), len(replayed))
    ratings, weight = current_ratings(desk, by=by), desk.settings.rating.weight_seats
    lost = (paid for table_id in table_ids for paid in exchanges_at(ratings, table_id, weight))
    return Flows("point", _net(lost, suspects), len(table_ids))


def _chips_paid(record: TableRecord) -> list[_Payment]:
    try:
        return list(_rounds_paid(record))
    except seotda.SeotdaError:  # It was kept as results-only.
        return []


def _rounds_paid(record: TableRecord) -> Iterator[_Payment]:
    """Each round's losers pay its winners, in proportion to what each won."""
    if not isinstance(record.play, RuledPlay):
        return
    table = seotda.Table(len(record.seats), record.play.rules)
    accounts = [seat.account for seat in record.seats]
    for events in record.play.rounds:
        before = table.chips.copy()
        table.start_round()
        table.play(events)
        net = {name: table.chips[seat] - before[seat] for seat, name in enumerate(accounts)}
        won = {name: chips for name, chips in net.items() if chips > 0}
        for loser in (name for name, chips in net.items() if chips < 0):
            for winner, chips in won.items():
                yield loser, winner, -net[loser] * chips / sum(won.values())


def _net(
    payments: Iterable[_Payment], suspects: Collection[str]
) -> dict[tuple[Party, Party], float]:
    net: dict[tuple[Party, Party], float] = defaultdict(float)
    for giver, taker, amount in payments:
        one, other = (name if name in suspects else None for name in (giver, taker))
        net[one, other] += amount
        net[other, one] -= amount
    largest_first = sorted(net.items(), key=lambda item: -item[1])
    return {pair: amount for pair, amount in largest_first if amount >= 1}
