"""This module has the ``fairplay user`` commands."""

import sys
from datetime import UTC, datetime
from enum import StrEnum, auto
from typing import Annotated, TypeAlias

import typer

from fairplay.cli.commands.staff import NameArgument, database
from fairplay.cli.listing import open_for_listing
from fairplay.cli.output import Format, FormatOption, counted, note, print_rows, say
from fairplay.moderation.access.roles import OPERATOR, Role

user = typer.Typer(no_args_is_help=True, help="Add, list, change and remove the console's users.")


class UserRole(StrEnum):
    ANALYST = auto()
    MODERATOR = auto()
    ADMIN = auto()


GenerateOption: TypeAlias = Annotated[
    bool, typer.Option("--generate", help="Make up a password, and print it once.")
]


@user.command("add")
def add(
    name: NameArgument,
    role: Annotated[UserRole, typer.Option(help="What the user may do.")] = UserRole.MODERATOR,
    generate: GenerateOption = False,
) -> None:
    """Add a user. The password is asked for, or read from standard input."""
    from fairplay.moderation.access.users import add_user

    password = _password(generate)
    with database(create=True) as db:
        add_user(db, name, Role(role), password, by=OPERATOR, now=datetime.now(UTC))
    note(f"Added {name} as {role}.")
    if generate:
        say(password)


@user.command("password")
def change_password(name: NameArgument, generate: GenerateOption = False) -> None:
    """Set a new password, which signs the user out everywhere."""
    from fairplay.moderation.access.users import set_password

    password = _password(generate)
    with database() as db:
        set_password(db, name, password, by=OPERATOR, now=datetime.now(UTC))
    note(f"Set the password of {name}.")
    if generate:
        say(password)


@user.command("role")
def change_role(name: NameArgument, role: Annotated[UserRole, typer.Argument()]) -> None:
    """Change what a user may do, with effect from the next request."""
    from fairplay.moderation.access.users import set_role

    with database() as db:
        set_role(db, name, Role(role), by=OPERATOR, now=datetime.now(UTC))
    note(f"{name} now has the role {role}.")


@user.command("remove")
def remove(name: NameArgument) -> None:
    """Remove a user, end their sign-ins and revoke their API tokens. Their decisions stay."""
    from fairplay.moderation.access.users import remove_user

    with database() as db:
        tokens = remove_user(db, name, by=OPERATOR, now=datetime.now(UTC))
    note(f"Removed {name}, and revoked {counted(tokens, 'token')} of that name.")


@user.command("list")
def list_all(format: FormatOption = Format.TABLE) -> None:
    """List the users."""
    from fairplay.moderation.access.users import list_users

    with open_for_listing() as workspace:
        users = list_users(workspace.db, by=OPERATOR)
    rows = (
        {"name": u.name, "role": u.role, "created_at": u.created_at.isoformat("T", "seconds")}
        for u in users
    )
    empty = "There are no users. Add one with 'fairplay user add NAME'."
    print_rows(rows, ("name", "role", "created_at"), format, empty=empty)


def _password(generate: bool) -> str:
    """Generate a password, ask for one, or read one from standard input.

    It is never a command-line argument, because other users of the machine could see that.
    """
    from fairplay.moderation.access.users import new_password

    if generate:
        return new_password()
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    return sys.stdin.readline().rstrip("\r\n")
