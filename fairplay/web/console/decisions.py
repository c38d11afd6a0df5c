"""This module lets a moderator decide a case in two steps: a preview, and its confirmation."""

from dataclasses import replace
from datetime import datetime, tzinfo
from typing import Annotated, Literal, TypeAlias

from fastapi import Form, Request, Response
from pydantic import BaseModel, Field

from fairplay.core.policy import ACTIONS, CaseKind, DecisionAction
from fairplay.moderation.access.roles import Actor
from fairplay.moderation.decisions.deciding import decide_case, preview_decision
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.moderation.refusals import InvalidError, RefusalError
from fairplay.moderation.views.accounts import read_marks
from fairplay.moderation.views.case_files import CaseFile, read_case
from fairplay.store.workspace import Workspace
from fairplay.web.api.inputs import Digest, Number, PathNumber, Prose, Suspects
from fairplay.web.console.fields import lines_of, start_of
from fairplay.web.console.guard import WORK, User, guarded_router
from fairplay.web.console.links import redirect_to, url
from fairplay.web.console.rendering import page
from fairplay.web.context import Now, TheWorkspace

router = guarded_router()


class Draft(BaseModel):
    """The decision form. A browser sends every field, whichever action is chosen."""

    action: DecisionAction | None = None
    reason: Prose = ""
    accounts: Suspects = Field(default_factory=list)
    primary: str = ""
    until: str = ""
    annul: bool = False
    tables: str = ""
    repay_unticked: bool = False
    annul_leads: bool = False
    refund_chips: bool = False
    offence: Literal[CaseKind, ""] = ""
    player_message: Prose = ""
    suspects: Suspects = Field(default_factory=list)  # All the accounts that the form offered.
    version: Number | None = None
    digest: Digest | None = None

    def as_request(self, zone: tzinfo) -> DecisionRequest:
        if self.action is None:
            raise InvalidError("no_action")
        rules = ACTIONS[self.action]
        reset, annul = rules.resets, self.annul and rules.sanctions
        ticked = set(self.accounts)
        unticked = [name for name in self.suspects if name not in ticked]
        return DecisionRequest(
            self.action,
            self.reason,
            self.accounts,
            primary=self.primary if reset else None,
            secondaries=[name for name in self.accounts if name != self.primary] if reset else None,
            until=start_of(self.until, zone, "until") if rules.ends else None,
            annul=annul,
            tables=(lines_of(self.tables) or None) if annul else None,
            repay=unticked if annul and self.repay_unticked else None,
            annul_leads=annul and self.annul_leads,
            refund_chips=self.refund_chips and rules.sanctions,
            offence=(self.offence or None) if rules.sanctions else None,
            player_message=self.player_message if rules.sanctions else None,
            version=self.version,
            digest=self.digest,
        )


DraftForm: TypeAlias = Annotated[Draft, Form()]


def first_draft(file: CaseFile) -> Draft:
    """Return the decision form's first values.

    It suggests no action, and does not select an account that has only weak evidence against it.
    """
    case, weak = file.case, set(file.evidence.weak_accounts)
    primaries = (name for f in file.flags for name, role in f.roles.items() if role == "primary")
    primary = case.beneficiary or next(primaries, case.accounts[0])
    ticked = [account for account in case.accounts if account not in weak]
    # The values are not validated, because a case of any size must have a page.
    return Draft.model_construct(
        accounts=ticked, primary=primary, version=case.version, refund_chips=file.stakes.cash
    )


@router.post("/cases/{case_id}/preview", openapi_extra=WORK)
def preview(
    request: Request,
    case_id: PathNumber,
    draft: DraftForm,
    workspace: TheWorkspace,
    by: User,
    now: Now,
) -> Response:
    return _preview(request, case_id, draft, workspace, by, now)


@router.post("/cases/{case_id}/decision", openapi_extra=WORK)
def decide(
    request: Request,
    case_id: PathNumber,
    draft: DraftForm,
    workspace: TheWorkspace,
    by: User,
    now: Now,
) -> Response:
    """Make the decision, provided that the form's digest still matches the preview."""
    try:
        decide_case(
            workspace, case_id, draft.as_request(workspace.settings.site.zone), by=by, now=now
        )
    except RefusalError as error:
        return _preview(request, case_id, draft, workspace, by, now, error)
    return redirect_to(url(f"/cases/{case_id}", done="decided"))


def _preview(
    request: Request,
    case_id: int,
    draft: Draft,
    workspace: Workspace,
    by: Actor,
    now: datetime,
    refusal: RefusalError | None = None,
) -> Response:
    """Show the preview or the refusal, beside the form with everything that was typed."""
    shown = None
    if refusal is None or refusal.name == "preview_changed":
        try:
            asked = replace(draft.as_request(workspace.settings.site.zone), digest=None)
            shown = preview_decision(workspace, case_id, asked, by=by, now=now)
            draft.version = shown.version
        except RefusalError as error:
            refusal = error
    file = read_case(workspace, case_id, by=by, now=now)
    if refusal and refusal.name in ("case_changed", "merged"):
        while file.case.merged_into:
            file = read_case(workspace, file.case.merged_into, by=by, now=now)
        draft.version = file.case.version
    return page(
        request,
        "preview",
        refusal.status if refusal else 200,
        refusal=refusal and refusal.said,
        file=file,
        case=file.case,
        draft=draft,
        preview=shown,
        marks=read_marks(workspace, file.case.accounts, by=by, now=now),
        back=url(f"/cases/{file.case.id}"),
    )
