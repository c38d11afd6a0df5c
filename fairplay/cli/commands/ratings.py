"""This module defines ``fairplay ratings`` and ``fairplay history``."""

from dataclasses import asdict
from itertools import islice
from typing import Annotated

import typer

from fairplay.cli.listing import NO_SCAN, AccountOption, GameOption, LimitOption, last_scan
from fairplay.cli.output import Format, FormatOption, print_rows
from fairplay.core.errors import FairplayError


def ratings(
    game: GameOption = None,
    account: AccountOption = None,
    limit: LimitOption = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """List each account's rating in each game, best first."""
    with last_scan() as (_, last):
        rows = islice(last.ratings(game=game, account=account) if last else (), limit)
        print_rows(
            (row._asdict() for row in rows),
            ("game", "account", "rating", "tables"),
            format,
            empty="No rated table matches." if last else NO_SCAN,
        )


def history(
    account: Annotated[str, typer.Argument(metavar="ACCOUNT", help="The account's id.")],
    game: GameOption = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Show what each table, annulment and reset did to an account's rating.

    In each game, the start rating plus every change is the rating.
    """
    from fairplay.moderation.access.roles import OPERATOR
    from fairplay.moderation.views.accounts import read_rating_history
    from fairplay.records.values import normal_text

    with last_scan() as (workspace, last):
        if last is None:
            raise FairplayError(NO_SCAN)
        lines = read_rating_history(workspace, account, by=OPERATOR)
    if not lines:
        raise FairplayError(f"the last scan saw no rated table with the account {account!r}")
    print_rows(
        (
            asdict(line) | {"ended_at": line.ended_at.isoformat().replace("+00:00", "Z")}
            for line in lines
            if game is None or line.game == normal_text(game)
        ),
        ("game", "ended_at", "kind", "table_id", "rank", "k", "before", "change", "rating"),
        format,
        empty="It has no rated table in that game.",
    )
