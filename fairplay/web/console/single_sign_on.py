"""This module has the two routes of single sign-on: to the identity provider, and back from it.

They are async, so that a provider that hangs holds none of the threads that other requests need.
"""

import hmac

from fastapi import HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool

from fairplay.core.settings import OIDC_CALLBACK, OidcSettings
from fairplay.moderation.access.sign_ins import new_secret
from fairplay.moderation.access.sso_users import sign_in_with_claims
from fairplay.moderation.refusals import RefusalError, UnknownActorError
from fairplay.store.workspace import Workspace
from fairplay.web.console import cookies, provider
from fairplay.web.console.guard import ANYONE, guarded_router
from fairplay.web.console.links import CONSOLE, redirect_to, within_console
from fairplay.web.console.rendering import sign_in_page
from fairplay.web.context import Now, TheWorkspace

router = guarded_router()


# A link leads here and not a form, because the content security policy keeps a form from being
# redirected to another site.
@router.get("/sso", openapi_extra=ANYONE)
async def go_to_provider(request: Request, workspace: TheWorkspace, then: str = "") -> Response:
    flow = provider.Flow(new_secret())
    try:
        response = redirect_to(await provider.authorization_url(_settings(workspace), flow))
    except RefusalError as error:
        return await _refused(request, error, then)
    cookies.give_flow(request, response, flow.secret, then)
    return response


@router.get(OIDC_CALLBACK.removeprefix(CONSOLE), openapi_extra=ANYONE)
async def return_from_provider(
    request: Request, workspace: TheWorkspace, now: Now, state: str = ""
) -> Response:
    settings, (secret, then) = _settings(workspace), cookies.read_flow(request)
    flow = provider.Flow(secret)
    if not secret or not hmac.compare_digest(state.encode(errors="replace"), flow.state.encode()):
        return await _refused(request, UnknownActorError("sign_in_expired"), then)
    try:
        claims = await provider.verified_claims(settings, flow, request.query_params)
        sign_in = await run_in_threadpool(sign_in_with_claims, workspace.db, settings, claims, now)
    except RefusalError as error:
        response = await _refused(request, error, then)
    else:
        response = redirect_to(within_console(then))
        cookies.give_secret(request, response, sign_in)
    cookies.end_flow(request, response)
    return response


def _settings(workspace: Workspace) -> OidcSettings:
    if not workspace.settings.oidc.issuer:
        raise HTTPException(404)
    return workspace.settings.oidc


async def _refused(request: Request, error: RefusalError, then: str) -> Response:
    return await run_in_threadpool(
        sign_in_page, request, error.status, then=then, refusal=error.said
    )
