"""This module defines a scan's report, and converts reports and flags to and from stored JSON."""

from dataclasses import dataclass
from typing import Any

import msgspec

from fairplay.detection.flags import Flag, Threshold
from fairplay.records.summary import DiscrepancyCause, Imported
from fairplay.store.scans import FlagRow, Scan


@dataclass(frozen=True, slots=True)
class ScanReport:
    """The figures of one scan. Reports are stored, so a change of fields needs a migration."""

    tables: int  # The tables within the detection window.
    accounts: int
    without_moves: int
    notices: int
    # `queued`, `leads` and `new_cases` are None in the report that staff who play are shown.
    queued: dict[str, int] | None  # The number of queued, unsettled flags of each kind.
    leads: int | None
    model: str | None  # The null model's name, or None if there was too little play to fit one.
    threshold: Threshold | None
    files: str  # The name under which the scan's ledger and checkpoint are saved in the home.
    quarantined: int  # All the records in quarantine, old and new.
    new_cases: int | None
    seconds: float
    imported: Imported | None  # Only the nightly scan imports.
    discrepancies: list[DiscrepancyCause]  # These cover all stored tables.
    released: int  # The records that left quarantine, besides those that the import released.
    older_tables: int  # The tables before the window, which count only for ratings.
    detector_errors: dict[str, str]  # The error of each failed detector, by the detector's name.
    rounds: int  # The rounds of the tables that have moves.
    unjudged_rounds: int  # The rounds among them in which some cards are unknown.


def to_json(result: ScanReport | Flag) -> Any:
    return msgspec.to_builtins(result, enc_hook=lambda number: number.item())


def report_of(scan: Scan) -> ScanReport:
    return msgspec.convert(scan.report, ScanReport)


def flag_of(row: FlagRow) -> Flag:
    return msgspec.convert(row.body, Flag)
