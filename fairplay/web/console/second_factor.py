"""This module asks for a code at sign-in, and lets a user set up a second factor."""

from typing import Annotated

import segno
from fastapi import Form, Request, Response
from markupsafe import Markup

from fairplay.moderation.access import second_factors, sign_ins, users
from fairplay.moderation.access.roles import Actor
from fairplay.moderation.refusals import RefusalError
from fairplay.store.workspace import Workspace
from fairplay.web.console import cookies
from fairplay.web.console.fields import FormText
from fairplay.web.console.guard import ANYONE, READ, User, client_address, guarded_router
from fairplay.web.console.links import redirect_to, url, within_console
from fairplay.web.console.rendering import page, sign_in_page
from fairplay.web.context import Now, TheWorkspace

router = guarded_router()

_QR_MODULE_PIXELS = 4  # Each square of the QR code is this wide.


@router.get("/sign-in/code", openapi_extra=ANYONE)
def code_form(request: Request, workspace: TheWorkspace, now: Now, then: str = "") -> Response:
    if not sign_ins.awaits_code(workspace.db, cookies.sign_in_secret(request) or "", now):
        return sign_in_page(request, 200, then=then)
    return page(request, "sign_in_code", then=then)


@router.post("/sign-in/code", openapi_extra=ANYONE)
def give_code(
    request: Request, workspace: TheWorkspace, now: Now, code: FormText = "", then: FormText = ""
) -> Response:
    db, waiting = workspace.db, cookies.sign_in_secret(request) or ""
    try:
        secret = second_factors.finish_sign_in(db, waiting, code, client_address(request), now)
    except RefusalError as error:
        if not sign_ins.awaits_code(db, waiting, now):
            return sign_in_page(request, error.status, then=then, refusal=error.said)
        back = url("/sign-in/code")
        return page(request, "sign_in_code", error.status, then=then, refusal=error.said, back=back)
    response = redirect_to(within_console(then))
    cookies.give_secret(request, response, secret)
    return response


@router.get("/second-factor", openapi_extra=READ)
def show_second_factor(request: Request, workspace: TheWorkspace, by: User) -> Response:
    return _page(request, workspace, by)


@router.post("/second-factor", openapi_extra=READ)
def set_up_second_factor(
    request: Request,
    workspace: TheWorkspace,
    by: User,
    now: Now,
    secret: Annotated[str, Form(pattern=second_factors.TOTP_SECRET_PATTERN)],
    enrolment: FormText = "",
    code: FormText = "",
) -> Response:
    try:
        sign_in, codes = second_factors.enrol(workspace.db, enrolment, secret, code, by=by, now=now)
    except RefusalError as error:
        return _page(request, workspace, by, error, secret, enrolment)
    return _recovery_codes_page(request, sign_in, codes)


@router.post("/second-factor/recovery-codes", openapi_extra=READ)
def renew_recovery_codes(
    request: Request, workspace: TheWorkspace, by: User, now: Now, code: FormText = ""
) -> Response:
    try:
        sign_in, codes = second_factors.renew_recovery_codes(
            workspace.db, code, client_address(request), by=by, now=now
        )
    except RefusalError as error:
        return _page(request, workspace, by, error)
    return _recovery_codes_page(request, sign_in, codes)


def _page(
    request: Request,
    workspace: Workspace,
    by: Actor,
    error: RefusalError | None = None,
    secret: str = "",
    enrolment: str = "",
) -> Response:
    """Render the page of the second factor. After a refusal, it keeps the secret that was scanned.

    A new secret is only in the form until the user confirms it, so no other sign-in can read it.
    """
    secret = secret or second_factors.new_totp_secret()
    qr_code = segno.make_qr(second_factors.provisioning_uri(secret, by.name))
    return page(
        request,
        "second_factor",
        error.status if error else 200,
        me=users.describe_self(workspace.db, by=by),
        secret=secret,
        enrolment=enrolment,
        qr_code=Markup(qr_code.svg_inline(scale=_QR_MODULE_PIXELS, light="#fff")),
        refusal=error and error.said,
        back=url("/second-factor"),
    )


def _recovery_codes_page(request: Request, sign_in: str, codes: list[str]) -> Response:
    response = page(request, "recovery_codes", codes=codes, back=url("/second-factor"))
    cookies.give_secret(request, response, sign_in)
    return response
