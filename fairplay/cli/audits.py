"""This module prints the audit of one account, for ``fairplay explain``."""

from typing import TYPE_CHECKING

from fairplay.cli.output import Format, counted, print_rows, say

if TYPE_CHECKING:
    from fairplay.core.settings import SiteSettings
    from fairplay.moderation.views.audits import AccountAudit

_HOURS_IN_A_LINE = 12


def print_audit(audit: "AccountAudit", site: "SiteSettings", format: Format) -> None:
    """Print an audit in the chosen format."""
    if format is Format.TABLE:
        _print_text(audit, site)
    else:
        _print_data(audit, site, format)


def _print_data(audit: "AccountAudit", site: "SiteSettings", format: Format) -> None:
    """Print the API's answer as the only row of a JSON array, or else a row for each test."""
    from pydantic import TypeAdapter

    from fairplay.core.api_fields import SITE

    SITE.set(site)
    answer = TypeAdapter(type(audit)).dump_python(audit, mode="json")
    rows = [answer] if format is Format.JSON else answer["tests"]
    print_rows(rows, ("name", "outcome", "tables", "opponents", "summary"), format)


def _print_text(audit: "AccountAudit", site: "SiteSettings") -> None:
    """Lay out an audit for a person."""
    from fairplay.core.messages.catalog import Message, catalog, render

    def words(said: Message) -> str:
        return render(said, zone=site.zone)

    english = catalog("en")
    say(f"Audit of {audit.account}")
    say(f"  {words(audit.scope)}")
    _heading("Tests")
    for test in audit.tests:
        say(f"    {words(test.title)}: {words(test.outcome_in_words).lower()}")
        say(f"      {words(test.summary)}")
        for finding in test.findings:
            say(f"      Score {finding.score:.1f}. {words(finding.summary)}")
    say(f"    {english['audit.no_acquittal']}")

    _heading("Results beside the luck of the cards")
    for line in [words(luck.summary) for luck in audit.luck] or [english["audit.no_luck"]]:
        say(f"    {line}")

    _heading("Main sources of rating")
    for source in audit.sources:
        tables = counted(source.tables, "table")
        say(f"    {source.opponent}: {source.points:+,.0f} in {source.game}, at {tables}")
        for comparison in filter(None, (source.placed_below, source.folded)):
            say(f"      {words(comparison.summary)}")
    say(f"    {english['audit.sources' if audit.sources else 'audit.no_sources']}")

    _heading(f"Hours of play ({site.zone})")
    say(f"    {words(audit.hours.summary)}")
    by_hour = audit.hours.by_hour or []
    for start in range(0, len(by_hour), _HOURS_IN_A_LINE):
        hours = range(start, start + _HOURS_IN_A_LINE)
        say("    hour  " + "".join(f" {hour:>4}" for hour in hours))
        say("    tables" + "".join(f" {by_hour[hour]:>4}" for hour in hours))


def _heading(text: str) -> None:
    say()
    say(f"  {text}")
