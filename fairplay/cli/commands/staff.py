"""This module has the commands ``fairplay token`` and ``fairplay staff``."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

from fairplay.cli.listing import open_for_listing, time_option
from fairplay.cli.output import Format, FormatOption, counted, note, print_rows, say
from fairplay.moderation.access.roles import OPERATOR, Role

if TYPE_CHECKING:
    from sqlalchemy import Engine

    from fairplay.moderation.access.tokens import Token
    from fairplay.moderation.access.users import User

token = typer.Typer(no_args_is_help=True, help="Create, list and revoke the API's tokens.")
staff = typer.Typer(no_args_is_help=True, help="Record which accounts moderators play as.")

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
    from fairplay.core.settings import load_environment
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
    rows = map(listed, tokens)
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
    from fairplay.moderation.access.staff import link_account

    with database(create=True) as db:
        link_account(db, name, account, by=OPERATOR, now=datetime.now(UTC))


@staff.command("unlink")
def unlink(name: NameArgument, account: AccountArgument) -> None:
    """Remove the link between NAME and an account."""
    from fairplay.moderation.access.staff import link_account

    with database() as db:
        link_account(db, name, account, linked=False, by=OPERATOR, now=datetime.now(UTC))


@staff.command("list")
def links(format: FormatOption = Format.TABLE) -> None:
    """List the links."""
    from fairplay.moderation.access.staff import list_links

    with open_for_listing() as workspace:
        found = list_links(workspace.db, by=OPERATOR)
    rows = [{"name": name, "account": account} for name, account in found]
    print_rows(rows, ("name", "account"), format, empty="Nobody is linked to an account.")


def listed(item: "Token | User") -> dict[str, object]:
    """Return a token or a user as a row of a listing, with its times to the second."""
    return {
        name: value.isoformat("T", "seconds") if isinstance(value, datetime) else value
        for name, value in asdict(item).items()
    }


@contextmanager
def database(*, create: bool = False) -> Iterator["Engine"]:
    """Open the database that the environment names, until the block ends."""
    from fairplay.core.settings import load_environment
    from fairplay.store.workspace import open_workspace

    with open_workspace(load_environment(), create=create) as workspace:
        yield workspace.db
