"""Deciding a case by way of its preview, reversing that, and judging appeals."""

from datetime import date, datetime, time, tzinfo
from typing import Annotated, Literal, TypeAlias

from fastapi import Form, Request, Response
from pydantic import BaseModel, Field

from fairplay._moderation.case_files import CaseFile, read_case
from fairplay._moderation.decisions import decide_case, preview_decision
from fairplay._moderation.refusals import InvalidError, RefusalError
from fairplay._moderation.reversals import judge_appeal, reverse_decision
from fairplay._moderation.rulings import Ruling
from fairplay._moderation.verdicts import Verb
from fairplay._web.api.inputs import Accounts, PathNumber, Prose
from fairplay._web.console.fields import FormText, lines_of
from fairplay._web.console.guard import WORK, User, guarded_router
from fairplay._web.console.links import see, url
from fairplay._web.console.rendering import page
from fairplay._web.context import Now, TheDesk

router = guarded_router()

_LAST_YEAR = 9000  # Later dates overflow when they change zone.


class Draft(BaseModel):
    """The decision form. A browser sends every field, whichever action is chosen."""

    action: Verb | None = None
    reason: Prose = ""
    accounts: Accounts = Field(default_factory=list)
    primary: str = ""
    until: str = ""
    annul: bool = False
    tables: str = ""

    def ruling(self, zone: tzinfo) -> Ruling:
        if self.action is None:
            raise InvalidError("no_action")
        reset, annul = self.action == "reset", self.annul and self.action != "dismiss"
        return Ruling(
            self.action,
            self.reason,
            self.accounts,
            primary=self.primary if reset else None,
            secondaries=[name for name in self.accounts if name != self.primary] if reset else None,
            until=self._end(zone) if self.action == "suspend" else None,
            annul=annul,
            tables=(lines_of(self.tables) or None) if annul else None,
        )

    def _end(self, zone: tzinfo) -> datetime:
        try:
            day = date.fromisoformat(self.until)
        except ValueError:
            raise InvalidError("until") from None
        return datetime.combine(min(day, date(_LAST_YEAR, 1, 1)), time(), zone)


DraftForm: TypeAlias = Annotated[Draft, Form()]


def first_draft(file: CaseFile) -> Draft:
    """No action is suggested: that choice is the moderator's."""
    case = file.case
    primaries = (name for f in file.flags for name, role in f.roles.items() if role == "primary")
    primary = case.beneficiary or next(primaries, case.accounts[0])
    return Draft(accounts=case.accounts, primary=primary)


@router.post("/cases/{case_id}/preview", openapi_extra=WORK)
def preview(
    request: Request, case_id: PathNumber, draft: DraftForm, desk: TheDesk, by: User, now: Now
) -> Response:
    file = read_case(desk, case_id, by=by, now=now)
    try:
        ruling = draft.ruling(desk.settings.site.zone)
        effects = preview_decision(desk, case_id, ruling, by=by, now=now)
    except RefusalError as error:
        return _refused(request, file, draft, error)
    return page(request, "preview", file=file, case=file.case, draft=draft, preview=effects)


@router.post("/cases/{case_id}/decision", openapi_extra=WORK)
def decide(
    request: Request, case_id: PathNumber, draft: DraftForm, desk: TheDesk, by: User, now: Now
) -> Response:
    try:
        decide_case(desk, case_id, draft.ruling(desk.settings.site.zone), by=by, now=now)
    except RefusalError as error:
        return _refused(request, read_case(desk, case_id, by=by, now=now), draft, error)
    return see(url(f"/cases/{case_id}", done="decided"))


@router.post("/cases/{case_id}/reversal", openapi_extra=WORK)
def reverse(
    case_id: PathNumber, desk: TheDesk, by: User, now: Now, reason: FormText = ""
) -> Response:
    reverse_decision(desk, case_id, reason, by=by, now=now)
    return see(url(f"/cases/{case_id}", done="reversed"))


@router.post("/appeals/{appeal_id}/judgement", openapi_extra=WORK)
def judge(
    appeal_id: PathNumber,
    outcome: Annotated[Literal["upheld", "reversed"], Form()],
    desk: TheDesk,
    by: User,
    now: Now,
    reason: FormText = "",
) -> Response:
    judge_appeal(desk, appeal_id, outcome, reason, by=by, now=now)
    return see(url("/appeals", done=outcome))


def _refused(request: Request, file: CaseFile, draft: Draft, error: RefusalError) -> Response:
    """The form again, with nothing that was typed lost."""
    values = {"file": file, "case": file.case, "draft": draft, "preview": None}
    return page(request, "preview", error.status, refusal=error.said, **values)
