"""This module defines the record of a finished table, and the errors that refuse a record or a
source.
"""

from dataclasses import dataclass
from datetime import datetime

from fairplay.core.addresses import hide_addresses
from fairplay.core.errors import FairplayError
from fairplay.records.causes import Fault, RecordWarning, RefusalCode
from fairplay.records.play import Play

SEOTDA = "seotda"


@dataclass(frozen=True, slots=True)
class Seat:
    """One player's seat. ``rank`` is None only until the replay has worked it out.

    ``final_chips`` is the site's own count of the seat's chips at the end. It is checked but not
    stored.
    """

    account: str
    rank: int | None = None
    name: str | None = None
    ip: str | None = None
    device: str | None = None
    final_chips: int | None = None
    identity: str | None = None  # The site's opaque hash of a verified person.


@dataclass(frozen=True, slots=True)
class TableRecord:
    """A table in normal form, with text in NFC, times in UTC and defaults filled in.

    ``play`` is None for a results-only table. ``cash`` is true if the players keep the chips.
    ``warnings`` describe the parts of the record that were ignored or repaired. For a table from a
    site's database, ``move_rows`` names the row of each move.
    """

    table_id: str
    game: str
    rated: bool
    started_at: datetime | None
    ended_at: datetime
    seats: tuple[Seat, ...]
    play: Play | None = None
    cash: bool = False
    warnings: tuple[RecordWarning, ...] = ()
    move_rows: tuple[str, ...] = ()


class InvalidRecordError(FairplayError):
    """One record cannot be used, but the rest of its source can.

    ``cause`` is the code of the fault, and ``reason`` describes it. ``line`` is set if the fault
    may be on another line than the record's first.
    """

    def __init__(
        self,
        cause: RefusalCode,
        reason: str,
        table_id: str | None = None,
        move: int | None = None,
        line: int | None = None,
    ) -> None:
        # A reason may quote an address, and is kept after the record's text has been erased.
        self.reason = hide_addresses(reason)
        self.cause = cause
        self.table_id = table_id
        self.move = move
        self.line = line
        super().__init__(cause, self.reason, table_id, move, line)

    @property
    def fault(self) -> Fault:
        return Fault(self.cause, self.reason)

    def __str__(self) -> str:
        return self.reason if self.move is None else f"move {self.move}: {self.reason}"


class SourceError(FairplayError):
    """A file or database cannot be read at all, or breaks off."""


class UnknownFormatError(SourceError):
    """A file or worksheet does not seem to hold records.

    If it is one of several in a folder or a workbook, it is skipped with a warning.
    """
