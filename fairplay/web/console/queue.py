"""This module serves the queue of cases, and lets a moderator take the next one."""

from contextlib import suppress
from typing import Annotated, Literal

from fastapi import Form, Query, Request, Response

from fairplay.core.policy import CaseKind
from fairplay.moderation.cases.casework import claim_case, release_case
from fairplay.moderation.cases.queue import CaseFilter, count_cases, every_case, list_cases
from fairplay.moderation.operations.health import read_health
from fairplay.moderation.refusals import ConflictError, ForbiddenError
from fairplay.moderation.views.accounts import read_names
from fairplay.moderation.views.activity import mark_news_seen, read_news
from fairplay.moderation.views.findings import list_flags
from fairplay.moderation.views.lookups import NO_MATCHES, search_site
from fairplay.web.api.inputs import QueryText, Since, time_of
from fairplay.web.console.fields import FormText, Paging
from fairplay.web.console.guard import READ, WORK, User, guarded_router
from fairplay.web.console.links import redirect_to, url
from fairplay.web.console.rendering import page
from fairplay.web.context import Now, TheWorkspace

router = guarded_router()

_MATCHES = 12


@router.get("/", openapi_extra=READ)
def show_queue(
    request: Request,
    paging: Paging,
    workspace: TheWorkspace,
    by: User,
    now: Now,
    since: Since,
    q: QueryText = None,
    most: Annotated[int, Query(ge=1, le=10_000)] = _MATCHES,
    status: Literal["open", "decided", "all"] = "open",
    kind: Literal[CaseKind, ""] = "",
    claim: Literal["mine", "nobody", ""] = "",
) -> Response:
    q = (q or "").strip()
    wanted = CaseFilter(
        status=None if status == "all" else status,
        kind=kind or None,
        search=q,
        claimed_by=by.name if claim == "mine" else None,
        unclaimed=claim == "nobody",
        since=since,
    )
    cases = list_cases(workspace, wanted, paging, by=by, now=now)
    matches = search_site(workspace, q, most, by=by) if q else NO_MATCHES
    named = {*matches.accounts, *(case.beneficiary for case in cases.items if case.beneficiary)}
    named.update(case.accounts[0] for case in cases.items if case.solo)
    return page(
        request,
        "queue",
        cases=cases,
        total=count_cases(workspace, wanted, by=by, now=now),
        matches=matches,
        news=read_news(workspace, by=by),
        now=now,
        watched=list_flags(
            workspace, paging._replace(after=None), by=by, watched_at=now, queued=False
        ),
        names=read_names(workspace, named, by=by),
        health=read_health(workspace, now),
        chosen={"q": q, "status": status, "kind": kind, "claim": claim, "since": since},
    )


@router.post("/seen", openapi_extra=READ)
def mark_seen(workspace: TheWorkspace, by: User, now: Now, until: FormText = "") -> Response:
    """Clear the news up to ``until``, the time of the page, so that later news stays unread."""
    shown_at = time_of(until or None, workspace.settings.site.zone, "until") or now
    mark_news_seen(workspace, min(shown_at, now), by=by)
    return redirect_to(url("/"))


@router.post("/next", openapi_extra=WORK)
def take_next_case(
    workspace: TheWorkspace,
    by: User,
    now: Now,
    after: Annotated[int | None, Form(ge=0, le=2**53)] = None,
) -> Response:
    """Release the case ``after``, and claim the next case that this moderator may take."""
    if after is not None:
        with suppress(ConflictError):
            held = list_cases(workspace, CaseFilter(claimed_by=by.name), by=by, now=now).items
            if any(case.id == after for case in held):
                release_case(workspace, after, by=by, now=now)
    # Search from that case to the end of the queue, and then from the top.
    for start in dict.fromkeys((after, None)):
        for case in every_case(workspace, CaseFilter("open"), start, by=by, now=now):
            if case.id != after and case.claimed_by in (None, by.name):
                with suppress(ConflictError, ForbiddenError):
                    claim_case(workspace, case.id, by=by, now=now)
                    return redirect_to(url(f"/cases/{case.id}"))
    return redirect_to(url("/", done="no_next"))
