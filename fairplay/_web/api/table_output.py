"""A stored table as the API gives it."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, model_validator

from fairplay._moderation.tables import State, StoredTable
from seotda import Rules


class SeatOut(BaseModel):
    """`ip` and `device` are raw for an admin, absent for a server, and aliases for the others."""

    account: str
    name: str | None
    rank: int
    ip: str | None = None
    device: str | None = None


class TableOut(BaseModel):
    """`states` has the table after each move, and is empty for a results-only table."""

    table_id: str
    game: str
    rated: bool
    started_at: datetime | None
    ended_at: datetime
    seats: list[SeatOut]
    rules: Rules | None
    rounds: list[list[str]]
    fallback_reason: str | None
    states: list[State]

    @model_validator(mode="before")
    @classmethod
    def _replayed(cls, table: Any) -> Any:
        if not isinstance(table, StoredTable):
            return table
        seats = [
            {"account": seat.account, "name": seat.name, "rank": seat.rank}
            | (table.origins[at]._asdict() if at in table.origins else {})
            for at, seat in enumerate(table.record.seats)
        ]
        replay: dict[str, Any] = {
            "fallback_reason": table.fallback_reason,
            "states": list(table.states()),
        }
        play = table.record.play
        replay["rules"] = getattr(play, "rules", None)
        rounds = play.events if play and not table.fallback_reason else []
        own = {name: getattr(table.record, name) for name in table.record.__match_args__}
        return own | replay | {"seats": seats, "rounds": rounds}
