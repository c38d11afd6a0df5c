"""This module reads a cited move from its table, with the cards that a reader may see."""

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import select

from fairplay.core.messages.catalog import Message
from fairplay.replay.positions import faces_of
from fairplay.replay.steps import Step, round_at
from fairplay.store.database import reading
from fairplay.store.schema import tables
from fairplay.store.tables import read_table
from fairplay.store.workspace import Workspace


class SeatCards(NamedTuple):
    """One seat's cards at a cited move. A card is None if the reader may not see it."""

    who: str | Message
    cards: list[tuple[str | None, bool]]  # Each card, and whether it was face up.
    moved: bool
    live: bool


class StoredMove(NamedTuple):
    """A move as the stored table has it. ``step`` is None if the table has no such move."""

    ended_at: datetime
    accounts: list[str]  # By seat.
    round: int | None = None
    step: Step | None = None

    def hands(self, alias: Callable[[str], str | Message] = str) -> list[SeatCards]:
        """Return each seat's cards.

        ``alias`` gives the name to show for an account. If it hides the account's name, only that
        seat's face-up cards are shown.
        """
        if (step := self.step) is None:
            return []
        hands = []
        for at, (account, place) in enumerate(zip(self.accounts, step.before.places, strict=True)):
            if place.cards:
                who, face_up = alias(account), step.after.places[at].face_up
                cards = sorted(place.cards, key=lambda card: card not in face_up)
                faces = [
                    (face if who == account or card in face_up else None, card in face_up)
                    for card, face in zip(cards, faces_of(cards), strict=True)
                ]
                hands.append(SeatCards(who, faces, at == step.seat, place.presence == "live"))
        return hands


class CitedMove(NamedTuple):
    """A move or a table in an evidence file. ``ended_at`` is None if the table was replaced."""

    table_id: str
    move: int | None
    note: Message
    ended_at: datetime | None
    round: int | None
    hands: list[SeatCards]


def read_stored_move(
    workspace: Workspace, table_id: str, move: int | None, as_of: datetime
) -> StoredMove | None:
    """Return a move of a table, or None if the table was removed or replaced after ``as_of``."""
    record = read_table(workspace.db, table_id)
    stored = select(tables.c.imported_at, tables.c.fallback_reason)
    with reading(workspace.db) as tx:
        row = tx.execute(stored.where(tables.c.table_id == table_id)).first()
    if record is None or row is None or row.imported_at > as_of:
        return None
    accounts = [seat.account for seat in record.seats]
    play = None if row.fallback_reason else record.play
    if play is None or move is None or move > sum(map(len, play.events)):
        return StoredMove(record.ended_at, accounts)
    played = round_at(play, len(accounts), move)
    step = next(each for each in played.steps if each.move == move)
    return StoredMove(record.ended_at, accounts, played.number, step)
