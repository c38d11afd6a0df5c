"""The visitor's secret and language, and the token that ties a form to that secret."""

import hashlib
import hmac

from fastapi import Request, Response

from fairplay.core.messages.catalog import LANGUAGES
from fairplay.moderation.refusals import ForbiddenError

_LOOPBACK = ("127.0.0.1", "::1", "localhost")
_LANGUAGE = "fairplay_language"
_YEAR_SECONDS = 365 * 86_400


def secret_of(request: Request) -> str | None:
    """The cookie's last part, which each sign-in renews."""
    return request.cookies.get(_secret_name(request), "").rpartition(".")[2] or None


def browser_of(request: Request) -> str | None:
    """Its first part, which outlasts sign-ins so that the forms in older tabs stay good."""
    return request.cookies.get(_secret_name(request), "").partition(".")[0] or None


def give_secret(request: Request, response: Response, secret: str) -> None:
    name, value = _secret_name(request), ".".join(filter(None, (browser_of(request), secret)))
    response.set_cookie(name, value, secure=is_remote(request), httponly=True, samesite="lax")


def form_token(secret: str) -> str:
    return hashlib.sha256(f"form {secret}".encode(errors="replace")).hexdigest()


async def require_own_form(request: Request) -> None:
    secret, form = browser_of(request), await request.form()
    sent = str(form.get("csrf")).encode(errors="replace")
    elsewhere = request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
    if elsewhere or not secret or not hmac.compare_digest(sent, form_token(secret).encode()):
        raise ForbiddenError("forged")


def language_of(request: Request) -> str:
    """The one just chosen, or chosen before, or else the browser's favourite of ours."""
    accepted = request.headers.get("accept-language", "").lower().split(",")
    wishes = request.query_params.get("lang"), request.cookies.get(_LANGUAGE)
    offers = (*wishes, *(part.split(";")[0].split("-")[0].strip() for part in accepted))
    return next((offer for offer in offers if offer and offer in LANGUAGES), LANGUAGES[0])


def remember_language(request: Request, response: Response) -> None:
    if "lang" in request.query_params:
        language, secure = language_of(request), is_remote(request)
        response.set_cookie(_LANGUAGE, language, _YEAR_SECONDS, secure=secure, httponly=True)


def is_remote(request: Request) -> bool:
    """Only plain HTTP to loopback does without `Secure`, which Safari would not honour there."""
    return request.url.scheme == "https" or request.url.hostname not in _LOOPBACK


def _secret_name(request: Request) -> str:
    # The prefix keeps a sibling domain, such as the game's own, from planting this cookie.
    return "__Host-fairplay" if is_remote(request) else "fairplay"
