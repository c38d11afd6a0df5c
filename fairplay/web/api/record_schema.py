"""A table record, as OpenAPI describes it.

These models check nothing: `fairplay.records` reads the body, so that a bad record is
quarantined and the others are stored. A test keeps the two in agreement.
"""

from datetime import datetime
from typing import Annotated, Any, TypeAlias

from pydantic import BaseModel, Field

import seotda
from fairplay.records.fields import MAX_ID_LENGTH
from fairplay.records.limits import MAX_SEATS
from fairplay.web.schemas import reference_to

_Id: TypeAlias = Annotated[str, Field(min_length=1, max_length=MAX_ID_LENGTH)] | int
_Rank: TypeAlias = Annotated[int, Field(ge=1)]
_Chips: TypeAlias = Annotated[int, Field(ge=0, le=10**15)]
_Term: TypeAlias = Annotated[int, Field(ge=1, le=10**9)]


class _Seat(BaseModel):
    account: _Id = Field(description='Once at a table. `7` and `"7"` are one account.')
    name: str | int | None = None
    ip: str | None = Field(None, description="IPv4 or IPv6.")
    device: str | int | None = None
    identity: str | int | None = None


class RankedSeat(_Seat):
    rank: _Rank = Field(description="1 is best, and equal ranks tie.")


class PlayedSeat(_Seat):
    rank: _Rank | None = Field(None, description="1 is best. Worked out from the moves if absent.")
    final_chips: Annotated[int, Field(ge=0)] | None = Field(
        None, description="The table is quarantined if its moves leave the seat another stack."
    )


class RecordRules(BaseModel):
    """Each seat's starting chips, the ante, and the most rounds that are played."""

    chips: _Term
    ante: _Term
    rounds: _Term


class RecordRound(BaseModel):
    """One round as the site's log has it."""

    variant: seotda.Variant
    stacks: list[_Chips | None] = Field(
        description="By seat, before the round. Null for a seat that is not there."
    )
    events: list[str] = Field(
        description="A seat's number, then `ante N`, `deal CARD...`, `show CARD`, `pick CARD CARD`,"
        " `check`, `call [N]`, `bet N`, `raise N`, `die`, `timeout`, `quit`, `rejoin N`, `win N` or"
        " `pay SEAT N`; or `rematch` or `rake N` alone. Any may end in ` @SECONDS`."
    )
    opening_bet: _Chips | None = Field(
        None, description="What each street asks of a seat before anyone has raised."
    )


class _Record(BaseModel):
    table_id: _Id = Field(description="No other table of any game has it.")
    ended_at: datetime = Field(description="Without an offset, it is in the site's time zone.")
    started_at: datetime | None = None
    game: _Id | None = Field(None, description="Each has its own ratings. `seotda` if absent.")
    rated: bool | None = Field(None, description="True if absent.")


class ResultsRecord(_Record):
    """A table of any game, with its ranks and no moves."""

    seats: list[RankedSeat] = Field(min_length=2, max_length=MAX_SEATS)
    rules: None = None
    rounds: None = None


class RuleBookRecord(_Record):
    """A Seotda table that is held to the full rule book."""

    seats: list[PlayedSeat] = Field(min_length=2, max_length=seotda.MAX_SEATS)
    rules: RecordRules
    rounds: list[list[str]] = Field(
        description="Each round's events: a seat's number, then `deal CARD [CARD]`, `show CARD`,"
        " `check`, `call`, `raise N`, `die` or `quit`."
    )


class LoggedRecord(_Record):
    """A Seotda table of any house, whose log says who acted and who was paid."""

    seats: list[PlayedSeat] = Field(min_length=2, max_length=seotda.MAX_LOGGED_SEATS)
    rules: None = None
    rounds: list[RecordRound] = Field(min_length=1)
    cash: bool | None = Field(None, description="True if chips outlive the table.")


RECORD_FORMS: tuple[type[BaseModel], ...] = (LoggedRecord, RuleBookRecord, ResultsRecord)

_EXAMPLE = {
    "table_id": "c1",
    "ended_at": "2026-03-01T21:05:00+09:00",
    "cash": True,
    "seats": [{"account": "mina"}, {"account": "joon"}],
    "rounds": [
        {
            "variant": "two-card",
            "stacks": [9000, 4000],
            "events": [
                *("0 ante 100", "1 ante 100", "0 deal 2Y 6T", "1 deal 4Y 4T"),
                *("0 bet 300", "1 call 300", "rake 40", "1 win 760"),
            ],
        }
    ],
}
_RECORDS = {"type": "array", "items": {"anyOf": list(map(reference_to, RECORD_FORMS))}}
# One media type: openapi-python-client warns of JSON Lines, and with any second type beside an
# array it writes a client that raises TypeError.
RECORDS_BODY: dict[str, Any] = {
    "required": True,
    "description": "An array of records, or JSON Lines with a record on each line. Either may be"
    " packed with gzip. The format is told from the content, whatever its `Content-Type`.",
    "content": {"application/json": {"schema": _RECORDS, "example": [_EXAMPLE]}},
}
