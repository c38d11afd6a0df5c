"""This module has the commands ``fairplay token`` and ``fairplay staff``."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import UTC, datetime, tzinfo
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

from fairplay.cli.groups import command_group
from fairplay.cli.listing import open_for_listing, time_option
from fairplay.cli.output import Format, FormatOption, counted, note, print_rows, say
from fairplay.moderation.access.roles import OPERATOR, Role

if TYPE_CHECKING:
    from sqlalchemy import Engine

    from fairplay.moderation.access.tokens import Token
    from fairplay.moderation.access.users import User

token = command_group("Create, list and revoke the API's tokens.")
staff = command_group("Record which accounts moderators play as.")

NameArgument: TypeAlias = Annotated[
    str, typer.Argument(metavar="NAME", help="The name that appears in the audit log.")
]
AccountArgument: TypeAlias = Annotated[str, typer.Argument(metavar="ACCOUNT")]


@token.command("create")
def create(
    name: NameArgument,
    role: Annotated[Role, typer.Option(help="What the token may do.")],
    until: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="When the token stops working (default: never)."),
    ] = None,
) -> None:
    """Print a new token. It is not stored, and cannot be shown again."""
    from fairplay.core.settings_loading import load_environment
    from fairplay.moderation.access.tokens import create_token

    end = time_option("--until", until, load_environment().settings.site.zone)
    with database(create=True) as db:
        say(create_token(db, name, role, end, by=OPERATOR, now=datetime.now(UTC)))


@token.command("list")
def list_all(format: FormatOption = Format.TABLE) -> None:
    """List the tokens with their ends and last uses, but without their secrets."""
    from fairplay.moderation.access.tokens import list_tokens

    with open_for_listing() as workspace:
        tokens = list_tokens(workspace.db, by=OPERATOR)
    rows = [listed(each, format, workspace.settings.site.zone) for each in tokens]
    columns = "id", "name", "role", "created_at", "revoked", "expires_at", "last_used_at"
    print_rows(rows, columns, format, empty="There are no tokens.")


@token.command("revoke")
def revoke(
    name: NameArgument,
    token_id: Annotated[
        int | None,
        typer.Option("--id", min=1, max=10**18, help="Revoke only the token with this id."),
    ] = None,
) -> None:
    """Revoke a name's tokens, with effect from the next request."""
    from fairplay.moderation.access.tokens import revoke_tokens

    with database() as db:
        count = revoke_tokens(db, name, token_id, by=OPERATOR, now=datetime.now(UTC))
    note(f"Revoked {counted(count, 'token')}.")


@staff.command("link")
def link(name: NameArgument, account: AccountArgument) -> None:
    """Bar NAME from cases about this account and its frequent opponents."""
    from fairplay.moderation.access.staff import link_account, staff_name
    from fairplay.moderation.access.tokens import list_tokens
    from fairplay.moderation.access.users import list_users

    with database(create=True) as db:
        link_account(db, name, account, by=OPERATOR, now=datetime.now(UTC))
        known = {user.name for user in list_users(db, by=OPERATOR)}
        known |= {token.name for token in list_tokens(db, by=OPERATOR)}
    note(f"Linked {name} to the account {account}.")
    if staff_name(name) not in known:
        note(f"warning: no user or token is named {name} yet. Check the spelling and the case.")


@staff.command("unlink")
def unlink(name: NameArgument, account: AccountArgument) -> None:
    """Remove the link between NAME and an account."""
    from fairplay.moderation.access.staff import link_account

    with database() as db:
        link_account(db, name, account, linked=False, by=OPERATOR, now=datetime.now(UTC))
    note(f"{name} is no longer linked to the account {account}.")


@staff.command("list")
def links(format: FormatOption = Format.TABLE) -> None:
    """List the links."""
    from fairplay.moderation.access.staff import list_links

    with open_for_listing() as workspace:
        found = list_links(workspace.db, by=OPERATOR)
    rows = [{"name": name, "account": account} for name, account in found]
    print_rows(rows, ("name", "account"), format, empty="Nobody is linked to an account.")


def listed(item: "Token | User", format: Format, site_zone: tzinfo) -> dict[str, object]:
    """Return a token or a user as a row. A table has the site's times, and programs get UTC."""
    from fairplay.core.messages.catalog import in_zone

    zone = site_zone if format is Format.TABLE else UTC
    return {
        name: in_zone(value, zone).isoformat("T", "seconds")
        if isinstance(value, datetime)
        else value
        for name, value in asdict(item).items()
    }


@contextmanager
def database(*, create: bool = False) -> Iterator["Engine"]:
    """Open the database that the environment names, until the block ends."""
    from fairplay.core.settings_loading import load_environment
    from fairplay.store.workspace import open_workspace

    with open_workspace(load_environment(), create=create) as workspace:
        yield workspace.db
