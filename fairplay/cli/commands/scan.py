"""This module defines the command ``fairplay scan``."""

import dataclasses
from contextlib import nullcontext
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from fairplay.cli.causes import summary_lines
from fairplay.cli.commands.importing import (
    FallbackOption,
    FilesArgument,
    ReplaceOption,
    note_released,
    run_import,
)
from fairplay.cli.exits import stoppable
from fairplay.cli.output import Format, FormatOption, counted, note, progress_bar
from fairplay.cli.source_options import with_read_options
from fairplay.records.options import AS_FOUND, ReadOptions

if TYPE_CHECKING:
    from fairplay.store.erasure import Erased
    from fairplay.store.workspace import Workspace

_SHOWN = 10  # The number of flags that the table format prints.


@with_read_options
def scan(
    files: FilesArgument = None,
    replace: ReplaceOption = False,
    results_fallback: FallbackOption = False,
    cluster: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Replay and detect on this Dask scheduler."),
    ] = None,
    format: FormatOption = Format.TABLE,
    reading: ReadOptions = AS_FOUND,
) -> None:
    """Import any files given, then rate every table and look for cheats.

    The table shows the strongest flags. The other formats give every flag that is queued.
    """
    from fairplay.core.settings_loading import load_environment
    from fairplay.pipeline.workers.executors import keeping_workers
    from fairplay.store.workspace import open_workspace

    status, environment = 0, load_environment()
    if cluster is not None:
        own = environment.settings.scan.model_copy(update={"cluster": cluster})
        settings = environment.settings.model_copy(update={"scan": own})
        environment = dataclasses.replace(environment, settings=settings)
    with (
        open_workspace(environment) as workspace,
        keeping_workers(environment.settings.scan.processes),
    ):
        if files:
            imported = run_import(
                workspace,
                files,
                replace=replace,
                results_fallback=results_fallback,
                reading=reading,
                with_discrepancies=False,  # The scan prints those of all tables.
            )
            status = imported.exit_status
            if imported.failures:
                note("Nothing was scanned. Correct that, or run `fairplay scan` on what is stored.")
                raise typer.Exit(status)
        scan_and_show(workspace, format, expire=True)
    raise typer.Exit(status)


def scan_and_show(
    workspace: "Workspace", format: Format = Format.TABLE, *, expire: bool = False
) -> None:
    """Run a scan, and print a summary and the flags.

    If ``expire`` is true, also erase the addresses that have reached their age limit.
    """
    from fairplay.cli.commands.flags import print_flags
    from fairplay.detection.priors import MIN_DECISIONS
    from fairplay.pipeline.scan.expiry import expiring_afterwards
    from fairplay.pipeline.scan.stages import run_scan
    from fairplay.store.scans import published

    expiry = expiring_afterwards(workspace, datetime.now(UTC), _note_expiry)
    with (
        stoppable("The last finished scan is still shown."),
        expiry if expire else nullcontext(),
        progress_bar("Scanning") as show,
    ):
        report = run_scan(workspace, show)
    for line in summary_lines(discrepancies=report.discrepancies):
        note(line)
    note_released(report.released)
    note(
        f"Scanned {counted(report.tables, 'table')} of {counted(report.accounts, 'account')};"
        f" {report.without_moves:,} had no moves to check."
    )
    if report.older_tables:
        note(f"{counted(report.older_tables, 'older table')} counted only for ratings.")
    for name, error in report.detector_errors.items():
        note(f"warning: the detector {name} failed, and the scan went on without it: {error}")
    if report.unjudged_rounds:
        note(
            f"No moves were judged in {report.unjudged_rounds:,} of"
            f" {counted(report.rounds, 'round')}: the log lacks cards, or the variant is `other`."
            " Where most of a table's rounds are such, only its result is judged, if it is rated."
        )
    if report.model is None and report.without_moves < report.tables:
        note(
            f"There is too little data to learn what ordinary play is (that takes {MIN_DECISIONS:,}"
            " betting decisions), so no moves were checked: tables were judged by their results."
        )
    by_kind, leads = report.queued or {}, report.leads or 0
    queued = sum(by_kind.values())
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in sorted(by_kind.items()))
    note(
        f"Found {counted(queued, 'flag')}{f' ({kinds})' if kinds else ''},"
        f" {counted(leads, 'weaker lead')} and {counted(report.notices, 'same-IP notice')}."
    )
    if queued or format is not Format.TABLE:
        with published(workspace.db) as last:
            print_flags(
                last.flags() if last else (), format, _SHOWN if format is Format.TABLE else None
            )
    if queued and format is Format.TABLE:
        note("`fairplay flags` lists them all, and `fairplay explain ACCOUNT` shows the moves.")


def _note_expiry(erased: "Erased") -> None:
    if any(erased):
        note(
            f"Erased the addresses of {counted(erased.seats, 'seat')} and"
            f" {counted(erased.quarantined, 'quarantined text')}, which were older than"
            " privacy.keep_addresses_days."
        )
