"""This module speaks OpenID Connect to the identity provider, through Authlib.

Each step of a sign-in reads the provider's discovery document afresh. An outage is therefore
noticed before the browser is sent there, and new signing keys are used at once.
"""

import asyncio
import hashlib
import logging
import re
import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth, OAuthError
from authlib.oidc.discovery import get_well_known_url

from fairplay.core.settings import OidcSettings
from fairplay.moderation.access.sso_users import read_claim
from fairplay.moderation.refusals import ForbiddenError, ProviderError

_TIMEOUT_SECONDS = 15  # The provider has this long for all the requests of one step.
_ERROR_CODE = re.compile("[a-z_]{1,40}")  # The standards' error codes have this form.

_log = logging.getLogger("fairplay.web")


@dataclass(frozen=True, slots=True)
class Flow:
    """One attempt at single sign-on. Its values derive from a secret in the browser's cookie.

    The service stores nothing, so any service that shares the settings can finish the attempt.
    """

    secret: str = field(repr=False)

    @property
    def state(self) -> str:
        return self._derive("state")

    @property
    def nonce(self) -> str:
        return self._derive("nonce")

    @property
    def code_verifier(self) -> str:
        return self._derive("code verifier")

    def _derive(self, purpose: str) -> str:
        return hashlib.sha256(f"{purpose} {self.secret}".encode(errors="replace")).hexdigest()


async def authorization_url(settings: OidcSettings, flow: Flow) -> str:
    """Return the provider's address at which the person signs in."""
    async with _client(settings) as client:
        request = await client.create_authorization_url(
            settings.redirect_url,
            state=flow.state,
            nonce=flow.nonce,
            code_verifier=flow.code_verifier,
        )
        return str(request["url"])


async def verified_claims(
    settings: OidcSettings, flow: Flow, answer: Mapping[str, str]
) -> dict[str, Any]:
    """Exchange the code in the provider's answer for the person's claims.

    The caller has checked the answer's state. Authlib checks the ID token's signature, issuer,
    audience, times and nonce.
    """
    if answer.get("error") == "access_denied":
        raise ForbiddenError("sso_denied")
    async with _client(settings) as client:
        if "error" in answer:
            raise OAuthError(answer["error"])
        if answer.get("iss", settings.issuer) != settings.issuer:
            raise OAuthError("mismatching_issuer")
        token = await client.fetch_access_token(
            settings.redirect_url, code=answer.get("code", ""), code_verifier=flow.code_verifier
        )
        if "id_token" not in token:
            raise OAuthError("missing_id_token")
        claims = token["userinfo"] = await client.parse_id_token(token, flow.nonce)
        # Many providers give names and groups only at the UserInfo endpoint. Authlib checks that
        # its answer is about the subject of ``token["userinfo"]``.
        wanted = settings.name_claim, settings.role_claim
        lacks_a_claim = any(read_claim(claims, name) is None for name in wanted)
        if lacks_a_claim and "userinfo_endpoint" in client.server_metadata:
            return {**await client.userinfo(token=token), **claims}
        return dict(claims)


@asynccontextmanager
async def _client(settings: OidcSettings) -> AsyncIterator[Any]:
    """Give Authlib's client, and turn every failure within the block into a `ProviderError`."""
    client = OAuth().register(
        "provider",
        client_id=settings.client_id,
        client_secret=settings.client_secret,
        issuer=settings.issuer,
        server_metadata_url=get_well_known_url(settings.issuer, external=True),
        client_kwargs={
            "scope": " ".join(settings.scopes),
            "code_challenge_method": "S256",
            "timeout": _TIMEOUT_SECONDS,
            "verify": _tls_context(),
        },
    )
    try:
        async with asyncio.timeout(_TIMEOUT_SECONDS):
            yield client
    except Exception as error:  # A malformed answer can raise nearly any error inside Authlib.
        cause = _cause_of(error, settings)
        _log.error("single sign-on failed", extra={"fields": {"cause": cause}})
        is_down = isinstance(error, httpx2.TransportError | TimeoutError) or (
            isinstance(error, httpx2.HTTPStatusError) and error.response.is_server_error
        )
        raise ProviderError("sso_down" if is_down else "sso_failed", cause=cause) from None


@cache
def _tls_context() -> ssl.SSLContext:
    """Load the trusted certificates once. Loading them at each step would delay every request."""
    return httpx2.create_ssl_context()


def _cause_of(error: Exception, settings: OidcSettings) -> str:
    """Name a failure without the provider's own words, which may quote the client secret."""
    if isinstance(error, httpx2.HTTPStatusError):
        return f"HTTP {error.response.status_code}"
    code = str(error.error) if isinstance(error, AuthlibBaseError) else ""
    is_safe = _ERROR_CODE.fullmatch(code) and settings.client_secret not in code
    return code if is_safe else type(error).__name__
