"""One finished table, and the two ways in which input can be refused."""

from dataclasses import dataclass
from datetime import datetime

from fairplay.core.addresses import hide_addresses
from fairplay.core.errors import FairplayError
from fairplay.records.causes import Fault, RecordWarning, RefusalCode
from fairplay.records.play import Play

SEOTDA = "seotda"


@dataclass(frozen=True, slots=True)
class Seat:
    """``rank`` is None only until the table's replay has worked it out.

    ``final_chips`` is what the site says that it ended with. It is checked, and not stored.
    """

    account: str
    rank: int | None = None
    name: str | None = None
    ip: str | None = None
    device: str | None = None
    final_chips: int | None = None


@dataclass(frozen=True, slots=True)
class TableRecord:
    """A table in normal form: text in NFC, times in UTC, defaults filled in.

    ``play`` is None for a results-only table. ``cash`` is true where chips outlive the table.
    ``warnings`` say what was read past. ``move_rows`` name each move's row in a site's database.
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
    """One record cannot be used. The rest of its source can.

    ``line`` is set where the fault lies on another line than the record's first.
    """

    def __init__(
        self,
        cause: RefusalCode,
        reason: str,
        table_id: str | None = None,
        move: int | None = None,
        line: int | None = None,
    ) -> None:
        # Reasons quote values, and outlive the erasure of the record's text.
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
    """Nothing in a file suggests records. In a folder or a workbook, it is passed over."""
