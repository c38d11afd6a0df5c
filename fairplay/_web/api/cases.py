"""The routes for working cases and judging appeals."""

from typing import Literal

from fastapi import Response
from fastapi.responses import HTMLResponse

from fairplay._moderation import appeals, cases, casework, decisions, reversals
from fairplay._moderation.access import Permission
from fairplay._moderation.case_files import read_case
from fairplay._moderation.evidence_files import Audience
from fairplay._moderation.reversals import Review
from fairplay._web.api import inputs, outputs
from fairplay._web.api.guard import Caller, guarded_router, needs
from fairplay._web.api.inputs import Paging, PathNumber, QueryText, Since
from fairplay._web.api.outputs import AppealOut, CaseFileOut, PageOut
from fairplay._web.context import Now, TheDesk
from fairplay._web.export import as_download, export_case

router = guarded_router("cases")

_READ, _WORK = needs(Permission.READ_CASES), needs(Permission.MODERATE)


@router.get("/cases", openapi_extra=_READ, response_model=PageOut[outputs.CaseOut])
def list_cases(
    window: Paging,
    desk: TheDesk,
    by: Caller,
    now: Now,
    since: Since,
    status: cases.CaseStatus | None = None,
    account: QueryText = None,
    kind: cases.CaseKind | None = None,
    search: QueryText = None,
    claimed_by: QueryText = None,
    unclaimed: bool = False,
) -> object:
    """The queue: by strength of evidence, then harm done, then the beneficiary's rating.

    Cases that the latest scan no longer supports come last. `since` goes by when they opened.
    """
    wanted = cases.CaseFilter(status, account, kind, search, claimed_by, unclaimed, since)
    return cases.list_cases(desk, wanted, window, by=by, now=now)


@router.post("/cases", openapi_extra=_WORK, response_model=CaseFileOut)
def open_case(case: inputs.NewCase, desk: TheDesk, by: Caller, now: Now) -> object:
    """Open a case by hand, or add to the open one on the same suspects."""
    case_id = casework.open_case_by_hand(desk, **case.model_dump(), by=by, now=now)
    return read_case(desk, case_id, by=by, now=now)


@router.get("/cases/{case_id}", openapi_extra=_READ, response_model=CaseFileOut)
def show_case(case_id: PathNumber, desk: TheDesk, by: Caller, now: Now) -> object:
    """A case with its flags, reports and history, and earlier decisions on its accounts."""
    return read_case(desk, case_id, by=by, now=now)


@router.get("/cases/{case_id}/export", openapi_extra=_READ, response_class=HTMLResponse)
def export_evidence(
    case_id: PathNumber,
    desk: TheDesk,
    by: Caller,
    now: Now,
    lang: Literal["en", "ko"] | None = None,
    audience: Audience = "staff",
) -> Response:
    """The evidence file, as one page of HTML. `lang` is the site's by default."""
    return as_download(
        export_case(desk, case_id, lang, audience, by=by, now=now), case_id, audience
    )


@router.post("/cases/{case_id}/claim", openapi_extra=_WORK, response_model=CaseFileOut)
def claim_case(case_id: PathNumber, desk: TheDesk, by: Caller, now: Now) -> object:
    """Keep others from deciding it for a while. 409 names whoever holds it."""
    casework.claim_case(desk, case_id, by=by, now=now)
    return read_case(desk, case_id, by=by, now=now)


@router.post("/cases/{case_id}/release", openapi_extra=_WORK, response_model=CaseFileOut)
def release_case(case_id: PathNumber, desk: TheDesk, by: Caller, now: Now) -> object:
    """Give up a claim. An admin may end anyone's."""
    casework.release_case(desk, case_id, by=by, now=now)
    return read_case(desk, case_id, by=by, now=now)


@router.post("/cases/{case_id}/comments", openapi_extra=_WORK, response_model=CaseFileOut)
def comment_on_case(
    case_id: PathNumber, comment: inputs.Comment, desk: TheDesk, by: Caller, now: Now
) -> object:
    """Add a comment to the case's history."""
    casework.comment_on_case(desk, case_id, comment.text, by=by, now=now)
    return read_case(desk, case_id, by=by, now=now)


@router.post("/cases/{case_id}/preview", openapi_extra=_WORK, response_model=outputs.PreviewOut)
def preview_decision(
    case_id: PathNumber, draft: inputs.DraftDecision, desk: TheDesk, by: Caller, now: Now
) -> object:
    """The rating changes and actions that a decision would bring. Nothing is stored."""
    ruling = draft.ruling(desk.settings.site.zone)
    return decisions.preview_decision(desk, case_id, ruling, by=by, now=now)


@router.post("/cases/{case_id}/decision", openapi_extra=_WORK, response_model=CaseFileOut)
def decide_case(
    case_id: PathNumber, decision: inputs.NewDecision, desk: TheDesk, by: Caller, now: Now
) -> object:
    """409 if it is decided, has changed since `version`, or another's claim holds."""
    decisions.decide_case(desk, case_id, decision.ruling(desk.settings.site.zone), by=by, now=now)
    return read_case(desk, case_id, by=by, now=now)


@router.post(
    "/cases/{case_id}/reversal/preview",
    openapi_extra=_WORK,
    response_model=outputs.ReviewPreviewOut,
)
def preview_reversal(
    case_id: PathNumber, draft: inputs.DraftReversal, desk: TheDesk, by: Caller, now: Now
) -> object:
    """What reversing the decision would bring. Nothing is stored."""
    return reversals.preview_review(desk, Review(case_id, **draft.model_dump()), by=by, now=now)


@router.post("/cases/{case_id}/reversal", openapi_extra=_WORK, response_model=CaseFileOut)
def reverse_decision(
    case_id: PathNumber, reversal: inputs.Reversal, desk: TheDesk, by: Caller, now: Now
) -> object:
    """Undo the decision and open the case again. Without an open appeal, only an admin may."""
    reversals.reverse_decision(desk, case_id, **reversal.model_dump(), by=by, now=now)
    return read_case(desk, case_id, by=by, now=now)


@router.post("/different-people", openapi_extra=_WORK, status_code=204)
def mark_different_people(
    mark: inputs.DifferentPeople, desk: TheDesk, by: Caller, now: Now
) -> None:
    """Record that no two of these accounts are one person."""
    casework.mark_different_people(desk, **mark.model_dump(), by=by, now=now)


@router.get("/appeals", openapi_extra=_WORK, response_model=PageOut[AppealOut])
def list_appeals(
    window: Paging, desk: TheDesk, by: Caller, status: appeals.AppealStatus | None = None
) -> object:
    """Oldest first."""
    return appeals.list_appeals(desk, window, by=by, status=status)


@router.post(
    "/appeals/{appeal_id}/preview", openapi_extra=_WORK, response_model=outputs.ReviewPreviewOut
)
def preview_judgement(
    appeal_id: PathNumber, draft: inputs.DraftJudgement, desk: TheDesk, by: Caller, now: Now
) -> object:
    """What a judgement would bring. Nothing is stored."""
    review = Review(appeal_id=appeal_id, **draft.model_dump())
    return reversals.preview_review(desk, review, by=by, now=now)


@router.post("/appeals/{appeal_id}/judgement", openapi_extra=_WORK, response_model=AppealOut)
def judge_appeal(
    appeal_id: PathNumber, judgement: inputs.Judgement, desk: TheDesk, by: Caller, now: Now
) -> object:
    """Uphold or reverse the decision. Whoever made it may do neither."""
    review = Review(appeal_id=appeal_id, **judgement.model_dump())
    reversals.review_decision(desk, review, by=by, now=now)
    return appeals.read_appeal(desk, appeal_id, by=by)
