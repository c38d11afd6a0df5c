"""This module imports the watched folder and the site's SQL source before the nightly scan."""

import os
from datetime import UTC, date, datetime
from pathlib import Path

from sqlalchemy import delete, insert, select, update

from fairplay.core.errors import FairplayError
from fairplay.pipeline.importing.importer import ImportReport, import_files, import_sql
from fairplay.records.fields import storable
from fairplay.records.files import files_in
from fairplay.records.options import ReadOptionError, parse_options
from fairplay.records.sql.source import SqlSource, read_query
from fairplay.records.summary import Imported, merged
from fairplay.records.urls import read_source_url
from fairplay.store.database import reading, writing
from fairplay.store.influxes import Channel, RecordGroup
from fairplay.store.schema import nights, watched_files
from fairplay.store.workspace import Workspace

# A file with one of these suffixes is still being written, and is left for a later night.
_BEING_WRITTEN = (".part", ".tmp")


def import_what_is_new(workspace: Workspace, night: date) -> Imported:
    """Import from both sources. One that fails is reported, and does not stop the scan."""
    nightly, reports = workspace.settings.nightly, []
    record_group = RecordGroup(Channel.NIGHT, datetime.now(UTC))
    if nightly.folder:
        reports += _import_folder(workspace, Path(nightly.folder).expanduser(), record_group)
    if nightly.sql_url:
        reports.append(_import_site(workspace, record_group))
    failures = [storable(failure) for report in reports for failure in report.failures]
    # These counts are stored apart from the scan's report, because a scan that fails has no report.
    with writing(workspace.db) as tx:
        changed = sum(report.changed_at_source for report in reports)
        counted = update(nights).values(failed_sources=len(failures), changed_tables=changed)
        tx.execute(counted.where(nights.c.day == night.isoformat()))
    return Imported(
        stored=sum(report.stored + report.replaced for report in reports),
        unchanged=sum(report.unchanged for report in reports),
        quarantined=sum(report.quarantined for report in reports),
        failures=failures,
        causes=merged(cause for report in reports for cause in report.summary.refusals),
        warnings=merged(cause for report in reports for cause in report.summary.warnings),
        released=sum(report.released for report in reports),
    )


def _import_folder(
    workspace: Workspace, folder: Path, record_group: RecordGroup
) -> list[ImportReport]:
    """Import the files of the watched folder that are new or have changed."""
    if not os.path.isdir(folder):  # noqa: PTH112 - Path.is_dir may raise.
        return [
            ImportReport(
                failures=[f"{folder}: the watched folder is not there, or is out of reach"]
            )
        ]
    try:
        options = parse_options(**workspace.settings.nightly.reading_options())
    except ReadOptionError as error:
        return [ImportReport(failures=[f"{folder}: not read; the setting nightly.{error}"])]
    with reading(workspace.db) as tx:
        known = {(path, version) for path, version in tx.execute(select(watched_files))}
    reports, fallback = [], workspace.settings.nightly.results_fallback
    for file in files_in(folder):
        # The version is taken before reading, so that a file that grows meanwhile is read again.
        path, version = storable(str(file.absolute())), _version(file)
        if (path, version) in known or file.suffix in _BEING_WRITTEN:
            continue
        reports.append(
            import_files(
                workspace,
                [file],
                reading=options,
                results_fallback=fallback,
                record_group=record_group,
            )
        )
        if not reports[-1].failures:
            with writing(workspace.db) as tx:
                tx.execute(delete(watched_files).where(watched_files.c.path == path))
                tx.execute(insert(watched_files).values(path=path, version=version))
    return reports


def _version(file: Path) -> str:
    """Return text that changes whenever the file does."""
    try:
        status = file.stat()
    except OSError:  # Importing the file will report the error.
        return ""
    return f"{status.st_size} {status.st_mtime_ns}"


def _import_site(workspace: Workspace, record_group: RecordGroup) -> ImportReport:
    nightly = workspace.settings.nightly
    try:
        moves = read_query(Path(nightly.moves_query).expanduser()) if nightly.moves_query else None
        seats = read_query(Path(nightly.query).expanduser())
        source = SqlSource(read_source_url(nightly.sql_url, "nightly.sql_url"), seats, moves)
        return import_sql(
            workspace, source, results_fallback=nightly.results_fallback, record_group=record_group
        )
    except FairplayError as error:
        return ImportReport(failures=[str(error)])
