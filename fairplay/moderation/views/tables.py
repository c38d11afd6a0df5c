"""This module shows a stored table as each role may see it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import select

from fairplay.moderation.access import audit
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.refusals import NotFoundError
from fairplay.moderation.texts import as_id
from fairplay.records.checking import outcome_of
from fairplay.records.play import LoggedPlay, Play, ReplayResult
from fairplay.records.record import TableRecord
from fairplay.replay.payouts import Payout
from fairplay.replay.positions import Presence, faces_of
from fairplay.replay.steps import SpecialAtWork, Step, step_through
from fairplay.store import schema
from fairplay.store.database import reading, writing
from fairplay.store.tables import read_table
from fairplay.store.voids import Void, read_void
from fairplay.store.workspace import Workspace

# The viewer reads a table at every move, so reads within this time get one audit entry.
_ONE_READING = timedelta(minutes=30)


class Origin(NamedTuple):
    """A seat's address and device: the raw values for an admin, and aliases for anyone else."""

    ip: str | None
    device: str | None
    identity: str | None


@dataclass(frozen=True, slots=True)
class State:
    """The table after one move. Lists are by seat; a move that ends a round has paid the pot.

    `cards` and `shown` are of the round's first deal, and `?` is a card that the log lacks.
    `rematch_cards` are those of its latest rematch, if it has had one. `face_up` and `picked` are
    among the latest cards. `specials` and `payouts` are those that this move brought about.
    """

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
    presence: list[Presence]
    rematches: int
    rematch_cards: list[list[str]] | None
    face_up: list[list[str]]
    picked: list[list[str]]
    specials: list[SpecialAtWork]
    payouts: list[Payout]


@dataclass(frozen=True, slots=True)
class StoredTable:
    """A table to show. ``origins`` is by seat, and is empty for a role that may not see them."""

    record: TableRecord
    origins: dict[int, Origin]
    fallback_reason: str | None  # This says why its moves do not replay.
    void: Void | None

    @property
    def play(self) -> Play | None:
        """The table's moves, or None if they cannot be used."""
        return None if self.fallback_reason else self.record.play

    def logged_outcome(self) -> ReplayResult | None:
        """Replay the table if it has winnings to show, as logged rounds and cash tables do."""
        play = self.play
        has_winnings = isinstance(play, LoggedPlay) or self.record.cash
        return outcome_of(self.record, play.replay) if play and has_winnings else None

    def states(self) -> Iterator[State]:
        """Yield the state after each move."""
        for played in step_through(self.play, len(self.record.seats)) if self.play else ():
            yield from (_state(played.number, step) for step in played.steps)


def view_table(workspace: Workspace, table_id: str, *, by: Actor, now: datetime) -> StoredTable:
    """Return a stored table. If an admin is shown raw addresses, the audit log records that."""
    by.require(Permission.READ_PLAY)
    record = read_table(workspace.db, table_id)
    if record is None:
        raise NotFoundError("no_table", table=as_id(table_id))
    this, origin = schema.tables.c.table_id == record.table_id, schema.origins.c
    shown = origin.address_alias, origin.device_alias, origin.identity_alias
    if by.may(Permission.READ_ADDRESSES):
        shown = origin.ip, origin.device, origin.identity
    with reading(workspace.db) as tx:
        reason = tx.scalar(select(schema.tables.c.fallback_reason).where(this))
        void = read_void(tx, record.table_id)
        query = select(origin.seat, *shown).join(schema.tables).where(this)
        rows = tx.execute(query).all() if by.may(Permission.READ_CASES) else []
    if by.may(Permission.READ_ADDRESSES) and any(any(values) for _, *values in rows):
        entry, table_id = ("addresses_read", None, by, now), record.table_id
        with writing(workspace.db) as tx:
            if not audit.was_just_done(tx, *entry, within=_ONE_READING, table_id=table_id):
                audit.log(tx, *entry, table_id=table_id)
    origins = {seat: Origin(*values) for seat, *values in rows}
    return StoredTable(record, origins, reason, void)


def _state(round_number: int, step: Step) -> State:
    now = step.after
    first_deal = now.first_deal or now.places
    return State(
        move=step.move,
        round=round_number,
        event=step.event,
        phase=now.phase,
        pot=now.pot,
        chips=[place.chips for place in now.places],
        cards=[faces_of(place.cards) for place in first_deal],
        shown=[next(iter(faces_of(place.face_up)), None) for place in first_deal],
        live=list(now.live),
        to_act=now.to_act,
        presence=[place.presence for place in now.places],
        rematches=now.rematches,
        rematch_cards=[faces_of(place.cards) for place in now.places] if now.rematches else None,
        face_up=[faces_of(place.face_up) for place in now.places],
        picked=[faces_of(place.picked) for place in now.places],
        specials=list(step.specials),
        payouts=list(step.payouts),
    )
