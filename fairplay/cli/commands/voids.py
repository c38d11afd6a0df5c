"""This module defines ``fairplay void``, ``fairplay reinstate`` and ``fairplay voids``."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

from fairplay.cli.listing import open_for_listing
from fairplay.cli.output import Format, FormatOption, Row, counted, note, print_rows, say

if TYPE_CHECKING:
    from fairplay.moderation.operations.voiding import VoidReceipt
    from fairplay.store.workspace import Workspace

_TablesArgument: TypeAlias = Annotated[
    list[str], typer.Argument(metavar="TABLE...", help="The ids of the tables.")
]
_ReasonOption: TypeAlias = Annotated[
    str, typer.Option("--reason", metavar="TEXT", help="Why, for the audit log.")
]


def void(tables: _TablesArgument, reason: _ReasonOption) -> None:
    """Take tables that the site cancelled out of ratings and evidence.

    A void table can still be viewed. No import brings it back, but `fairplay reinstate` does.
    """
    receipt = _change(tables, reason, void=True)
    for table_id in receipt.not_stored:
        note(f"warning: no table {table_id!r} is stored. If one arrives, it will be void.")
    for table_id in receipt.refunded:
        note(f"warning: chips were already refunded for {table_id!r}. Do not repay them again.")
    _print_receipt(receipt, "Voided", "already void")


def reinstate(tables: _TablesArgument, reason: _ReasonOption) -> None:
    """Let void tables count again."""
    _print_receipt(_change(tables, reason, void=False), "Reinstated", "already reinstated")


def voids(format: FormatOption = Format.TABLE) -> None:
    """List the tables that are void, with who voided each and why."""
    with open_for_listing() as workspace:
        rows = list(_read_rows(workspace))
    columns = "table_id", "at", "actor", "stored", "reason"
    print_rows(rows, columns, format, empty="No table is void.")


def _change(tables: list[str], reason: str, *, void: bool) -> "VoidReceipt":
    from fairplay.core.settings_loading import load_environment
    from fairplay.moderation.access.roles import OPERATOR
    from fairplay.moderation.operations.voiding import reinstate_tables, void_tables
    from fairplay.records.limits import MAX_ID_LENGTH
    from fairplay.store.workspace import open_workspace

    if not all(0 < len(table_id) <= MAX_ID_LENGTH for table_id in tables):
        raise typer.BadParameter(f"a table's id has from 1 to {MAX_ID_LENGTH} characters")
    change = void_tables if void else reinstate_tables
    with open_workspace(load_environment(), create=False) as workspace:
        return change(workspace, tables, reason, by=OPERATOR, now=datetime.now(UTC))


def _print_receipt(receipt: "VoidReceipt", verb: str, unchanged_state: str) -> None:
    unchanged = f" ({len(receipt.unchanged):,} {unchanged_state})" if receipt.unchanged else ""
    say(f"{verb} {counted(len(receipt.changed), 'table')}{unchanged}.")
    if set(receipt.changed).difference(receipt.not_stored):
        say("Ratings are up to date. Flags follow at the next scan.")


def _read_rows(workspace: "Workspace") -> Iterator[Row]:
    from dataclasses import asdict

    from fairplay.moderation.access.roles import OPERATOR
    from fairplay.moderation.operations.voiding import list_voids
    from fairplay.moderation.pages import PageRequest

    after = None
    while True:
        page = list_voids(workspace, PageRequest(10_000, after), by=OPERATOR)
        for each in page.items:
            yield asdict(each) | {"at": each.at.isoformat("T", "seconds")}
        if (after := page.next) is None:
            return
