"""Answering with a page."""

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
from fairplay.web.console.links import here
from fairplay.web.console.translator import Translator
from fairplay.web.templating import templates_for


def page(request: Request, template: str, status: int = 200, /, **values: object) -> Response:
    """A visitor without a secret gets one, so that even the sign-in form has a token.

    The answer to a form has no address, so its ``back`` is the page that has the form.
    """
    language, actor = cookies.language_of(request), getattr(request.state, "actor", None)
    workspace, known = request.app.state.workspace, cookies.browser_of(request)
    browser = known or new_secret()
    translator = Translator(language, workspace.settings.site.zone)
    waiting = 0
    if actor and actor.may(Permission.MODERATE) and status < 500:
        with suppress(SQLAlchemyError):  # A count in the menu is no reason to lose the page.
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
        "waiting_appeals": waiting,
    }
    templates = templates_for(language, workspace.settings.site)
    text = templates.get_template(f"{template}.html").render(common | values)
    response = HTMLResponse(storable(text), status)
    cookies.remember_language(request, response)
    if not known:
        cookies.give_secret(request, response, browser)
    return response
