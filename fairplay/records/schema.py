"""This module declares the fields of a JSON record, in each of its three forms.

The OpenAPI document is made from these models, and the reader takes the known field names from
them. The reader in `fields` and `play_fields` checks the values by hand, because it must be quick,
repair what it can, and give each fault a cause. A test keeps its checks in agreement with these.
"""

from datetime import datetime
from typing import Annotated, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

import seotda
from fairplay.records.limits import MAX_ID_LENGTH, MAX_SEATS

_Id: TypeAlias = Annotated[str, Field(min_length=1, max_length=MAX_ID_LENGTH)] | int
_Rank: TypeAlias = Annotated[int, Field(ge=1)]
_Chips: TypeAlias = Annotated[int, Field(ge=0, le=10**15)]
_Term: TypeAlias = Annotated[int, Field(ge=1, le=10**9)]


class _Declared(BaseModel):
    # Nothing is validated with these models, so the import need not wait for their validators.
    model_config = ConfigDict(defer_build=True)


class _Seat(_Declared):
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


class RecordRules(_Declared):
    """Each seat's starting chips, the ante, and the most rounds that are played."""

    chips: _Term
    ante: _Term
    rounds: _Term


class RecordRound(_Declared):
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


class _Record(_Declared):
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

# These are the field names that Fairplay knows in a record, in its rules and in a logged round.
TABLE_FIELDS = frozenset(name for form in RECORD_FORMS for name in form.model_fields)
RULE_TERMS = tuple(RecordRules.model_fields)
ROUND_KEYS = tuple(RecordRound.model_fields)
