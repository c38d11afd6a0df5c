"""This module defines ``fairplay connections``."""

import sys
from datetime import UTC, datetime
from enum import StrEnum
from getpass import getpass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fairplay.cli.listing import open_for_listing
from fairplay.cli.output import Format, FormatOption, Row, counted, note, print_rows

if TYPE_CHECKING:
    from fairplay.moderation.views.connections import Connections, TraceUsers

_WHY_IGNORED = {"public": "it is a public place", "common": "too many accounts use it"}


class RawKind(StrEnum):
    ADDRESS = "address"
    DEVICE = "device"
    IDENTITY = "identity"


def connections(
    account: Annotated[
        str | None, typer.Argument(metavar="[ACCOUNT]", help="List this account's connections.")
    ] = None,
    alias: Annotated[
        str | None, typer.Option("--alias", metavar="ALIAS", help="List the users of this alias.")
    ] = None,
    raw: Annotated[
        RawKind | None,
        typer.Option(
            "--raw", help="List the users of a raw value, which is read from standard input."
        ),
    ] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """List the accounts that share a device, an identity or a private address with an account.

    Sharing is no accusation. A search by raw value is audited, without the value.
    """
    from fairplay.moderation.access.roles import OPERATOR
    from fairplay.moderation.views.connections import (
        read_connections,
        search_alias,
        search_raw_value,
    )

    if sum(given is not None for given in (account, alias, raw)) != 1:
        raise typer.BadParameter("give exactly one of ACCOUNT, --alias and --raw")
    with open_for_listing() as workspace:
        if account is not None:
            _print_connections(read_connections(workspace, account, by=OPERATOR), format)
        elif alias is not None:
            _print_users(search_alias(workspace, alias, by=OPERATOR), format)
        elif raw is not None:
            value, now = _read_raw_value(raw), datetime.now(UTC)
            _print_users(
                search_raw_value(workspace, raw.value, value, by=OPERATOR, now=now), format
            )


def _read_raw_value(kind: RawKind) -> str:
    """Ask for the value. As an argument, it would stay in the shell's history."""
    value = getpass(f"The {kind}: ") if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n")
    if not value:
        raise typer.BadParameter(f"--raw reads the {kind} from standard input, which was empty")
    return value


def _print_connections(found: "Connections", format: Format) -> None:
    """Print the connected accounts.

    JSON has a row for each account. The other formats have a row for each device, identity or
    address that an account shares.
    """
    rows = [_with_plain_times(item) for item in found.items]
    if format is not Format.JSON:
        rows = [_flat(row, trace["other"]) | trace for row in rows for trace in row["shared"]]
    columns = "account", "kind", "alias", "accounts", "tables", "first", "last", "sanctions"
    empty = "No other account shares a private address, device or identity with this one."
    if not any(found.known.values()):
        empty = "No address, device or identity of this account is stored, so nothing was compared."
    print_rows(rows, columns, format, empty=empty)
    for each in found.ignored:
        users, why = counted(each.accounts, "account"), _WHY_IGNORED[each.reason]
        note(f"The {each.kind} {each.alias} has {users}, but connects nobody: {why}.")


def _print_users(found: "TraceUsers", format: Format) -> None:
    trace = {"kind": found.kind, "alias": found.alias}
    rows: list[Row] = [
        (row if format is Format.JSON else _flat(row, row["use"])) | trace
        for row in map(_with_plain_times, found.items)
    ]
    columns = "account", "kind", "alias", "tables", "first", "last", "sanctions"
    print_rows(rows, columns, format, empty="No stored table has it.")
    if found.ignored:
        note(f"This {found.kind} connects nobody: {_WHY_IGNORED[found.ignored]}.")
    if found.accounts > len(rows):
        note(f"These are the busiest {len(rows):,} of {counted(found.accounts, 'account')}.")


def _with_plain_times(item: object) -> dict[str, Any]:
    """Return a dataclass as a dictionary, with its times in ISO 8601."""
    import msgspec

    row: dict[str, Any] = msgspec.to_builtins(item)
    return row


def _flat(row: dict[str, Any], use: dict[str, Any]) -> dict[str, Any]:
    """Return the printed cells for one account's use of one device, identity or address."""
    return {
        "account": row["account"],
        "tables": use["tables"],
        "first": use["first_at"],
        "last": use["last_at"],
        "sanctions": [f"{each['action']} (case {each['case_id']})" for each in row["sanctions"]],
    }
