"""This module has the command ``fairplay erase``."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from fairplay.cli.listing import time_option
from fairplay.cli.output import counted, say


def erase(
    account: Annotated[
        str | None, typer.Option(metavar="ID", help="Erase this account's seats.")
    ] = None,
    before: Annotated[
        str | None,
        typer.Option(metavar="DATE", help="Erase the seats of tables that ended earlier."),
    ] = None,
) -> None:
    """Erase addresses, devices and identities, for good.

    Tables and ratings stay, and importing these or other earlier records brings nothing back.
    An account keeps its aliases while it is in an open case, and after a sanction for
    privacy.keep_sanctioned_aliases_days.
    """
    if bool(account) == bool(before):
        raise typer.BadParameter("give either --account ID or --before DATE")

    from fairplay.core.messages.catalog import Message, message, render
    from fairplay.core.settings_loading import load_environment
    from fairplay.moderation.access.roles import OPERATOR
    from fairplay.moderation.operations.erasure import aliases_since, erase_origins
    from fairplay.store.erasure import erase_before
    from fairplay.store.workspace import open_workspace

    environment = load_environment()
    cutoff = time_option("--before", before or None, environment.settings.site.zone)
    now = datetime.now(UTC)
    with open_workspace(environment, create=False) as workspace:
        if cutoff:
            since = aliases_since(environment.settings.privacy, now)
            seats, texts = erase_before(workspace.db, cutoff, now, since)
            kept: Message | None = message("erasure.in_general")
        else:
            erased = erase_origins(workspace, account or "", by=OPERATOR, now=now)
            seats, texts, kept = erased.seats, erased.quarantined, erased.message
    say(
        f"Erased the address and device of {counted(seats, 'seat')}, and the text of"
        f" {counted(texts, 'quarantined record')}."
    )
    if kept:
        say(render(kept))
