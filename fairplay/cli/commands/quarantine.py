"""This module defines ``fairplay quarantine``."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from fairplay.cli.causes import (
    SummaryOption,
    print_listing,
    print_summary_rows,
    summary_lines,
)
from fairplay.cli.listing import open_for_listing
from fairplay.cli.output import (
    Format,
    FormatOption,
    counted,
    keep_output_private,
    note,
    print_rows,
    say,
)

if TYPE_CHECKING:
    from sqlalchemy import Engine

    from fairplay.store.quarantine import QuarantineFilter


def quarantine(
    cause: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this cause, as the summary names it.")
    ] = None,
    table: Annotated[str | None, typer.Option(metavar="ID", help="Only this table.")] = None,
    file: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this file, as the list names it.")
    ] = None,
    summary: SummaryOption = False,
    text: Annotated[
        bool, typer.Option("--text", help="Add each record's text, which may hold addresses.")
    ] = False,
    discard: Annotated[
        bool, typer.Option("--discard", help="Delete the chosen records from quarantine.")
    ] = False,
    every: Annotated[bool, typer.Option("--all", help="With --discard: every record.")] = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """Show the records that were set aside, by cause and one by one, or discard some."""
    narrowed = (cause, table, file) != (None, None, None)
    if discard and every == narrowed:
        raise typer.BadParameter("--discard needs --cause, --table or --file, or else --all")
    if (every and not discard) or (discard and (summary or text)):
        raise typer.BadParameter("--all goes with --discard, and --summary and --text do not")

    from fairplay.moderation.access.roles import OPERATOR
    from fairplay.moderation.operations.quarantine_review import (
        note_reading_of_texts,
        read_overview,
    )
    from fairplay.store.quarantine import QuarantineFilter, read_quarantine

    chosen = QuarantineFilter(cause, table, file)
    empty = "No record in quarantine matches." if narrowed else "Nothing is in quarantine."
    with open_for_listing() as workspace:
        found = read_overview(workspace.db, chosen, by=OPERATOR)
        chosen = replace(chosen, through=found.through)
        discrepancies = [] if narrowed or discard else found.discrepancies
        lines = list(summary_lines(found.causes, (), discrepancies))
        columns = ("file", "line", "table_id", "move", "reason", *(["text"] if text else []))
        if text and not summary and (count := sum(each.count for each in found.causes)):
            keep_output_private()
            note_reading_of_texts(workspace.db, count, by=OPERATOR, now=datetime.now(UTC))
        records = read_quarantine(workspace.db, chosen, with_text=text)
        rows = ({name: getattr(record, name) for name in columns} for record in records)
        if format is Format.TABLE:
            for line in lines:
                say(line)
            if not found.causes:
                note(empty)
            elif discard:
                say(f"Discarded {counted(_discard(workspace.db, chosen), 'record')}.")
            elif not summary:
                print_listing(rows, sum(each.count for each in found.causes), columns)
        elif summary:
            print_summary_rows(found.causes, (), discrepancies, format)
        else:
            if discard:
                print_rows([{"discarded": _discard(workspace.db, chosen)}], ("discarded",), format)
            else:
                print_rows(rows, columns, format)
            for line in lines:
                note(line)


def _discard(db: "Engine", chosen: "QuarantineFilter") -> int:
    from fairplay.moderation.access.roles import OPERATOR
    from fairplay.moderation.operations.quarantine_review import discard

    return discard(db, chosen, by=OPERATOR, now=datetime.now(UTC))
