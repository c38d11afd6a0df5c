"""This module defines the API's routes for labels."""

from typing import Annotated

from fastapi import Query

from fairplay.moderation.access.roles import Permission
from fairplay.moderation.cases import labelling, labels
from fairplay.moderation.pages import Page
from fairplay.web.api import inputs
from fairplay.web.api.guard import Caller, guarded_router, needs
from fairplay.web.api.inputs import Paging, PathNumber, QueryText, time_of
from fairplay.web.context import Now, TheWorkspace

router = guarded_router("labels")

_READ, _WORK = needs(Permission.READ_CASES), needs(Permission.MODERATE)


@router.get("/labels", openapi_extra=_READ)
def list_labels(
    paging: Paging,
    workspace: TheWorkspace,
    by: Caller,
    now: Now,
    label: labels.LabelName | None = None,
    account: QueryText = None,
    ended: Annotated[bool, Query(alias="all", description="Add the lifted and ended.")] = False,
) -> Page[labels.Label]:
    """List labels, newest first."""
    return labels.list_labels(
        workspace, paging, by=by, now=now, label=label, account=account, ended=ended
    )


@router.post("/labels", openapi_extra=_WORK)
def add_label(new: inputs.NewLabel, workspace: TheWorkspace, by: Caller, now: Now) -> labels.Label:
    """Label accounts. The label acts at once on flags and cases."""
    until = time_of(new.until, workspace.settings.site.zone, "until")
    return labelling.add_label(
        workspace, new.label, new.accounts, new.reason, until, by=by, now=now
    )


@router.post("/labels/{label_id}/lift", openapi_extra=_WORK)
def lift_label(
    label_id: PathNumber, lifting: inputs.Lifting, workspace: TheWorkspace, by: Caller, now: Now
) -> labels.Label:
    """End a label now."""
    return labelling.lift_label(workspace, label_id, lifting.reason, by=by, now=now)
