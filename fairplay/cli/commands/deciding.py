"""This module defines ``fairplay decide``."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from fairplay.cli.listing import time_option
from fairplay.cli.output import Format, FormatOption, note, print_rows
from fairplay.core.policy import DecisionAction


def decide(
    case: Annotated[int, typer.Argument(metavar="CASE", min=1, max=2**53, help="The case's id.")],
    action: Annotated[DecisionAction, typer.Argument(help="What to decide.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why, for the audit log.")],
    account: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="An account to sanction (default: all of the case's)."),
    ] = None,
    primary: Annotated[
        str | None,
        typer.Option(metavar="ID", help="The account to reset. Any other --account is removed."),
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help="When a suspension ends.")
    ] = None,
    annul: Annotated[
        bool, typer.Option("--annul", help="Annul the tables, and repay their victims' rating.")
    ] = False,
    refund_chips: Annotated[
        bool, typer.Option("--refund-chips", help="Refund the victims' chips at cash tables.")
    ] = False,
    table: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="A table to annul or refund (default: the suspect ones)."),
    ] = None,
    confirm: Annotated[
        str | None,
        typer.Option(
            metavar="DIGEST", help="Make the decision. Give the digest that the preview printed."
        ),
    ] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Preview the decision on a case, and list its actions. Nothing happens without --confirm."""
    from fairplay.core.messages.catalog import render
    from fairplay.core.settings_loading import load_environment
    from fairplay.moderation.access.roles import OPERATOR
    from fairplay.moderation.decisions.deciding import decide_case, preview_decision
    from fairplay.moderation.decisions.requests import DecisionRequest
    from fairplay.store.workspace import open_workspace

    environment, now = load_environment(), datetime.now(UTC)
    zone = environment.settings.site.zone
    end = time_option("--until", until, zone)
    request = DecisionRequest(
        action,
        reason,
        accounts=account or None,
        primary=primary,
        secondaries=[name for name in account or () if name != primary] if primary else None,
        until=end,
        annul=annul,
        refund_chips=refund_chips,
        tables=table or None,
        digest=confirm,
    )
    with open_workspace(environment, create=False) as workspace:
        preview = preview_decision(workspace, case, request, by=OPERATOR, now=now)
        if confirm is not None:
            decide_case(workspace, case, request, by=OPERATOR, now=now)
    for warning in preview.warnings:
        note(f"warning: {render(warning, zone=zone)}")
    rows = (
        {"type": each.type, "account": each.account, "message": render(each.message, zone=zone)}
        | each.details
        for each in preview.actions
    )
    print_rows(rows, ("type", "account", "chips", "message"), format, empty="There is no action.")
    if confirm is None:
        note(f"Nothing has happened yet. To decide, add --confirm {preview.digest}")
    else:
        note(f"Case {case} is decided.")
