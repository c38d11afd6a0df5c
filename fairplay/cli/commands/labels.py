"""This module defines ``fairplay label`` and ``fairplay seating``."""

from datetime import UTC, datetime
from typing import Annotated, Literal, TypeAlias

import typer

from fairplay.cli.groups import command_group
from fairplay.cli.listing import AccountOption, open_for_listing, time_option
from fairplay.cli.output import Format, FormatOption, Row, print_rows, say

label = command_group("Add, lift and list labels on accounts.")

_AccountsArgument: TypeAlias = Annotated[
    list[str], typer.Argument(metavar="ACCOUNT...", help="The ids of the accounts.")
]
_ReasonOption: TypeAlias = Annotated[
    str, typer.Option("--reason", metavar="TEXT", help="Why, for the audit log.")
]


@label.command("add")
def add(
    name: Annotated[
        Literal["trusted", "watched", "house", "separated"],
        typer.Argument(help="The label to add."),
    ],
    accounts: _AccountsArgument,
    reason: _ReasonOption,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help="When the label ends (default: never).")
    ] = None,
) -> None:
    """Label accounts. `separated` tells the game server to keep them apart."""
    from fairplay.core.settings_loading import load_environment
    from fairplay.moderation.access.roles import OPERATOR
    from fairplay.moderation.cases.labelling import add_label
    from fairplay.store.workspace import open_workspace

    environment = load_environment()
    end = time_option("--until", until, environment.settings.site.zone)
    with open_workspace(environment, create=False) as workspace:
        made = add_label(workspace, name, accounts, reason, end, by=OPERATOR, now=datetime.now(UTC))
    say(f"Label {made.id} is in force.")


@label.command("lift")
def lift(
    label_id: Annotated[
        int,
        typer.Argument(metavar="ID", min=1, max=2**53, help="The label's id, from `label list`."),
    ],
    reason: _ReasonOption,
) -> None:
    """End a label now."""
    from fairplay.core.settings_loading import load_environment
    from fairplay.moderation.access.roles import OPERATOR
    from fairplay.moderation.cases.labelling import lift_label
    from fairplay.store.workspace import open_workspace

    with open_workspace(load_environment(), create=False) as workspace:
        lift_label(workspace, label_id, reason, by=OPERATOR, now=datetime.now(UTC))
    say(f"Label {label_id} is lifted.")


@label.command("list")
def list_labels(account: AccountOption = None, format: FormatOption = Format.TABLE) -> None:
    """List the labels in force."""
    from fairplay.moderation.access.roles import OPERATOR
    from fairplay.moderation.cases.labels import labels_on
    from fairplay.moderation.texts import as_id
    from fairplay.store.database import reading

    chosen = None if account is None else [as_id(account)]
    with open_for_listing() as workspace, reading(workspace.db) as tx:
        found = labels_on(tx, chosen, OPERATOR, datetime.now(UTC))
        zone = workspace.settings.site.zone
    columns = "id", "label", "accounts", "author", "until", "reason"
    rows = (
        {name: getattr(each, name) for name in columns}
        | {"until": each.until and each.until.astimezone(zone).isoformat("T", "seconds")}
        for each in found
    )
    print_rows(rows, columns, format, empty="No label is in force.")


def seating(accounts: _AccountsArgument, format: FormatOption = Format.TABLE) -> None:
    """Show which of these accounts may not play, and which may not share a table."""
    from fairplay.core.settings_loading import load_environment
    from fairplay.moderation.access.roles import OPERATOR
    from fairplay.moderation.views.lobbies import read_restrictions
    from fairplay.store.workspace import open_workspace

    with open_workspace(load_environment(), create=False) as workspace:
        found = read_restrictions(workspace, accounts, by=OPERATOR, now=datetime.now(UTC))
    rows: list[Row] = [{"rule": "barred", "accounts": [account]} for account in found.barred]
    rows += [{"rule": "keep_apart", "accounts": pair} for pair in found.keep_apart]
    print_rows(rows, ("rule", "accounts"), format, empty="These accounts may play together.")
