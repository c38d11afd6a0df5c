"""This module defines ``fairplay review``."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from fairplay.cli.output import Format, FormatOption, note, print_rows, say

if TYPE_CHECKING:
    from fairplay.moderation.views.table_reviews import ReviewFinding

_CSV_COLUMNS = (
    "giver",
    "receiver",
    "moves",
    "chips",
    "changed_winner",
    "shared_address",
    "shared_device",
    "tables_together",
    "summary",
)


def review(
    table: Annotated[str, typer.Argument(metavar="TABLE", help="The id of a stored table.")],
    format: FormatOption = Format.TABLE,
) -> None:
    """Judge one stored table: did a player give chips, or the game, to another?

    This needs no scan. JSON gives the same object as the API. CSV and Parquet have a row for
    each finding.
    """
    import json

    from fairplay.core.messages.catalog import render
    from fairplay.core.settings_loading import load_environment
    from fairplay.moderation.access.roles import OPERATOR
    from fairplay.moderation.views.table_reviews import review_table
    from fairplay.store.workspace import open_workspace

    with open_workspace(load_environment(), create=False) as workspace:
        found = review_table(workspace, table, by=OPERATOR)
    summary = render(found.summary)
    rows = [asdict(each) | {"summary": render(each.summary)} for each in found.findings]
    if format is Format.JSON:
        print(json.dumps(asdict(found) | {"summary": summary, "findings": rows}, indent=2))
    elif format is not Format.TABLE:
        note(summary)
        print_rows(rows, _CSV_COLUMNS, format)
    else:
        say(f"Table {found.table_id}: {summary}")
        for finding in found.findings:
            say()
            say(render(finding.summary))
            _print_details(finding)


def _print_details(finding: "ReviewFinding") -> None:
    for title, places in ("with", finding.places_with), ("without", finding.places_without):
        in_order = sorted(places, key=places.__getitem__)
        say(f"  Places {title} it: " + ", ".join(f"{places[name]}. {name}" for name in in_order))
    say(f"  Shared address: {'yes, which is allowed' if finding.shared_address else 'none seen'}")
    say(f"  Shared device: {'yes' if finding.shared_device else 'none seen'}")
    say(
        f"  Tables together: {finding.tables_together:,}, of {finding.giver_tables:,} for"
        f" {finding.giver} and {finding.receiver_tables:,} for {finding.receiver}"
    )
