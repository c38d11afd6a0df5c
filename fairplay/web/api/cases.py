"""This module defines the API's routes for working on cases and judging appeals."""

from typing import Literal

from fastapi import Response
from fastapi.responses import HTMLResponse

from fairplay.core.policy import CaseKind
from fairplay.moderation.access.roles import Permission
from fairplay.moderation.cases import casework, queue
from fairplay.moderation.decisions import appeals, deciding, reversals
from fairplay.moderation.decisions.reversals import Review
from fairplay.moderation.pages import Page
from fairplay.moderation.views.case_files import read_case
from fairplay.moderation.views.evidence_files import Audience
from fairplay.web.api import inputs, outputs
from fairplay.web.api.guard import Caller, guarded_router, needs
from fairplay.web.api.inputs import Paging, PathNumber, QueryText, Since
from fairplay.web.api.outputs import CaseFileOut
from fairplay.web.context import Now, TheWorkspace
from fairplay.web.export import as_download, export_case

router = guarded_router("cases")

_READ, _WORK = needs(Permission.READ_CASES), needs(Permission.MODERATE)
_REVIEW_PREVIEW = reversals.ReviewPreview[outputs.PlannedActionOut]


@router.get("/cases", openapi_extra=_READ)
def list_cases(
    paging: Paging,
    workspace: TheWorkspace,
    by: Caller,
    now: Now,
    since: Since,
    status: queue.CaseStatus | None = None,
    account: QueryText = None,
    kind: CaseKind | None = None,
    search: QueryText = None,
    claimed_by: QueryText = None,
    unclaimed: bool = False,
) -> Page[queue.Case]:
    """List cases by strength of evidence, then by harm, then by the beneficiary's rating.

    Cases that the latest scan no longer supports come last. `since` applies to the time when a case
    was opened.
    """
    wanted = queue.CaseFilter(status, account, kind, search, claimed_by, unclaimed, since)
    return queue.list_cases(workspace, wanted, paging, by=by, now=now)


@router.post("/cases", openapi_extra=_WORK, response_model=CaseFileOut)
def open_case(case: inputs.NewCase, workspace: TheWorkspace, by: Caller, now: Now) -> object:
    """Open a case by hand, or add to the open one on the same suspects."""
    case_id = casework.open_case_by_hand(workspace, **case.model_dump(), by=by, now=now)
    return read_case(workspace, case_id, by=by, now=now)


@router.get("/cases/{case_id}", openapi_extra=_READ, response_model=CaseFileOut)
def show_case(case_id: PathNumber, workspace: TheWorkspace, by: Caller, now: Now) -> object:
    """Get a case with its flags, reports and history, and earlier decisions on its accounts."""
    return read_case(workspace, case_id, by=by, now=now)


@router.get("/cases/{case_id}/export", openapi_extra=_READ, response_class=HTMLResponse)
def export_evidence(
    case_id: PathNumber,
    workspace: TheWorkspace,
    by: Caller,
    now: Now,
    lang: Literal["en", "ko"] | None = None,
    audience: Audience = "staff",
    account: QueryText = None,
) -> Response:
    """Get the evidence file, as one page of HTML. `lang` defaults to the site's language.

    A player's copy is for one `account`, which may be left out if only one can be meant.
    """
    text = export_case(workspace, case_id, lang, audience, account, by=by, now=now)
    return as_download(text, case_id, audience, account)


@router.post("/cases/{case_id}/claim", openapi_extra=_WORK, response_model=CaseFileOut)
def claim_case(case_id: PathNumber, workspace: TheWorkspace, by: Caller, now: Now) -> object:
    """Claim a case, so that others cannot decide it for a while. A 409 names its holder."""
    casework.claim_case(workspace, case_id, by=by, now=now)
    return read_case(workspace, case_id, by=by, now=now)


@router.post("/cases/{case_id}/release", openapi_extra=_WORK, response_model=CaseFileOut)
def release_case(case_id: PathNumber, workspace: TheWorkspace, by: Caller, now: Now) -> object:
    """Give up a claim. An admin may end anyone's."""
    casework.release_case(workspace, case_id, by=by, now=now)
    return read_case(workspace, case_id, by=by, now=now)


@router.post("/cases/{case_id}/comments", openapi_extra=_WORK, response_model=CaseFileOut)
def comment_on_case(
    case_id: PathNumber, comment: inputs.Comment, workspace: TheWorkspace, by: Caller, now: Now
) -> object:
    """Add a comment to the case's history."""
    casework.comment_on_case(workspace, case_id, comment.text, by=by, now=now)
    return read_case(workspace, case_id, by=by, now=now)


@router.post("/cases/{case_id}/preview", openapi_extra=_WORK, response_model=outputs.PreviewOut)
def preview_decision(
    case_id: PathNumber, draft: inputs.DraftDecision, workspace: TheWorkspace, by: Caller, now: Now
) -> object:
    """Show the rating changes and actions that a decision would cause. Nothing is stored."""
    asked = draft.as_request(workspace.settings.site.zone)
    return deciding.preview_decision(workspace, case_id, asked, by=by, now=now)


@router.post("/cases/{case_id}/decision", openapi_extra=_WORK, response_model=CaseFileOut)
def decide_case(
    case_id: PathNumber, decision: inputs.NewDecision, workspace: TheWorkspace, by: Caller, now: Now
) -> object:
    """Decide a case.

    The answer is 409 if the case is already decided, has changed since `version`, or is claimed by
    someone else.
    """
    deciding.decide_case(
        workspace, case_id, decision.as_request(workspace.settings.site.zone), by=by, now=now
    )
    return read_case(workspace, case_id, by=by, now=now)


@router.post(
    "/cases/{case_id}/reversal/preview",
    openapi_extra=_WORK,
    response_model=_REVIEW_PREVIEW,
)
def preview_reversal(
    case_id: PathNumber, draft: inputs.DraftReversal, workspace: TheWorkspace, by: Caller, now: Now
) -> object:
    """Show what reversing the decision would cause. Nothing is stored."""
    return reversals.preview_review(
        workspace, Review(case_id, **draft.model_dump()), by=by, now=now
    )


@router.post("/cases/{case_id}/reversal", openapi_extra=_WORK, response_model=CaseFileOut)
def reverse_decision(
    case_id: PathNumber, reversal: inputs.Reversal, workspace: TheWorkspace, by: Caller, now: Now
) -> object:
    """Undo the decision and open the case again. Without an open appeal, only an admin may."""
    reversals.reverse_decision(workspace, case_id, **reversal.model_dump(), by=by, now=now)
    return read_case(workspace, case_id, by=by, now=now)


@router.post("/different-people", openapi_extra=_WORK, status_code=204)
def mark_different_people(
    mark: inputs.DifferentPeople, workspace: TheWorkspace, by: Caller, now: Now
) -> None:
    """Record that no two of these accounts are one person."""
    casework.mark_different_people(workspace, **mark.model_dump(), by=by, now=now)


@router.get("/appeals", openapi_extra=_WORK)
def list_appeals(
    paging: Paging, workspace: TheWorkspace, by: Caller, status: appeals.AppealStatus | None = None
) -> Page[appeals.Appeal]:
    """List appeals, oldest first."""
    return appeals.list_appeals(workspace, paging, by=by, status=status)


@router.post("/appeals/{appeal_id}/preview", openapi_extra=_WORK, response_model=_REVIEW_PREVIEW)
def preview_judgement(
    appeal_id: PathNumber,
    draft: inputs.DraftJudgement,
    workspace: TheWorkspace,
    by: Caller,
    now: Now,
) -> object:
    """Show what a judgement of the appeal would cause. Nothing is stored."""
    review = Review(appeal_id=appeal_id, **draft.model_dump())
    return reversals.preview_review(workspace, review, by=by, now=now)


@router.post("/appeals/{appeal_id}/judgement", openapi_extra=_WORK)
def judge_appeal(
    appeal_id: PathNumber,
    judgement: inputs.Judgement,
    workspace: TheWorkspace,
    by: Caller,
    now: Now,
) -> appeals.Appeal:
    """Uphold or reverse the appealed decision. The moderator who made it may not do this."""
    review = Review(appeal_id=appeal_id, **judgement.model_dump())
    reversals.review_decision(workspace, review, by=by, now=now)
    return appeals.read_appeal(workspace, appeal_id, by=by)
