"""This module authenticates and authorises API requests. Every route must declare a permission."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any, TypeAlias

from fastapi import APIRouter, Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.datastructures import MutableHeaders

from fairplay.core.api_fields import SITE
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.access.tokens import holder_of
from fairplay.moderation.refusals import UnknownActorError
from fairplay.web.api.record_schema import RECORDS_BODY
from fairplay.web.bodies import FORM_BYTES, with_body

_bearer = HTTPBearer(auto_error=False, description="From `fairplay token create`.")


class _AnyId(PathConvertor):
    """Matches `{name:id}` in a path.

    Starlette's own `path` convertor stops at a line break, and drops one at the end.
    """

    regex = "(?s:.*)"


register_url_convertor("id", _AnyId())


def needs(permission: Permission) -> dict[str, Any]:
    """Declare a route's permission. Pass the result as the route's ``openapi_extra``."""
    return {"x-permission": permission.value}


def guarded_router(tag: str) -> APIRouter:
    return APIRouter(
        route_class=_ApiRoute, tags=[tag], generate_unique_id_function=lambda route: route.name
    )


class _ApiRoute(APIRoute):
    """Checks the token before any of the body is read. A FastAPI dependency would run too late."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle, declared = super().get_route_handler(), self.openapi_extra or {}
        permission = Permission(declared["x-permission"])
        takes_tables = declared.get("requestBody") == RECORDS_BODY

        async def guarded(request: Request) -> Response:
            workspace, given = request.app.state.workspace, await _bearer(request)
            if given is None:
                raise UnknownActorError("token")
            request.state.actor = await run_in_threadpool(
                holder_of, workspace.db, given.credentials, request.app.state.token_uses
            )
            request.state.actor.require(permission)
            SITE.set(workspace.settings.site)
            # The API accepts no cookies, so checking the content type would prevent no forged
            # request. Any body is therefore read as JSON.
            if not takes_tables:
                MutableHeaders(scope=request.scope)["content-type"] = "application/json"
            most = workspace.settings.service.max_tables_mib << 20 if takes_tables else FORM_BYTES
            request = await with_body(request, most)
            async with request.app.state.writers.admit(request):
                return await handle(request)

        return guarded


async def _caller(request: Request, _documented: Annotated[object, Depends(_bearer)]) -> Actor:
    actor: Actor = request.state.actor
    return actor


Caller: TypeAlias = Annotated[Actor, Depends(_caller)]
