"""This module defines ``fairplay report``."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from fairplay.cli.output import Format, FormatOption, print_rows

_DAY_FORMATS = ["%Y-%m-%d"]


def report(
    first_day: Annotated[
        datetime | None,
        typer.Option(
            formats=_DAY_FORMATS, metavar="DAY", help="Default: the first of the last day's month."
        ),
    ] = None,
    last_day: Annotated[
        datetime | None,
        typer.Option(formats=_DAY_FORMATS, metavar="DAY", help="Included. Default: today."),
    ] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Report on moderation in any period. The report names nobody.

    A day is written as 2026-03-31, and is in the site's time zone.
    """
    from fairplay.core.settings_loading import load_environment
    from fairplay.moderation.access.roles import OPERATOR
    from fairplay.moderation.views.periods import Figure, figures_of, read_period_report
    from fairplay.store.workspace import open_workspace

    first, last = (day.date() if day else None for day in (first_day, last_day))
    with open_workspace(load_environment(), create=False) as workspace:
        found = read_period_report(workspace, first, last, by=OPERATOR, now=datetime.now(UTC))
    print_rows((row._asdict() for row in figures_of(found)), Figure._fields, format, decimals=2)
