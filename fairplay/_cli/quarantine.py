"""``fairplay quarantine``."""

from typing import Annotated

import typer

from fairplay._cli.output import Format, FormatOption, print_rows


def quarantine(
    text: Annotated[
        bool, typer.Option("--text", help="Add each record's text, which may hold addresses.")
    ] = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """List the records that were set aside, and why."""
    from fairplay._scan.workspace import open_workspace
    from fairplay._settings import load_environment
    from fairplay._store.quarantine import read_quarantine

    columns = ("file", "line", "table_id", "move", "reason", *(["text"] if text else []))
    with open_workspace(load_environment()) as workspace:
        records = read_quarantine(workspace.db, with_text=text)
        rows = ({name: getattr(record, name) for name in columns} for record in records)
        print_rows(rows, columns, format, empty="Nothing is in quarantine.")
