"""This module defines the API's routes for quarantine and discrepancies."""

from dataclasses import asdict, dataclass
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from fairplay.core.messages.catalog import render
from fairplay.moderation.access.roles import Permission
from fairplay.moderation.operations import quarantine_review
from fairplay.moderation.pages import Page
from fairplay.records.causes import HOUSE_RULES
from fairplay.records.summary import DiscrepancyCause, title_of, title_of_discrepancy
from fairplay.store.quarantine import QuarantineFilter
from fairplay.web.api.guard import Caller, guarded_router, needs
from fairplay.web.api.inputs import Id, Number, Paging, Prose, QueryText
from fairplay.web.context import Now, TheWorkspace

router = guarded_router("quarantine")

_READ = needs(Permission.READ_CASES)


class _Refusal(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    cause: str
    file: str
    line: int
    table_id: str | None
    move: int | None
    reason: str


class QuarantinedOut(_Refusal):
    id: int


class CauseOut(_Refusal):
    """`count` records have this cause. The other fields describe the first of them."""

    title: str
    count: int
    house_rules: Annotated[bool, Field(description="Logged rounds may be what the site needs.")]


@dataclass(frozen=True)
class DiscrepancyCauseOut(DiscrepancyCause):
    """`count` rounds have this cause, with `chips` at stake in all.

    `table_id`, `round` and `move` say where the first of them is.
    """

    title: str


class CausesOut(BaseModel):
    causes: list[CauseOut]
    discrepancies: list[DiscrepancyCauseOut]
    through: Annotated[int, Field(description="No record that is counted has a higher id.")]


class Discard(BaseModel):
    """Selects the records that match every field given, or `all` records.

    A record with an id above `through` is never discarded.
    """

    # Ignoring a misspelt field would discard more records.
    model_config = ConfigDict(extra="forbid")

    through: Number
    cause: Prose | None = None
    table_id: Id | None = None
    file: Prose | None = None
    id: Number | None = None
    all: bool = False

    @model_validator(mode="after")
    def _says_which(self) -> Self:
        if self.all == (self.selection() != QuarantineFilter(through=self.through)):
            raise ValueError("give cause, table_id, file or id, or else all")
        return self

    def selection(self) -> QuarantineFilter:
        return QuarantineFilter(self.cause, self.table_id, self.file, self.id, self.through)


class DiscardedOut(BaseModel):
    discarded: int


@router.get("/quarantine", openapi_extra=_READ, response_model=Page[QuarantinedOut])
def list_quarantine(
    window: Paging,
    workspace: TheWorkspace,
    by: Caller,
    cause: QueryText = None,
    table_id: QueryText = None,
    file: QueryText = None,
) -> object:
    """List the records in quarantine, newest first and without their text."""
    return quarantine_review.list_quarantine(
        workspace.db, window, QuarantineFilter(cause, table_id, file), by=by
    )


@router.get("/quarantine/causes", openapi_extra=_READ, response_model=CausesOut)
def list_causes(workspace: TheWorkspace, by: Caller) -> object:
    """Count quarantined records and stored tables' discrepancies by cause, commonest first."""
    found = quarantine_review.read_overview(workspace.db, by=by)
    causes = [
        asdict(it) | {"title": render(title_of(it.cause)), "house_rules": it.cause in HOUSE_RULES}
        for it in found.causes
    ]
    discrepancies = [
        asdict(it) | {"title": render(title_of_discrepancy(it))} for it in found.discrepancies
    ]
    return {"causes": causes, "discrepancies": discrepancies, "through": found.through}


@router.post("/quarantine/discards", openapi_extra=needs(Permission.ADMINISTER))
def discard_records(
    discard: Discard, workspace: TheWorkspace, by: Caller, now: Now
) -> DiscardedOut:
    """Delete records from quarantine. Take `through` from the causes, or a listed record's id."""
    return DiscardedOut(
        discarded=quarantine_review.discard(workspace.db, discard.selection(), by=by, now=now)
    )
