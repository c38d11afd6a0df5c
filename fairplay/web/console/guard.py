"""This module authenticates and authorises console requests.

Every route must declare a permission.
"""

from collections.abc import Callable, Coroutine
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any, TypeAlias

from fastapi import APIRouter, Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute

from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.access.sign_ins import signed_in_as
from fairplay.moderation.refusals import RefusalError
from fairplay.web.api.guard import needs
from fairplay.web.api.inputs import MOST_SUSPECTS
from fairplay.web.bodies import FORM_BYTES, with_body
from fairplay.web.console.cookies import require_own_form, sign_in_secret
from fairplay.web.console.links import here, page_of_form, redirect_to, url
from fairplay.web.console.rendering import sign_in_page

ANYONE: dict[str, Any] = {"x-permission": None}
READ = needs(Permission.READ_CASES)
WORK = needs(Permission.MODERATE)
ADMIN = needs(Permission.ADMINISTER)

_MOST_FIELDS = 2 * MOST_SUSPECTS + 100  # The decision form has two fields for each account.


def guarded_router() -> APIRouter:
    return APIRouter(route_class=_ConsoleRoute)


def client_address(request: Request) -> str:
    return request.client.host if request.client else ""


class _ConsoleRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle, permission = super().get_route_handler(), (self.openapi_extra or {})["x-permission"]

        async def guarded(request: Request) -> Response:
            db, actor = request.app.state.workspace.db, None
            if secret := sign_in_secret(request):
                actor = await run_in_threadpool(signed_in_as, db, secret, datetime.now(UTC))
            request.state.actor = actor
            if permission:
                if not actor:
                    return await _ask_to_sign_in(request)
                actor.require(Permission(permission))
            if request.method != "GET":
                request = await _with_checked_form(request)
            async with request.app.state.writers.admit(request):
                return await handle(request)

        return guarded


async def _with_checked_form(request: Request) -> Request:
    """Read a form and check its CSRF token. Its free text is kept, to be shown with a refusal."""
    request = await with_body(request, FORM_BYTES)
    form = await request.form(max_fields=_MOST_FIELDS)  # Later calls get this same form.
    await require_own_form(request)
    request.state.typed = form.get("reason") or form.get("text")
    return request


async def _ask_to_sign_in(request: Request) -> Response:
    """Send a visitor to the sign-in form, which then returns to the page that they were on.

    A form that was sent after the sign-in ended is never carried out, but its text is shown.
    """
    if request.method == "GET":
        language = request.query_params.get("lang")
        return redirect_to(url("/sign-in", then=here(request, lang=None), lang=language))
    then = page_of_form(request.url.path)
    with suppress(RefusalError):
        request = await _with_checked_form(request)
        if typed := request.state.typed:
            return sign_in_page(request, 401, then=then, typed=typed, back=then)
    return redirect_to(url("/sign-in", then=then))


async def _user(request: Request) -> Actor:
    actor: Actor = request.state.actor
    return actor


User: TypeAlias = Annotated[Actor, Depends(_user)]
