"""A stored table as each role may see it, and the check of a lobby's addresses."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import select

import seotda
from fairplay._messages.catalog import Message, message
from fairplay._moderation.access import Actor, Permission
from fairplay._moderation.desk import Desk
from fairplay._moderation.refusals import NotFoundError
from fairplay._moderation.texts import as_id
from fairplay._records.addresses import normal_address, shared_part
from fairplay._records.play import RuledPlay
from fairplay._records.record import TableRecord
from fairplay._store import schema
from fairplay._store.database import reading
from fairplay._store.tables import read_table


class Origin(NamedTuple):
    """Raw for an admin, and aliases for anyone else."""

    ip: str | None
    device: str | None


@dataclass(frozen=True, slots=True)
class State:
    """The table after one move. Lists are by seat; a move that ends a round has paid the pot."""

    move: int
    round: int
    event: str
    phase: str
    pot: int
    chips: list[int]
    cards: list[list[str]]
    shown: list[str | None]
    live: list[int]
    to_act: int | None


@dataclass(frozen=True, slots=True)
class StoredTable:
    """``origins`` is by seat, and empty for a role that may see none."""

    record: TableRecord
    origins: dict[int, Origin]
    fallback_reason: str | None  # Why its moves do not replay.

    def states(self) -> Iterator[State]:
        if not isinstance(self.record.play, RuledPlay) or self.fallback_reason:
            return
        table = seotda.Table(len(self.record.seats), self.record.play.rules)
        for events in self.record.play.rounds:
            table.start_round()
            for event in events:
                table.apply(event)
                yield _state(table, event)


class AddressCheck(NamedTuple):
    groups: list[list[str]]
    notice: Message | None


def view_table(desk: Desk, table_id: str, *, by: Actor) -> StoredTable:
    by.require(Permission.READ_PLAY)
    record = read_table(desk.db, table_id)
    if record is None:
        raise NotFoundError("no_table", table=as_id(table_id))
    this, origin = schema.tables.c.table_id == record.table_id, schema.origins.c
    shown = origin.address_alias, origin.device_alias
    if by.may(Permission.ADMINISTER):
        shown = origin.ip, origin.device
    with reading(desk.db) as tx:
        reason = tx.scalar(select(schema.tables.c.fallback_reason).where(this))
        query = select(origin.seat, *shown).join(schema.tables).where(this)
        rows = tx.execute(query).all() if by.may(Permission.READ_CASES) else []
    return StoredTable(record, {seat: Origin(ip, device) for seat, ip, device in rows}, reason)


def check_addresses(seats: Iterable[tuple[str, str | None]], *, by: Actor) -> AddressCheck:
    """Group a lobby's accounts by address. One that is absent or unreadable matches nothing."""
    by.require(Permission.SEND)
    at: dict[str, dict[str, None]] = {}
    for account, ip in seats:
        if address := ip and normal_address(ip):
            at.setdefault(shared_part(address), {})[as_id(account)] = None
    groups = [list(accounts) for accounts in at.values() if len(accounts) > 1]
    sharing = [message("lobby.group", accounts=group) for group in groups]
    return AddressCheck(groups, message("lobby.notice", groups=sharing) if groups else None)


def _state(table: seotda.Table, event: str) -> State:
    seats, legal = range(table.seats), table.legal_actions()
    return State(
        move=table.move,
        round=table.round,
        event=event,
        phase=table.phase,
        pot=table.pot,
        chips=table.chips.copy(),
        cards=[[seotda.DECK[card] for card in table.cards(seat)] for seat in seats],
        shown=[None if card is None else seotda.DECK[card] for card in map(table.shown, seats)],
        live=list(table.live),
        to_act=legal.seat if legal else None,
    )
