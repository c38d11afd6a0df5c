"""This module serves the page of labels, and the forms that add and lift them."""

from typing import Annotated, Literal

from fastapi import Form, Query, Request, Response

from fairplay.moderation.cases.labelling import add_label, lift_label
from fairplay.moderation.cases.labels import LabelName, list_labels
from fairplay.moderation.pages import Page
from fairplay.moderation.refusals import RefusalError
from fairplay.moderation.views.lobbies import read_restrictions
from fairplay.web.api.inputs import PathNumber
from fairplay.web.console.fields import FormText, Paging, lines_of, start_of
from fairplay.web.console.guard import READ, WORK, User, guarded_router
from fairplay.web.console.links import redirect_to, url
from fairplay.web.console.rendering import page
from fairplay.web.context import Now, TheWorkspace

router = guarded_router()


@router.get("/labels", openapi_extra=READ)
def show_labels(
    request: Request,
    paging: Paging,
    workspace: TheWorkspace,
    by: User,
    now: Now,
    account: Annotated[list[str], Query(default_factory=list)],
    show: Literal["holding", "all"] = "holding",
    label: LabelName | None = None,
    seats: Annotated[str, Query(max_length=10_000)] = "",
) -> Response:
    """Show the labels, and the seating check of the accounts in ``seats``, one on each line.

    The ``label`` and ``account`` parameters fill in the form for a new label.
    """
    found = list_labels(workspace, paging, by=by, now=now, ended=show == "all")
    given = {"label": label, "accounts": "\n".join(account), "reason": "", "until": ""}
    seated = lines_of(seats)
    seating = read_restrictions(workspace, seated, by=by, now=now) if seated else None
    values = {"labels": found, "given": given, "show": show, "seats": seats, "seating": seating}
    return page(request, "labels", now=now, **values)


@router.post("/labels", openapi_extra=WORK)
def add(
    request: Request,
    label: Annotated[LabelName, Form()],
    workspace: TheWorkspace,
    by: User,
    now: Now,
    accounts: FormText = "",
    reason: FormText = "",
    until: FormText = "",
) -> Response:
    try:
        end = start_of(until, workspace.settings.site.zone, "label_until") if until else None
        add_label(workspace, label, lines_of(accounts), reason, end, by=by, now=now)
    except RefusalError as error:
        given = {"label": label, "accounts": accounts, "reason": reason, "until": until}
        held = Page(list_labels(workspace, by=by, now=now).items, None)
        values = {"labels": held, "given": given, "show": "holding", "now": now}
        return page(
            request, "labels", error.status, refusal=error.said, back=url("/labels"), **values
        )
    return redirect_to(url("/labels", done="labelled"))


@router.post("/labels/{label_id}/lift", openapi_extra=WORK)
def lift(
    label_id: PathNumber, workspace: TheWorkspace, by: User, now: Now, reason: FormText = ""
) -> Response:
    lift_label(workspace, label_id, reason, by=by, now=now)
    return redirect_to(url("/labels", done="recorded"))
