"""What a scan says of itself, and the JSON that it and its flags are stored as."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from fairplay.detection.flags import Flag, Threshold
from fairplay.records.summary import DiscrepancyCause, Imported
from fairplay.store.scans import FlagRow, Scan


@dataclass(frozen=True, slots=True)
class ScanReport:
    """This is stored, so a new field needs a default."""

    tables: int
    accounts: int
    without_moves: int
    notices: int
    queued: dict[str, int]  # Flags, by kind.
    leads: int
    model: str | None  # None where there was too little play to learn from.
    bar: Threshold | None
    files: str  # The name of its files in the home.
    quarantined: int = 0  # All the records in quarantine, old and new.
    new_cases: int = 0
    seconds: float = 0.0
    imported: Imported | None = None
    discrepancies: list[DiscrepancyCause] = field(default_factory=list)  # Of all stored tables.
    released: int = 0  # Records that left quarantine, besides those that its import released.
    older_tables: int = 0  # Before the window: rated, but in no other figure here.
    detector_errors: dict[str, str] = field(default_factory=dict)  # By the detector's name.
    rounds: int = 0  # Of the tables with moves.
    unjudged_rounds: int = 0  # Those of them whose cards are not all known.
    failed_detectors: list[str] = field(default_factory=list)  # Analysts' own, which raised.


def to_json(result: ScanReport | Flag) -> Any:
    return msgspec.to_builtins(result, enc_hook=lambda number: number.item())


def report_of(scan: Scan) -> ScanReport:
    return msgspec.convert(scan.report, ScanReport)


def flag_of(row: FlagRow) -> Flag:
    return msgspec.convert(row.body, Flag)
