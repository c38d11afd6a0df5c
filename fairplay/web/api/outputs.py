"""This module defines the responses whose shape differs from the value that they report.

Such a response shows only a part of the value, flattens it, or turns a row into an object. Each
model reads the value's attributes of the same names. All other routes return the dataclasses of
`moderation` themselves; see `fairplay.core.api_fields`.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, model_validator, with_config

from fairplay.core.api_fields import ALWAYS_PRESENT, PlayerMessage, StaffMessage
from fairplay.core.policy import FlagKind
from fairplay.detection.flags import Flag, SignalCategory
from fairplay.moderation.access.audit import Entry
from fairplay.moderation.cases.decided import Decision, Terms
from fairplay.moderation.cases.evidence import CaseReason
from fairplay.moderation.cases.queue import Case
from fairplay.moderation.cases.reports import Report, ReportStatus
from fairplay.moderation.decisions.appeals import Appeal, AppealStatus
from fairplay.moderation.decisions.feed import Action, PlannedAction
from fairplay.moderation.decisions.rerating import RatingChange
from fairplay.moderation.views.case_files import CaseFile


class _Output(BaseModel):
    model_config = ConfigDict(from_attributes=True)


def _attributes(value: Any) -> dict[str, Any]:
    return {name: getattr(value, name) for name in value.__match_args__}


class ReportReceipt(_Output):
    """`message` may be shown to the reporter."""

    id: int
    status: ReportStatus
    case_id: int | None
    message: PlayerMessage


class AppealReceipt(_Output):
    id: int
    status: AppealStatus


class PlannedActionOut(_Output):
    """Each type has only its own of the optional fields."""

    type: str
    account: str
    message: PlayerMessage
    until: str | None = None
    game: str | None = None
    rating: float | None = None
    delta: float | None = None
    chips: int | None = None
    appeal_id: int | None = None
    outcome: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _with_details(cls, value: Any) -> Any:
        return (
            _attributes(value) | value.details
            if isinstance(value, Action | PlannedAction)
            else value
        )


class ActionOut(PlannedActionOut):
    id: int
    at: datetime
    case_id: int


class EvidenceOut(_Output):
    table_id: str
    move: int | None
    note: str


class SignalOut(_Output):
    """`basis` is the signal's category. It is null for a signal without one, as an analyst's is."""

    label: str
    weight: float
    basis: SignalCategory | None


class MemberOut(_Output):
    """One account's own evidence. `probability` is null where no model gives one."""

    account: str
    role: str
    probability: float | None
    scheme: str | None
    own_score: float | None
    signals: list[SignalOut]
    tables: list[str]
    evidence: list[EvidenceOut]


class LinkOut(_Output):
    """The facts about two accounts of a `multi_account` flag, with their habits of play."""

    model_config = ConfigDict(extra="allow")

    accounts: list[str]
    probability: float | None
    shared_devices: int
    tables_together: int
    signals: list[SignalOut]


class FlagOut(_Output):
    """As `fairplay flags` gives it, with its roles, signals, comparisons and harm."""

    model_config = ConfigDict(extra="allow")

    kind: FlagKind
    accounts: list[str]
    beneficiary: str | None
    score: float
    queued: bool
    tables: list[str]
    summary: str
    evidence: list[EvidenceOut]
    signals: list[SignalOut]
    members: list[MemberOut]
    links: list[LinkOut]

    @model_validator(mode="before")
    @classmethod
    def _in_words(cls, value: Any) -> Any:
        return value.in_words() if isinstance(value, Flag) else value


class NoticeOut(_Output):
    kind: Literal["same_ip"] = "same_ip"
    table_id: str
    accounts: list[str]
    ended_at: datetime


class RatingOut(_Output):
    game: str
    account: str
    rating: float
    tables: int


@with_config(ALWAYS_PRESENT)
@dataclass(frozen=True, kw_only=True)
class CaseFileOut(Case):
    """A case with its evidence, its history, and the other cases of its accounts."""

    flags: list[FlagOut]
    grounds: list[CaseReason]
    suspect_tables: list[str]
    leads: list[FlagOut]
    lead_tables: list[str]
    voided_tables: list[str]
    reports: list[Report]
    history: list[Entry]
    decision: Decision | None
    earlier_cases: list[int]
    earlier_decisions: list[Decision]
    appeals: list[Appeal]
    related_cases: list[int]

    @model_validator(mode="before")
    @classmethod
    def _flattened(cls, file: Any) -> Any:
        if not isinstance(file, CaseFile):
            return file
        linked = {"earlier_cases": file.earlier_cases, "related_cases": file.related_cases}
        return (
            _attributes(file.case) | _attributes(file) | linked | {"lead_tables": file.lead_tables}
        )


class PreviewOut(_Output):
    """Send `version` and `digest` with the decision, and it is made only if it is still this."""

    version: int
    digest: str
    terms: Terms
    changes: list[RatingChange]
    actions: list[PlannedActionOut]
    warnings: list[StaffMessage]
    unexplained: list[str]


class ScanOut(_Output):
    id: int
    status: Literal["running", "done", "failed"]
    started_at: datetime
    finished_at: datetime | None
    reason: str | None
    report: dict[str, Any] | None
