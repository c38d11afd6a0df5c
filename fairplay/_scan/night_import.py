"""What a night imports before it scans: the watched folder, and the site's SQL source."""

from pathlib import Path

from sqlalchemy import delete, insert, select

from fairplay._errors import FairplayError
from fairplay._records.fields import storable
from fairplay._records.files import files_in
from fairplay._records.sql_source import SqlSource, read_query
from fairplay._records.summary import merged
from fairplay._records.urls import read_source_url
from fairplay._scan.importing import ImportReport, import_files, import_sql
from fairplay._scan.report import Imported
from fairplay._scan.workspace import Workspace
from fairplay._store.database import reading, writing
from fairplay._store.schema import watched_files

_BEING_WRITTEN = (".part", ".tmp")


def import_what_is_new(workspace: Workspace) -> Imported:
    """A source that fails is reported and tried again the next night. It stops nothing."""
    nightly, reports = workspace.settings.nightly, []
    if nightly.folder:
        reports += _import_folder(workspace, Path(nightly.folder).expanduser())
    if nightly.sql_url:
        reports.append(_import_site(workspace))
    return Imported(
        stored=sum(report.stored + report.replaced for report in reports),
        unchanged=sum(report.unchanged for report in reports),
        quarantined=sum(report.quarantined for report in reports),
        failures=[storable(failure) for report in reports for failure in report.failures],
        causes=merged(cause for report in reports for cause in report.summary.refusals),
        warnings=merged(cause for report in reports for cause in report.summary.warnings),
        released=sum(report.released for report in reports),
    )


def _import_folder(workspace: Workspace, folder: Path) -> list[ImportReport]:
    if not folder.is_dir():
        return [ImportReport(failures=[f"{folder}: the watched folder is not there"])]
    with reading(workspace.db) as tx:
        known = {(path, version) for path, version in tx.execute(select(watched_files))}
    reports, fallback = [], workspace.settings.nightly.results_fallback
    for file in files_in(folder):
        # Taken before reading, so that a file which grows meanwhile is read again.
        path, version = storable(str(file.absolute())), _version(file)
        if (path, version) in known or file.suffix in _BEING_WRITTEN:
            continue
        reports.append(import_files(workspace, [file], results_fallback=fallback))
        if not reports[-1].failures:
            with writing(workspace.db) as tx:
                tx.execute(delete(watched_files).where(watched_files.c.path == path))
                tx.execute(insert(watched_files).values(path=path, version=version))
    return reports


def _version(file: Path) -> str:
    try:
        status = file.stat()
    except OSError:  # Importing it will say why.
        return ""
    return f"{status.st_size} {status.st_mtime_ns}"


def _import_site(workspace: Workspace) -> ImportReport:
    nightly = workspace.settings.nightly
    try:
        moves = read_query(Path(nightly.moves_query).expanduser()) if nightly.moves_query else None
        seats = read_query(Path(nightly.query).expanduser())
        source = SqlSource(read_source_url(nightly.sql_url, "nightly.sql_url"), seats, moves)
        return import_sql(workspace, source, results_fallback=nightly.results_fallback)
    except FairplayError as error:
        return ImportReport(failures=[str(error)])
