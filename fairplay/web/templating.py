"""This module sets up Jinja, with the functions and filters that the templates use."""

from datetime import datetime
from functools import cache, partial

from jinja2 import Environment, PackageLoader, StrictUndefined

from fairplay.core.messages.catalog import in_zone, render
from fairplay.core.policy import ACTIONS, CASE_KINDS, FLAG_KINDS, PARTNER_KINDS, policy_cited
from fairplay.core.settings import SiteSettings
from fairplay.moderation.views.findings import group_by_category
from fairplay.records.checking import fallback_cause
from fairplay.records.summary import house_rules_hint, title_of, title_of_discrepancy
from fairplay.web.console.links import url
from fairplay.web.console.translator import Translator


def percent(share: float) -> str:
    """Format a share as a percentage. Only a certainty is shown as 0% or 100%.

    >>> percent(0), percent(0.001), percent(0.5), percent(0.999)
    ('0%', '<1%', '50%', '>99%')
    """
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def signed(number: float, digits: int = 0) -> str:
    """Format a number with its sign, or as a plain 0 if it rounds to zero.

    >>> signed(1234.4), signed(-0.2)
    ('+1,234', '0')
    """
    if not round(number, digits):
        return "0"
    return f"{number:+,.{digits}f}".replace("-", "\N{MINUS SIGN}")


@cache
def templates_for(language: str, site: SiteSettings) -> Environment:
    """Return the templates for one language. Every inserted value is escaped."""
    zone = site.zone
    translator = Translator(language, zone)

    def when(time: datetime | str, form: str = "%Y-%m-%d %H:%M") -> str:
        time = datetime.fromisoformat(time) if isinstance(time, str) else time
        return in_zone(time, zone).strftime(form)

    templates = Environment(
        loader=PackageLoader("fairplay.web.console"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(
        _=translator.gettext,
        pgettext=translator.pgettext,
        phrase=translator.phrase,
        url=url,
        language=language,
        zone=zone.key,
        site_language=site.language,
    )
    templates.globals.update(
        ACTIONS=ACTIONS,
        CASE_KINDS=CASE_KINDS,
        FLAG_KINDS=FLAG_KINDS,
        PARTNER_KINDS=PARTNER_KINDS,
        policy_cited=policy_cited,
    )
    templates.filters.update(
        say=partial(render, language=language, zone=zone),
        tell=partial(render, language=site.language, zone=zone),
        fallback_cause=fallback_cause,
        label=translator.label,
        by_category=group_by_category,
        cause_title=title_of,
        discrepancy_title=title_of_discrepancy,
        house_rules_hint=house_rules_hint,
        when=when,
        percent=percent,
        signed=signed,
        whole="{:,.0f}".format,
    )
    return templates
