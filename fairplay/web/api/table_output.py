"""This module defines the form in which the API returns a stored table."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, model_validator

from fairplay.moderation.views.tables import State, StoredTable
from fairplay.records.play import LoggedPlay, RuledPlay
from fairplay.store.voids import Void
from seotda import Rules, Variant


class SeatOut(BaseModel):
    """A seat. `ip`, `device` and `identity` are raw for an admin, absent for a server, and aliases
    for others."""

    account: str
    name: str | None
    rank: int
    ip: str | None = None
    device: str | None = None
    identity: str | None = None


class RoundTermsOut(BaseModel):
    """The terms of a logged round. A stack is null for a seat that is not in the round."""

    model_config = ConfigDict(from_attributes=True)

    variant: Variant
    stacks: list[int | None]
    opening_bet: int


class DiscrepancyOut(BaseModel):
    """A round whose payout departs from the hand ranking.

    `move` is the round's last move. For a `showdown`, `favoured` and `paid` are sorts of hand.
    """

    model_config = ConfigDict(from_attributes=True)

    round: int
    move: int
    kind: Literal["unpaid", "undecided", "dead_seat", "showdown"]
    chips: int
    favoured: str
    paid: str


class TableOut(BaseModel):
    """A stored table. `void` is null unless the table has been voided.

    `states` has the state after each move, and is empty for a results-only table. Logged rounds
    have no `rules`, and only they have `round_terms`, `net` (by seat) and `unpaid`.
    """

    table_id: str
    game: str
    rated: bool
    cash: bool
    started_at: datetime | None
    ended_at: datetime
    seats: list[SeatOut]
    rules: Rules | None
    rounds: list[list[str]]
    round_terms: list[RoundTermsOut] | None
    net: list[int] | None
    unpaid: int | None
    discrepancies: list[DiscrepancyOut]
    fallback_reason: str | None
    void: Void | None
    states: list[State]

    @model_validator(mode="before")
    @classmethod
    def _replayed(cls, table: Any) -> Any:
        """Replay a stored table and flatten it into this model's fields."""
        if not isinstance(table, StoredTable):
            return table
        record, play, outcome = table.record, table.play, table.logged_outcome()
        seats = [
            {"account": seat.account, "name": seat.name, "rank": seat.rank}
            | (table.origins[at]._asdict() if at in table.origins else {})
            for at, seat in enumerate(record.seats)
        ]
        return {name: getattr(record, name) for name in record.__match_args__} | {
            "seats": seats,
            "rules": record.play.rules if isinstance(record.play, RuledPlay) else None,
            "rounds": play.events if play else [],
            "round_terms": play.rounds if isinstance(play, LoggedPlay) else None,
            "net": outcome.net if outcome else None,
            "unpaid": outcome.unpaid if outcome else None,
            "discrepancies": outcome.discrepancies if outcome else [],
            "fallback_reason": table.fallback_reason,
            "void": table.void,
            "states": list(table.states()),
        }
