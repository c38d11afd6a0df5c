"""Authenticate and authorise console requests. A route must name its permission to be defined."""

from collections.abc import Callable, Coroutine
from datetime import UTC, datetime
from typing import Annotated, Any, TypeAlias

from fastapi import APIRouter, Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute

from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.access.sign_ins import signed_in_as
from fairplay.web.api.guard import needs
from fairplay.web.bodies import FORM_BYTES, with_body
from fairplay.web.console.cookies import require_own_form, sign_in_secret
from fairplay.web.console.links import here, redirect_to, url

ANYONE: dict[str, Any] = {"x-permission": None}
READ = needs(Permission.READ_CASES)
WORK = needs(Permission.MODERATE)
ADMIN = needs(Permission.ADMINISTER)


def guarded_router() -> APIRouter:
    return APIRouter(route_class=_ConsoleRoute)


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
                    language = request.query_params.get("lang")
                    return redirect_to(
                        url("/sign-in", then=here(request, lang=None), lang=language)
                    )
                actor.require(Permission(permission))
            if request.method != "GET":
                request = await with_body(request, FORM_BYTES)
                await require_own_form(request)
                form = await request.form()
                request.state.typed = form.get("reason") or form.get("text")
            async with request.app.state.writers.admit(request):
                return await handle(request)

        return guarded


async def _user(request: Request) -> Actor:
    actor: Actor = request.state.actor
    return actor


User: TypeAlias = Annotated[Actor, Depends(_user)]
