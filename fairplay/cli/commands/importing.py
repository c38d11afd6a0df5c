"""This module defines ``fairplay import``, and the part of it that ``fairplay scan`` shares."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

from fairplay.cli.causes import summary_lines
from fairplay.cli.exits import stoppable
from fairplay.cli.output import Format, FormatOption, counted, note, print_rows, progress_bar
from fairplay.cli.source_options import (
    MovesQueryOption,
    QueryOption,
    SqlOption,
    refuse_urls,
    sql_source_of,
    with_read_options,
)
from fairplay.records.options import AS_FOUND, ReadOptions

if TYPE_CHECKING:
    from fairplay.pipeline.importing.importer import ImportReport, Progress
    from fairplay.store.workspace import Workspace

FilesArgument: TypeAlias = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="FILE",
        readable=False,  # An unreadable file is a failure like any other, not wrong usage.
        help="JSON, CSV, .xlsx or Parquet, plain or gzip, or a folder; - is standard input.",
    ),
]
ReplaceOption: TypeAlias = Annotated[
    bool,
    typer.Option("--replace", help="Let a valid record overwrite the table stored under its id."),
]
FallbackOption: TypeAlias = Annotated[
    bool,
    typer.Option(
        "--results-fallback", help="Keep a table whose moves do not replay, by its ranks alone."
    ),
]
_COUNTS = ("stored", "unchanged", "replaced", "quarantined", "fallbacks")


@with_read_options
def import_records(
    files: FilesArgument = None,
    replace: ReplaceOption = False,
    results_fallback: FallbackOption = False,
    sql: SqlOption = None,
    query: QueryOption = None,
    moves_query: MovesQueryOption = None,
    restart: Annotated[
        bool,
        typer.Option(
            "--restart", help="Check every table of the database again, not only the changed ones."
        ),
    ] = False,
    format: FormatOption = Format.TABLE,
    reading: ReadOptions = AS_FOUND,
) -> None:
    """Check and store table records.

    Bad records go to quarantine and never stop the rest. Importing a file twice changes nothing.
    """
    if bool(files) == (sql is not None):
        raise typer.BadParameter("give either files to import, or --sql URL with --query FILE")
    if restart and sql is None:
        raise typer.BadParameter("--restart goes with --sql URL --query FILE")
    source = sql_source_of(sql, query, moves_query, reading)

    from fairplay.core.settings_loading import load_environment
    from fairplay.moderation.cases.reports import judge_waiting_reports
    from fairplay.pipeline.importing.importer import import_sql
    from fairplay.store.workspace import open_workspace

    with open_workspace(load_environment()) as workspace:
        if source is None:
            report = run_import(
                workspace,
                files or (),
                replace=replace,
                results_fallback=results_fallback,
                reading=reading,
            )
        else:
            with _import_progress() as progress:
                report = import_sql(
                    workspace,
                    source,
                    restart=restart,
                    replace=replace,
                    results_fallback=results_fallback,
                    progress=progress,
                )
            _print_summary(report)
        judge_waiting_reports(workspace, datetime.now(UTC))
    # In the table format, the summary has already given these counts.
    if format is not Format.TABLE:
        print_rows([{name: getattr(report, name) for name in _COUNTS}], _COUNTS, format)
    raise typer.Exit(report.exit_status)


def run_import(
    workspace: "Workspace",
    paths: Sequence[Path],
    *,
    replace: bool = False,
    results_fallback: bool = False,
    reading: ReadOptions = AS_FOUND,
    with_discrepancies: bool = True,
) -> "ImportReport":
    """Import files with a progress bar, and print a summary on standard error.

    The calling command should end with the report's ``exit_status``.
    """
    from fairplay.pipeline.importing.importer import import_files

    refuse_urls(paths, "import")
    with _import_progress() as progress:
        report = import_files(
            workspace,
            paths,
            replace=replace,
            results_fallback=results_fallback,
            reading=reading,
            progress=progress,
        )
    _print_summary(report, with_discrepancies=with_discrepancies)
    return report


@contextmanager
def _import_progress() -> Iterator["Progress"]:
    remains = "What was stored stays stored; run the command again to add the rest."
    with stoppable(remains), progress_bar("Importing") as show:
        yield lambda records, share: show(counted(records, "record"), share)


def note_released(count: int) -> None:
    """Say how many records have left quarantine, if any have."""
    if count:
        note(f"Left quarantine, since their tables are now stored: {counted(count, 'record')}.")


def _print_summary(report: "ImportReport", *, with_discrepancies: bool = True) -> None:
    for columns in report.columns:
        note(columns)
    found = report.summary
    discrepancies = found.discrepancies if with_discrepancies else ()
    for line in summary_lines(found.refusals, found.warnings, discrepancies):
        note(line)
    note_released(report.released)
    for failure in report.failures:
        note(f"error: {failure}")
    if report.failures and not report.records:
        return
    replaced = f" {report.replaced:,} replaced," if report.replaced else ""
    hint = " (see `fairplay quarantine`)" if report.quarantined else ""
    note(
        f"Read {counted(report.records, 'record')}: {report.stored:,} stored,{replaced}"
        f" {report.unchanged:,} unchanged, {report.quarantined:,} quarantined{hint}."
    )
    if report.fallbacks:
        note(f"Kept as results-only, since their moves do not replay: {report.fallbacks:,}.")
