"""This module lets a moderator judge an appeal or reverse a decision, after a preview."""

from dataclasses import replace
from datetime import datetime
from typing import Annotated, Literal, TypeAlias

from fastapi import Form, Request, Response
from pydantic import BaseModel

from fairplay.moderation.access.roles import Actor
from fairplay.moderation.decisions.appeals import read_appeal, read_recusals
from fairplay.moderation.decisions.reversals import Review, preview_review, review_decision
from fairplay.moderation.refusals import RefusalError
from fairplay.moderation.views.case_files import read_case
from fairplay.store.workspace import Workspace
from fairplay.web.api.inputs import Digest, Number, PathNumber, Prose
from fairplay.web.console.guard import WORK, User, guarded_router
from fairplay.web.console.links import redirect_to, url
from fairplay.web.console.rendering import page
from fairplay.web.context import Now, TheWorkspace

router = guarded_router()


class _Reversal(BaseModel):
    reason: Prose = ""
    version: Number | None = None
    digest: Digest | None = None


class _Judgement(_Reversal):
    """The appeal form. The outcome ``lifted`` reverses the decision for the appellant alone."""

    outcome: Literal["upheld", "lifted", "reversed"]

    def review(self, appeal_id: int) -> Review:
        return Review(
            appeal_id=appeal_id,
            outcome="upheld" if self.outcome == "upheld" else "reversed",
            scope="appellant" if self.outcome == "lifted" else "everyone",
            **self.model_dump(exclude={"outcome"}),
        )


_ReversalForm: TypeAlias = Annotated[_Reversal, Form()]
_JudgementForm: TypeAlias = Annotated[_Judgement, Form()]


@router.post("/cases/{case_id}/reversal/preview", openapi_extra=WORK)
def preview_reversal(
    request: Request,
    case_id: PathNumber,
    form: _ReversalForm,
    workspace: TheWorkspace,
    by: User,
    now: Now,
) -> Response:
    return _preview(request, Review(case_id, **form.model_dump()), workspace, by, now)


@router.post("/cases/{case_id}/reversal", openapi_extra=WORK)
def reverse(
    request: Request,
    case_id: PathNumber,
    form: _ReversalForm,
    workspace: TheWorkspace,
    by: User,
    now: Now,
) -> Response:
    """Reverse the decision. A form without a preview's digest gets that preview first."""
    review = Review(case_id, **form.model_dump())
    if review.digest is None:
        return _preview(request, review, workspace, by, now)
    try:
        review_decision(workspace, review, by=by, now=now)
    except RefusalError as error:
        return _preview(request, review, workspace, by, now, error)
    return redirect_to(url(f"/cases/{case_id}", done="reversed"))


@router.post("/appeals/{appeal_id}/preview", openapi_extra=WORK)
def preview_judgement(
    request: Request,
    appeal_id: PathNumber,
    form: _JudgementForm,
    workspace: TheWorkspace,
    by: User,
    now: Now,
) -> Response:
    return _preview(request, form.review(appeal_id), workspace, by, now)


@router.post("/appeals/{appeal_id}/judgement", openapi_extra=WORK)
def judge(
    request: Request,
    appeal_id: PathNumber,
    form: _JudgementForm,
    workspace: TheWorkspace,
    by: User,
    now: Now,
) -> Response:
    try:
        review_decision(workspace, form.review(appeal_id), by=by, now=now)
    except RefusalError as error:
        return _preview(request, form.review(appeal_id), workspace, by, now, error)
    is_undone = read_appeal(workspace, appeal_id, by=by).decision.reversed
    return redirect_to(
        url("/appeals", done="reversed" if is_undone and form.outcome == "lifted" else form.outcome)
    )


def _preview(
    request: Request,
    review: Review,
    workspace: Workspace,
    by: Actor,
    now: datetime,
    refusal: RefusalError | None = None,
) -> Response:
    """Show the preview or the refusal, beside the standing decision and the typed reason."""
    shown = None
    if refusal is None or refusal.name == "preview_changed":
        try:
            shown = preview_review(workspace, replace(review, digest=None), by=by, now=now)
        except RefusalError as error:
            refusal = error
    appeal = None if review.appeal_id is None else read_appeal(workspace, review.appeal_id, by=by)
    file = read_case(workspace, appeal.case_id if appeal else review.case_id or 0, by=by, now=now)
    return page(
        request,
        "review",
        refusal.status if refusal else 200,
        refusal=refusal and refusal.said,
        case=file.case,
        decision=appeal.decision if appeal else file.decision,
        appeal=appeal,
        recusals=read_recusals(workspace, [appeal] if appeal else [], by=by),
        reason=review.reason,
        outcome="lifted" if review.scope == "appellant" else review.outcome,
        preview=shown,
        back=url(f"/cases/{file.case.id}"),
    )
