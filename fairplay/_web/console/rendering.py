"""Templates, and the words and formats that they use. Everything inserted is escaped."""

from datetime import datetime
from functools import cache, partial
from typing import Any
from zoneinfo import ZoneInfo

from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from fairplay._messages.catalog import catalog, message, render
from fairplay._moderation.access import Permission
from fairplay._moderation.bases import group_by_basis
from fairplay._moderation.sign_ins import new_secret
from fairplay._records.fields import storable
from fairplay._records.summary import house_rules_hint, title_of, title_of_discrepancy
from fairplay._web.console import cookies
from fairplay._web.console.links import here, url


def page(request: Request, template: str, status: int = 200, /, **values: object) -> Response:
    """A visitor without a secret gets one, so that even the sign-in form has a token."""
    language, actor = cookies.language_of(request), getattr(request.state, "actor", None)
    known = cookies.secret_of(request)
    secret, done = known or new_secret(), f"console.done.{request.query_params.get('done')}"
    common = {
        "user": actor,
        "may": {name.value: bool(actor and actor.may(name)) for name in Permission},
        "csrf": cookies.form_token(secret),
        "here": partial(here, request),
        "done": catalog(language).get(done),
        "refusal": None,
    }
    templates = _templates(language, request.app.state.desk.settings.site.zone)
    text = templates.get_template(f"{template}.html").render(common | values)
    response = HTMLResponse(storable(text), status)
    cookies.remember_language(request, response)
    if not known:
        cookies.give_secret(request, response, secret)
    return response


def percent(share: float) -> str:
    """Only what is certain is shown as 0% or 100%.

    >>> percent(0), percent(0.001), percent(0.5), percent(0.999)
    ('0%', '<1%', '50%', '>99%')
    """
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def signed(number: float, digits: int = 0) -> str:
    """
    >>> signed(1234.4), signed(-0.2)
    ('+1,234', '0')
    """
    if not round(number, digits):
        return "0"
    return f"{number:+,.{digits}f}".replace("-", "\N{MINUS SIGN}")


@cache
def _templates(language: str, zone: ZoneInfo) -> Environment:
    def words(key: str, /, **values: Any) -> str:
        return render(message(f"console.{key}", **values), language)

    def label(name: str, section: str) -> str:
        return catalog(language).get(f"console.{section}.{name}", name)

    def when(time: datetime, form: str = "%Y-%m-%d %H:%M") -> str:
        return time.astimezone(zone).strftime(form)

    templates = Environment(
        loader=PackageLoader("fairplay._web.console"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(t=words, url=url, language=language, zone=zone.key)
    templates.filters.update(
        say=partial(render, language=language),
        label=label,
        by_basis=group_by_basis,
        cause_title=title_of,
        discrepancy_title=title_of_discrepancy,
        house_rules_hint=house_rules_hint,
        when=when,
        percent=percent,
        signed=signed,
        whole="{:,.0f}".format,
    )
    return templates
