"""The queue, and taking the next case from it."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Literal

from fastapi import Form, Request, Response

from fairplay._moderation.access import Actor
from fairplay._moderation.accounts import read_names
from fairplay._moderation.cases import Case, CaseFilter, CaseKind, count_cases, list_cases
from fairplay._moderation.casework import claim_case, release_case
from fairplay._moderation.desk import Desk
from fairplay._moderation.lookups import Matches, search_site
from fairplay._moderation.pages import Window
from fairplay._moderation.refusals import ConflictError, ForbiddenError
from fairplay._moderation.scans import read_health
from fairplay._web.api.inputs import QueryText
from fairplay._web.console.fields import Paging
from fairplay._web.console.guard import READ, WORK, User, guarded_router
from fairplay._web.console.links import see, url
from fairplay._web.console.rendering import page
from fairplay._web.context import Now, TheDesk

router = guarded_router()


@router.get("/", openapi_extra=READ)
def show_queue(
    request: Request,
    window: Paging,
    desk: TheDesk,
    by: User,
    now: Now,
    q: QueryText = None,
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
    )
    cases = list_cases(desk, wanted, window, by=by, now=now)
    matches = search_site(desk, q, by=by) if q else Matches([], None)
    named = {*matches.accounts, *(case.beneficiary for case in cases.items if case.beneficiary)}
    named.update(case.accounts[0] for case in cases.items if case.solo)
    return page(
        request,
        "queue",
        cases=cases,
        total=count_cases(desk, wanted, by=by, now=now),
        matches=matches,
        names=read_names(desk, named, by=by),
        health=read_health(desk, now),
        chosen={"q": q, "status": status, "kind": kind, "claim": claim},
    )


@router.post("/next", openapi_extra=WORK)
def take_next_case(
    desk: TheDesk, by: User, now: Now, after: Annotated[int | None, Form(ge=0, le=2**53)] = None
) -> Response:
    """Claim the best case that this moderator may take, giving up the one just looked at."""
    if after is not None:
        with suppress(ConflictError):
            held = list_cases(desk, CaseFilter(claimed_by=by.name), by=by, now=now).items
            if any(case.id == after for case in held):
                release_case(desk, after, by=by, now=now)
    # From there to the end of the queue, and then from its top.
    for start in dict.fromkeys((after, None)):
        for case in _open_cases(desk, start, by, now):
            if case.id != after and case.claimed_by in (None, by.name):
                with suppress(ConflictError, ForbiddenError):
                    claim_case(desk, case.id, by=by, now=now)
                    return see(url(f"/cases/{case.id}"))
    return see(url("/", done="no_next"))


def _open_cases(desk: Desk, after: int | None, by: Actor, now: datetime) -> Iterator[Case]:
    while True:
        found = list_cases(desk, CaseFilter("open"), Window(after=after), by=by, now=now)
        yield from found.items
        if (after := found.next) is None:
            return
