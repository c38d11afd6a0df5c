"""This module serves the quarantine page, and the form that discards records."""

from typing import Annotated

from fastapi import Form, Request, Response

from fairplay.moderation.operations.quarantine_review import discard, list_quarantine, read_overview
from fairplay.store.quarantine import QuarantineFilter
from fairplay.web.api.inputs import QueryText
from fairplay.web.api.quarantine import Discard
from fairplay.web.console.fields import Paging
from fairplay.web.console.guard import ADMIN, READ, User, guarded_router
from fairplay.web.console.links import redirect_to, url
from fairplay.web.console.rendering import page
from fairplay.web.context import Now, TheWorkspace

router = guarded_router()


class _DiscardForm(Discard):
    csrf: str


@router.get("/quarantine", openapi_extra=READ)
def show_quarantine(
    request: Request, paging: Paging, workspace: TheWorkspace, by: User, cause: QueryText = None
) -> Response:
    chosen = QuarantineFilter(cause or None)
    overview = read_overview(workspace.db, chosen, by=by)
    records = list_quarantine(workspace.db, paging, chosen, by=by)
    return page(request, "quarantine", overview=overview, records=records, cause=cause)


@router.post("/quarantine/discards", openapi_extra=ADMIN)
def discard_records(
    form: Annotated[_DiscardForm, Form()], workspace: TheWorkspace, by: User, now: Now
) -> Response:
    gone = discard(workspace.db, form.selection(), by=by, now=now)
    return redirect_to(url("/quarantine", done="discarded" if gone else "none_discarded"))
