"""This module lets a user sign in, sign out and change their password."""

from typing import Annotated

from fastapi import Form, Request, Response

from fairplay.moderation.access import sign_ins, users
from fairplay.moderation.refusals import InvalidError, RefusalError
from fairplay.web.console import cookies
from fairplay.web.console.fields import FormText
from fairplay.web.console.guard import ANYONE, READ, User, client_address, guarded_router
from fairplay.web.console.links import redirect_to, url, within_console
from fairplay.web.console.rendering import page, sign_in_page
from fairplay.web.context import Now, TheWorkspace

router = guarded_router()


@router.get("/sign-in", openapi_extra=ANYONE)
def sign_in_form(request: Request, then: str = "") -> Response:
    return sign_in_page(request, 200, then=then)


@router.post("/sign-in", openapi_extra=ANYONE)
def sign_in(
    request: Request,
    workspace: TheWorkspace,
    now: Now,
    name: FormText = "",
    password: FormText = "",
    then: FormText = "",
) -> Response:
    try:
        secret = sign_ins.sign_in(workspace.db, name, password, client_address(request), now)
    except RefusalError as error:
        return sign_in_page(request, error.status, then=then, name=name, refusal=error.said)
    needs_code = sign_ins.awaits_code(workspace.db, secret, now)
    response = redirect_to(url("/sign-in/code", then=then) if needs_code else within_console(then))
    cookies.give_secret(request, response, secret)
    return response


@router.post("/sign-out", openapi_extra=READ)
def sign_out(request: Request, workspace: TheWorkspace) -> Response:
    sign_ins.sign_out(workspace.db, cookies.sign_in_secret(request) or "")
    return redirect_to(url("/sign-in", done="signed_out"))


@router.get("/password", openapi_extra=READ)
def password_form(request: Request, workspace: TheWorkspace, by: User) -> Response:
    me = users.describe_self(workspace.db, by=by)
    return page(request, "password", me=me, shortest=users.SHORTEST_PASSWORD)


@router.post("/password", openapi_extra=READ)
def change_password(
    request: Request,
    workspace: TheWorkspace,
    by: User,
    now: Now,
    old: FormText = "",
    new: FormText = "",
    again: Annotated[str | None, Form(max_length=10_000)] = None,
) -> Response:
    try:
        if again not in (None, new):
            raise InvalidError("passwords_differ")
        # The old password is checked by signing in, so that guesses here are throttled too.
        sign_ins.sign_out(
            workspace.db, sign_ins.sign_in(workspace.db, by.name, old, client_address(request), now)
        )
        users.set_password(workspace.db, by.name, new, by=by, now=now)
    except RefusalError as error:
        shortest = users.SHORTEST_PASSWORD
        return page(
            request,
            "password",
            error.status,
            me=users.describe_self(workspace.db, by=by),
            shortest=shortest,
            back=url("/password"),
            refusal=error.said,
        )
    return redirect_to(url("/sign-in", done="password"))
