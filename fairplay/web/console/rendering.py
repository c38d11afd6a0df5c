"""This module renders a template as a response, with the values that every page needs."""

from contextlib import suppress
from functools import partial

from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from sqlalchemy.exc import SQLAlchemyError

from fairplay.moderation.access.roles import Permission
from fairplay.moderation.access.sign_ins import new_secret
from fairplay.moderation.decisions.appeals import count_waiting_appeals
from fairplay.records.fields import storable
from fairplay.web.console import cookies
from fairplay.web.console.links import here, url
from fairplay.web.console.translator import Translator
from fairplay.web.templating import templates_for


def page(request: Request, template: str, status: int = 200, /, **values: object) -> Response:
    """Render a page. A new visitor gets a cookie, so that the sign-in form has a CSRF token.

    The response to a form has no URL of its own. Its caller passes ``back``, the URL of the page
    that holds the form.
    """
    language, actor = cookies.language_of(request), getattr(request.state, "actor", None)
    workspace, known = request.app.state.workspace, cookies.browser_secret(request)
    browser = known or new_secret()
    translator = Translator(language, workspace.settings.site.zone)
    waiting = 0
    if actor and actor.may(Permission.MODERATE) and status < 500:
        # If the count of appeals cannot be read, the page is shown without it.
        with suppress(SQLAlchemyError):
            waiting = count_waiting_appeals(workspace, by=actor)
    common = {
        "user": actor,
        "may": {name.value: bool(actor and actor.may(name)) for name in Permission},
        "csrf": cookies.form_token(browser),
        "here": partial(here, request),
        "back": None,
        "done": translator.find_phrase("done", request.query_params.get("done", "")),
        "refusal": None,
        "marks": {},
        "recusals": {},
        "waiting_appeals": waiting,
    }
    templates = templates_for(language, workspace.settings.site)
    text = templates.get_template(f"{template}.html").render(common | values)
    response = HTMLResponse(storable(text), status)
    cookies.remember_language(request, response)
    if not known:
        cookies.give_browser_secret(request, response, browser)
    return response


def sign_in_page(request: Request, status: int, **values: object) -> Response:
    """Render the sign-in form. ``then`` is where it leads, and ``typed`` is unsaved text."""
    needs_tls = cookies.is_remote(request) and request.url.scheme != "https"
    defaults: dict[str, object] = {"user": None, "needs_tls": needs_tls, "name": "", "typed": None}
    defaults["has_sso"] = bool(request.app.state.workspace.settings.oidc.issuer)
    # The language link must not repeat the provider's answer, whose code works only once.
    defaults["here"] = partial(url, "/sign-in", then=values["then"])
    return page(request, "sign_in", status, **defaults | values)
