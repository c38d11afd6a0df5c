"""This module has the ``fairplay user`` commands."""

import sys
from datetime import UTC, datetime
from enum import StrEnum, auto
from typing import Annotated, TypeAlias

import typer

from fairplay.cli.commands.staff import NameArgument, database, listed
from fairplay.cli.groups import command_group
from fairplay.cli.listing import open_for_listing
from fairplay.cli.output import Format, FormatOption, counted, note, print_rows, say
from fairplay.moderation.access.roles import OPERATOR, Role

user = command_group("Add, list, change and remove the console's users.")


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
    """Remove a user, end their sign-ins and revoke their API tokens. Their decisions stay.

    A user of single sign-on is disabled instead, so that the next sign-in does not add them again.
    """
    from fairplay.moderation.access.users import list_users, remove_user

    with database() as db:
        tokens = remove_user(db, name, by=OPERATOR, now=datetime.now(UTC))
        is_kept = any(each.name == name for each in list_users(db, by=OPERATOR))
    done = "Disabled" if is_kept else "Removed"
    note(f"{done} {name}, and revoked {counted(tokens, 'token')} of that name.")


@user.command("disable")
def disable(name: NameArgument) -> None:
    """Keep a user out, end their sign-ins and revoke their API tokens."""
    from fairplay.moderation.access.users import disable_user

    with database() as db:
        tokens = disable_user(db, name, by=OPERATOR, now=datetime.now(UTC))
    note(f"Disabled {name}, and revoked {counted(tokens, 'token')} of that name.")


@user.command("enable")
def enable(name: NameArgument) -> None:
    """Let a disabled user sign in again."""
    from fairplay.moderation.access.users import enable_user

    with database() as db:
        enable_user(db, name, by=OPERATOR, now=datetime.now(UTC))
    note(f"{name} may sign in again.")


@user.command("enrol")
def enrol(name: NameArgument) -> None:
    """Print the enrolment code that a user needs to set up a second factor in the console."""
    _print_enrolment_code(name, reset=False)


@user.command("reset-second-factor")
def reset_second_factor(name: NameArgument) -> None:
    """Remove a user's second factor, end their sign-ins, and print a new enrolment code."""
    _print_enrolment_code(name, reset=True)


@user.command("connect")
def connect(
    name: NameArgument,
    subject: Annotated[
        str, typer.Argument(metavar="SUBJECT", help="The person's 'sub' claim at the provider.")
    ],
) -> None:
    """Let a person sign in as NAME through single sign-on.

    A local user of that name keeps their history, and loses their password and second factor.
    """
    from fairplay.core.settings_loading import load_environment
    from fairplay.moderation.access.sso_users import connect_user

    settings = load_environment().settings.oidc
    with database(create=True) as db:
        connect_user(db, settings, name, subject, by=OPERATOR, now=datetime.now(UTC))
    note(f"{name} now signs in only through {settings.issuer}.")


@user.command("list")
def list_all(format: FormatOption = Format.TABLE) -> None:
    """List the users."""
    from fairplay.moderation.access.users import list_users

    with open_for_listing() as workspace:
        users = list_users(workspace.db, by=OPERATOR)
    columns = "name", "role", "created_at", "disabled", "second_factor", "subject"
    empty = "There are no users. Add one with 'fairplay user add NAME'."
    rows = [listed(each, format, workspace.settings.site.zone) for each in users]
    print_rows(rows, columns, format, empty=empty)


def _print_enrolment_code(name: str, *, reset: bool) -> None:
    from fairplay.moderation.access.second_factors import ENROLMENT_HOURS, allow_enrolment

    with database() as db:
        code = allow_enrolment(db, name, reset=reset, by=OPERATOR, now=datetime.now(UTC))
    if reset:
        note(f"Removed the second factor of {name}, and ended their sign-ins.")
    note(
        f"Give this enrolment code to {name}. It works once, within {ENROLMENT_HOURS} hours:"
        " they sign in, click their name, and choose 'Set up a second factor'."
    )
    say(code)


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
