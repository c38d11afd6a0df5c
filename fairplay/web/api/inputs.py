"""This module defines the request bodies and query parameters of the API."""

import re
from datetime import UTC, datetime, tzinfo
from typing import Annotated, TypeAlias

from fastapi import Depends, Path, Query
from pydantic import BaseModel, BeforeValidator, Field

from fairplay.core.policy import CaseKind, DecisionAction
from fairplay.moderation.cases.labels import LabelName
from fairplay.moderation.cases.triage import ReportReason
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.moderation.decisions.reversals import Outcome, Scope
from fairplay.moderation.pages import PageRequest
from fairplay.moderation.refusals import InvalidError
from fairplay.records.limits import MAX_ID_LENGTH
from fairplay.records.times import read_time
from fairplay.records.values import quoted
from fairplay.web.context import TheWorkspace

_LARGEST = 2**53  # Every JSON reader and both databases hold integers up to this one exactly.
# Times outside these years overflow when they are converted to another time zone.
_FIRST_YEAR, _LAST_YEAR = 2, 9998

# As in records, a JSON integer is read as its text.
Id: TypeAlias = Annotated[
    str,
    Field(min_length=1, max_length=MAX_ID_LENGTH),
    BeforeValidator(lambda value: str(value) if type(value) is int else value),
]
Accounts: TypeAlias = Annotated[list[Id], Field(max_length=1000)]
MOST_SUSPECTS = 10_000  # A decision can list this many accounts. A farm may have thousands.
Suspects: TypeAlias = Annotated[list[Id], Field(max_length=MOST_SUSPECTS)]
FewAccounts: TypeAlias = Annotated[list[Id], Field(min_length=1, max_length=50)]
Tables: TypeAlias = Annotated[list[Id], Field(max_length=50_000)]
Prose: TypeAlias = Annotated[str, Field(max_length=10_000)]
Number: TypeAlias = Annotated[int, Field(ge=0, le=_LARGEST)]
PathNumber: TypeAlias = Annotated[int, Path(ge=0, le=_LARGEST)]
QueryNumber: TypeAlias = Annotated[int | None, Query(ge=0, le=_LARGEST)]
QueryText: TypeAlias = Annotated[str | None, Query(max_length=MAX_ID_LENGTH)]
Time: TypeAlias = Annotated[str, Field(max_length=100, examples=["2030-01-31T00:00:00Z"])]
Digest: TypeAlias = Annotated[str, Field(max_length=100)]


def time_of(text: str | None, zone: tzinfo, field: str) -> datetime | None:
    """Parse a time. A time without an offset is in ``zone``.

    Raises `InvalidError`, which names the ``field``, if the text is not a usable time.
    """
    if text is None:
        return None
    try:
        time = read_time(text, zone).astimezone(UTC)
    except (ValueError, OverflowError):
        raise InvalidError("time", field=field) from None
    if not _FIRST_YEAR <= time.year <= _LAST_YEAR:
        raise InvalidError("time", field=field)
    return time


async def _since(
    workspace: TheWorkspace,
    since: Annotated[QueryText, Query(description="From this time or date on.")] = None,
) -> datetime | None:
    # URL decoding turns the plus sign of an offset into a space, so it is put back here.
    text = re.sub(r"(?<=:\d\d)(\.\d+)? (?=\d\d:\d\d$)", r"\1+", since) if since else None
    return time_of(text, workspace.settings.site.zone, "since")


Since: TypeAlias = Annotated[datetime | None, Depends(_since)]


async def _page_request(
    workspace: TheWorkspace,
    limit: Annotated[int, Query(ge=1, description="Cut down to the site's largest page.")] = 100,
    after: Annotated[
        int | None, Query(ge=0, le=_LARGEST, description="The `next` of the page before.")
    ] = None,
) -> PageRequest:
    return PageRequest(min(limit, workspace.settings.service.max_page_size), after)


Paging: TypeAlias = Annotated[PageRequest, Depends(_page_request)]


class LobbySeat(BaseModel):
    """An `ip` that is not one address matches no other seat, and the answer lists it."""

    account: Id
    ip: Annotated[
        str | None, BeforeValidator(lambda ip: ip if isinstance(ip, str | None) else quoted(ip))
    ] = None


class Lobby(BaseModel):
    seats: Annotated[list[LobbySeat], Field(max_length=1000)]


class VoidRequest(BaseModel):
    """The tables to void or to reinstate, and the reason for the audit log."""

    tables: Annotated[list[Id], Field(min_length=1, max_length=50_000)]
    reason: Prose


class NewReport(BaseModel):
    reporter: Id
    accounts: FewAccounts
    reason: ReportReason
    table_id: Id | None = None
    move: Number | None = None
    text: Prose | None = None


class NewAppeal(BaseModel):
    account: Id
    case_id: Number
    text: Prose


class DraftReversal(BaseModel):
    """A reversal to preview, which needs no reason yet.

    If `version` or `digest` is given and no longer matches, the answer is 409.
    """

    reason: Prose | None = None
    version: Number | None = None
    digest: Digest | None = None


class Reversal(DraftReversal):
    reason: Prose


class DraftJudgement(DraftReversal):
    """A judgement to preview.

    `outcome` says what becomes of the decision, and `scope` for whom it is reversed.
    """

    outcome: Outcome
    scope: Scope = "everyone"


class Judgement(DraftJudgement):
    reason: Prose


class NewLabel(BaseModel):
    label: LabelName
    accounts: Accounts
    reason: Prose
    until: Time | None = None


class Lifting(BaseModel):
    reason: Prose


class NewCase(BaseModel):
    accounts: FewAccounts
    reason: Prose
    kind: CaseKind = "other"
    tables: Tables = []
    from_lead: bool = False


class Comment(BaseModel):
    text: Prose


class DifferentPeople(BaseModel):
    """A statement that accounts belong to different people. `different: false` withdraws it."""

    accounts: FewAccounts
    reason: Prose
    different: bool = True
    case_id: Number | None = None


class Erasure(BaseModel):
    account: Id


class DraftDecision(BaseModel):
    """A decision to preview, which needs no reason yet.

    If `version` or `digest` is given and no longer matches, the answer is 409.
    """

    action: DecisionAction
    reason: Prose | None = None
    accounts: Suspects | None = None
    primary: Id | None = None
    secondaries: Suspects | None = None
    until: Time | None = None
    annul: bool | None = None
    tables: Tables | None = None
    repay: Suspects | None = None
    annul_leads: bool = False
    refund_chips: bool = False
    offence: CaseKind | None = None
    player_message: Prose | None = None
    version: Number | None = None
    digest: Digest | None = None

    def as_request(self, zone: tzinfo) -> DecisionRequest:
        given = self.model_dump(exclude={"until", "annul"})
        return DecisionRequest(**given, until=self._until(zone), annul=bool(self.annul))

    def _until(self, zone: tzinfo) -> datetime | None:
        try:
            return None if self.until is None else read_time(self.until, zone)
        except ValueError:
            raise InvalidError("until") from None


class NewDecision(DraftDecision):
    """A decision. By default it covers all of the case's `accounts` and suspect `tables`."""

    reason: Prose
