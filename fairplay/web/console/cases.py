"""This module serves the case page, and the actions on a case other than deciding it."""

from contextlib import suppress
from typing import Annotated, Literal

from fastapi import Form, Query, Request, Response

from fairplay.core.policy import PARTNER_KINDS, CaseKind
from fairplay.moderation.access.conflicts import read_conflict
from fairplay.moderation.cases import casework
from fairplay.moderation.decisions.appeals import read_recusals
from fairplay.moderation.refusals import NotFoundError, RefusalError
from fairplay.moderation.views.accounts import read_account, read_marks
from fairplay.moderation.views.case_files import read_case
from fairplay.moderation.views.evidence_files import Audience
from fairplay.moderation.views.findings import is_shown_by_member
from fairplay.moderation.views.flows import read_flows
from fairplay.moderation.views.one_person import read_one_person_check
from fairplay.moderation.views.rates import (
    caveat_of,
    clearest_first,
    likeness_of,
    with_tallies_joined,
)
from fairplay.web.api.inputs import PathNumber, QueryText
from fairplay.web.console.decisions import first_draft
from fairplay.web.console.drawings import draw_ring
from fairplay.web.console.fields import FormIds, FormText, lines_of
from fairplay.web.console.guard import READ, WORK, User, guarded_router
from fairplay.web.console.links import redirect_to, url
from fairplay.web.console.rendering import page
from fairplay.web.context import Now, TheWorkspace
from fairplay.web.export import as_download, export_case

router = guarded_router()


@router.get("/cases/{case_id}", openapi_extra=READ)
def show_case(
    request: Request, case_id: PathNumber, workspace: TheWorkspace, by: User, now: Now
) -> Response:
    file = read_case(workspace, case_id, by=by, now=now)
    case, accounts = file.case, {}
    for name in case.accounts:
        # The account no longer exists if its only table was replaced.
        with suppress(NotFoundError):
            accounts[name] = read_account(workspace, name, by=by, now=now)
    # Later entries overwrite earlier ones, so each account gets its strongest flag's role.
    weakest_first = file.flags[::-1]
    one_person = None
    if not PARTNER_KINDS.isdisjoint(case.kinds) and case.accounts[1:]:
        one_person = read_one_person_check(workspace, case.accounts, by=by)
    flows = None if case.solo else read_flows(workspace, case.accounts, file.suspect_tables, by=by)
    return page(
        request,
        "case",
        file=file,
        case=case,
        accounts=accounts,
        roles={name: role for flag in weakest_first for name, role in flag.roles.items()},
        totals=file.evidence.totals,
        one_person=one_person,
        is_shown_by_member=is_shown_by_member,
        caveat_of=caveat_of,
        clearest_first=clearest_first,
        likeness_of=likeness_of,
        with_tallies_joined=with_tallies_joined,
        flows=flows,
        ring=flows and draw_ring(case.accounts, case.beneficiary, flows),
        draft=first_draft(file),
        conflict=read_conflict(workspace, case.accounts, by=by),
        recusals=read_recusals(workspace, file.appeals, by=by),
        marks=read_marks(
            workspace,
            {*case.accounts, *(name for lead in file.leads for name in lead.accounts)},
            by=by,
            now=now,
        ),
    )


@router.get("/cases/{case_id}/export", openapi_extra=READ)
def export(
    case_id: PathNumber,
    workspace: TheWorkspace,
    by: User,
    now: Now,
    language: Literal["en", "ko"] | None = None,
    audience: Audience = "staff",
    account: QueryText = None,
) -> Response:
    text = export_case(workspace, case_id, language, audience, account, by=by, now=now)
    return as_download(text, case_id, audience, account)


@router.post("/cases/{case_id}/claim", openapi_extra=WORK)
def claim(case_id: PathNumber, workspace: TheWorkspace, by: User, now: Now) -> Response:
    casework.claim_case(workspace, case_id, by=by, now=now)
    return redirect_to(url(f"/cases/{case_id}"))


@router.post("/cases/{case_id}/release", openapi_extra=WORK)
def release(case_id: PathNumber, workspace: TheWorkspace, by: User, now: Now) -> Response:
    casework.release_case(workspace, case_id, by=by, now=now)
    return redirect_to(url(f"/cases/{case_id}"))


@router.post("/cases/{case_id}/comments", openapi_extra=WORK)
def comment(
    case_id: PathNumber, workspace: TheWorkspace, by: User, now: Now, text: FormText = ""
) -> Response:
    casework.comment_on_case(workspace, case_id, text, by=by, now=now)
    return redirect_to(url(f"/cases/{case_id}") + "#history")


@router.post("/cases/{case_id}/different-people", openapi_extra=WORK)
def mark_different_people(
    case_id: PathNumber,
    accounts: FormIds,
    workspace: TheWorkspace,
    by: User,
    now: Now,
    reason: FormText = "",
    different: Annotated[bool, Form()] = True,
) -> Response:
    casework.mark_different_people(
        workspace, accounts, reason, different=different, case_id=case_id, by=by, now=now
    )
    return redirect_to(url(f"/cases/{case_id}", done="recorded"))


@router.get("/new-case", openapi_extra=WORK)
def new_case_form(
    request: Request,
    account: Annotated[list[str], Query(default_factory=list)],
    table: QueryText = None,
    lead: CaseKind | None = None,
) -> Response:
    given = {
        "accounts": "\n".join(account),
        "tables": table or "",
        "kind": lead or "other",
        "reason": "",
    }
    return page(request, "new_case", given=given, from_lead=lead is not None)


@router.post("/new-case", openapi_extra=WORK)
def open_case(
    request: Request,
    workspace: TheWorkspace,
    by: User,
    now: Now,
    accounts: FormText = "",
    tables: FormText = "",
    kind: Annotated[CaseKind, Form()] = "other",
    from_lead: Annotated[bool, Form()] = False,
    reason: FormText = "",
) -> Response:
    try:
        case_id = casework.open_case_by_hand(
            workspace,
            lines_of(accounts),
            reason,
            kind=kind,
            tables=lines_of(tables),
            from_lead=from_lead,
            always_join=True,
            by=by,
            now=now,
        )
    except RefusalError as error:
        given = {"accounts": accounts, "tables": tables, "kind": kind, "reason": reason}
        return page(
            request,
            "new_case",
            error.status,
            given=given,
            from_lead=from_lead,
            refusal=error.said,
            back=url("/new-case"),
        )
    return redirect_to(url(f"/cases/{case_id}"))
