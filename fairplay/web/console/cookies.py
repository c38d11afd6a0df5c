"""This module handles the console's cookies, and the CSRF token that is derived from one of them.

The sign-in cookie has two secrets separated by a dot. The first identifies the browser, and the
second the current sign-in.
"""

import hashlib
import hmac
from urllib.parse import quote, unquote

from fastapi import Request, Response

from fairplay.core.messages.catalog import LANGUAGES
from fairplay.moderation.access.sign_ins import new_secret
from fairplay.moderation.refusals import ForbiddenError

_LOOPBACK = ("127.0.0.1", "::1", "localhost")
_LANGUAGE = "fairplay_language"
_YEAR_SECONDS = 365 * 86_400
_FLOW_SECONDS = 30 * 60  # A person has this long to sign in at the identity provider.
_LONGEST_RETURN_ADDRESS = 3000  # This is in bytes. Browsers drop a cookie of over 4,096.


def sign_in_secret(request: Request) -> str | None:
    """Return the secret of the current sign-in. Each sign-in replaces it."""
    return request.cookies.get(_secret_name(request), "").rpartition(".")[2] or None


def browser_secret(request: Request) -> str | None:
    """Return the browser's secret. It outlasts sign-ins, so forms in older tabs stay valid."""
    return request.cookies.get(_secret_name(request), "").partition(".")[0] or None


def give_secret(request: Request, response: Response, secret: str) -> None:
    """Set the sign-in's secret. A browser that has no secret of its own gets one too."""
    _set_secrets(request, response, f"{browser_secret(request) or new_secret()}.{secret}")


def give_browser_secret(request: Request, response: Response, secret: str) -> None:
    _set_secrets(request, response, secret)


def _set_secrets(request: Request, response: Response, value: str) -> None:
    name = _secret_name(request)
    response.set_cookie(name, value, secure=is_remote(request), httponly=True, samesite="lax")


def give_flow(request: Request, response: Response, secret: str, then: str) -> None:
    """Store the secret of an attempt at single sign-on, and the page to return to afterwards."""
    address = quote(then, safe="", errors="replace")
    value = f"{secret}.{address if len(address) <= _LONGEST_RETURN_ADDRESS else ''}"
    name, secure = _flow_name(request), is_remote(request)
    response.set_cookie(name, value, _FLOW_SECONDS, secure=secure, httponly=True, samesite="lax")


def read_flow(request: Request) -> tuple[str, str]:
    """Return the two values that `give_flow` stored. Both are empty if there is no attempt."""
    secret, _, address = request.cookies.get(_flow_name(request), "").partition(".")
    return secret, unquote(address)


def end_flow(request: Request, response: Response) -> None:
    response.delete_cookie(_flow_name(request), secure=is_remote(request), httponly=True)


def form_token(secret: str) -> str:
    """Derive the CSRF token from the browser's secret."""
    return hashlib.sha256(f"form {secret}".encode(errors="replace")).hexdigest()


async def require_own_form(request: Request) -> None:
    """Refuse a form that came from another site, or that lacks this browser's CSRF token."""
    secret, form = browser_secret(request), await request.form()
    sent = str(form.get("csrf")).encode(errors="replace")
    elsewhere = request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
    if elsewhere or not secret or not hmac.compare_digest(sent, form_token(secret).encode()):
        raise ForbiddenError("forged")


def language_of(request: Request) -> str:
    """Choose the language from the query, then from the cookie, then from Accept-Language."""
    accepted = request.headers.get("accept-language", "").lower().split(",")
    wishes = request.query_params.get("lang"), request.cookies.get(_LANGUAGE)
    offers = (*wishes, *(part.split(";")[0].split("-")[0].strip() for part in accepted))
    return next((offer for offer in offers if offer and offer in LANGUAGES), LANGUAGES[0])


def remember_language(request: Request, response: Response) -> None:
    if "lang" in request.query_params:
        language, secure = language_of(request), is_remote(request)
        response.set_cookie(_LANGUAGE, language, _YEAR_SECONDS, secure=secure, httponly=True)


def is_remote(request: Request) -> bool:
    """Tell whether cookies must be marked `Secure`.

    Only plain HTTP to the loopback address is exempt, because Safari would drop such a cookie
    there.
    """
    return request.url.scheme == "https" or request.url.hostname not in _LOOPBACK


def _flow_name(request: Request) -> str:
    return f"{_secret_name(request)}_sso"


def _secret_name(request: Request) -> str:
    # The prefix keeps a sibling domain, such as the game's own, from planting this cookie.
    return "__Host-fairplay" if is_remote(request) else "fairplay"
