"""What the API gives. Each model reads the like-named attributes of a value of `moderation`."""

from contextvars import ContextVar
from datetime import datetime
from typing import Annotated, Any, Generic, Literal, TypeAlias, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from fairplay.core.messages.catalog import Message, render
from fairplay.core.policy import FlagKind
from fairplay.core.settings import SiteSettings
from fairplay.detection.flags import Flag, SignalCategory
from fairplay.moderation.cases.decided import Terms
from fairplay.moderation.cases.labels import LabelName
from fairplay.moderation.decisions.appeals import AppealJudgement
from fairplay.moderation.decisions.feed import Action, PlannedAction
from fairplay.moderation.decisions.rerating import RatingChange
from fairplay.moderation.views.case_files import CaseFile
from fairplay.moderation.views.tables import UnreadableAddress

_Item = TypeVar("_Item")

SITE: ContextVar[SiteSettings] = ContextVar("site")  # Of the request that is being answered.


def _in_english(said: Message | str) -> str:
    return said if isinstance(said, str) else render(said, zone=SITE.get().zone)


def _for_players(said: Message | str) -> str:
    site = SITE.get()
    return said if isinstance(said, str) else render(said, site.language, site.zone)


Words: TypeAlias = Annotated[str, BeforeValidator(_in_english)]
PlayersWords: TypeAlias = Annotated[str, BeforeValidator(_for_players)]


class _Output(BaseModel):
    model_config = ConfigDict(from_attributes=True)


def _attributes(value: Any) -> dict[str, Any]:
    return {name: getattr(value, name) for name in value.__match_args__}


class PageOut(_Output, Generic[_Item]):
    items: list[_Item]
    next: int | None


class AddressCheckOut(_Output):
    """`unreadable` lists the seats whose `ip` is not one address. They match no other seat."""

    groups: list[list[str]]
    notice: PlayersWords | None
    unreadable: list[UnreadableAddress]


class ReportReceipt(_Output):
    """`message` may be shown to the reporter."""

    id: int
    status: Literal["closed", "waiting", "open", "noted"]
    case_id: int | None
    message: PlayersWords


class ReadingOut(_Output):
    """The engine's reading of a move, in expected chips."""

    account: str
    cost: float
    paid: str | None
    gain: float
    usual: float | None
    thrown: bool
    note: Words


class ReportOut(ReportReceipt):
    at: datetime
    reporter: str
    accounts: list[str]
    reason: str
    table_id: str | None
    move: int | None
    text: str | None
    reading: ReadingOut | None


class AppealReceipt(_Output):
    id: int
    status: Literal["open", "upheld", "reversed"]


class OrderOut(_Output):
    """Each type has only its own of the optional fields."""

    type: str
    account: str
    message: PlayersWords
    until: str | None = None
    game: str | None = None
    rating: float | None = None
    delta: float | None = None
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


class ActionOut(OrderOut):
    id: int
    at: datetime
    case_id: int


class EvidenceOut(_Output):
    table_id: str
    move: int | None
    note: str


class SignalOut(_Output):
    """`basis` is what it rests on, and null if the signal has no category, as with an analyst's."""

    label: str
    weight: float
    basis: SignalCategory | None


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


class EntryOut(_Output):
    id: int
    at: datetime
    actor: str | None
    action: str
    case_id: int | None
    reason: str | None
    details: dict[str, Any]


class DecisionOut(_Output):
    """`lifted` are the accounts for which alone it was reversed."""

    id: int
    case_id: int
    at: datetime
    actor: str
    reason: str
    reversed: bool
    lifted: list[str]
    terms: Terms


class AppealOut(AppealReceipt):
    """`decision` is the one that it is against, and `version` is its case's."""

    at: datetime
    case_id: int
    version: int
    account: str
    text: str
    decision: DecisionOut
    judgement: AppealJudgement | None


class LabelOut(_Output):
    id: int
    label: LabelName
    accounts: list[str]
    reason: str
    author: str
    at: datetime
    until: datetime | None
    lifted_at: datetime | None


class GroundOut(_Output):
    kind: str
    accounts: list[str]
    tables: list[str]
    note: Words


class CaseOut(_Output):
    """`unsupported`: it is open and rests on scans alone, and the latest did not queue it."""

    id: int
    status: Literal["open", "decided", "merged"]
    kinds: list[str]
    accounts: list[str]
    beneficiary: str | None
    score: float
    harm: float
    harm_chips: float
    summary: Words
    opened_at: datetime
    scan: int | None
    claimed_by: str | None
    claimed_until: datetime | None
    merged_into: int | None
    unsupported: bool
    version: int
    labels: list[LabelOut]
    different_people: list[tuple[str, str]]
    trusted: bool


class CaseFileOut(CaseOut):
    flags: list[FlagOut]
    grounds: list[GroundOut]
    suspect_tables: list[str]
    voided_tables: list[str]
    reports: list[ReportOut]
    history: list[EntryOut]
    decision: DecisionOut | None
    earlier_cases: list[int]
    earlier_decisions: list[DecisionOut]
    appeals: list[AppealOut]
    related_cases: list[int]

    @model_validator(mode="before")
    @classmethod
    def _flattened(cls, file: Any) -> Any:
        if not isinstance(file, CaseFile):
            return file
        linked = {"earlier_cases": file.earlier_cases, "related_cases": file.related_cases}
        return _attributes(file.case) | _attributes(file) | linked


class PreviewOut(_Output):
    """Send `version` and `digest` with the decision, and it is made only if it is still this."""

    version: int
    digest: str
    terms: Terms
    changes: list[RatingChange]
    actions: list[OrderOut]
    warnings: list[Words]


class ReviewPreviewOut(_Output):
    """`lifted` are the accounts whose sanctions would end; `reopens` is whether the case would."""

    version: int
    digest: str
    decision: DecisionOut
    lifted: list[str]
    reopens: bool
    changes: list[RatingChange]
    actions: list[OrderOut]


class AccountOut(_Output):
    account: str
    name: str | None
    status: Literal["active", "suspended", "removed"]
    suspended_until: datetime | None
    ratings: dict[str, float]
    cases: list[int]
    decisions: list[DecisionOut]
    labels: list[LabelOut]


class ScanOut(_Output):
    id: int
    status: Literal["running", "done", "failed"]
    started_at: datetime
    finished_at: datetime | None
    reason: str | None
    report: dict[str, Any] | None


class ErasedOut(_Output):
    """`message` says why aliases were kept, if they were."""

    seats: int
    quarantined: int
    aliases_kept: bool
    open_cases: list[int]
    message: Words | None
