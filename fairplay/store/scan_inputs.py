"""This module records which tables and settings a scan used."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, select

from fairplay.core.settings import RatingSettings
from fairplay.store.schema import scans, site


@dataclass(frozen=True, slots=True)
class ScanInputs:
    """What is needed to compute a scan's ratings again. The column ``scans.basis`` stores it."""

    scan: int
    files: str  # The name under which the scan's ledger and checkpoint are saved in the home.
    last_row: int  # The scan rated the stored tables up to this row.
    rating: RatingSettings
    learned_row: int = 0  # The null model was trained on no table after this row.

    def as_json(self) -> dict[str, Any]:
        rows = {"last_row": self.last_row, "learned_row": self.learned_row}
        return {"files": self.files, **rows, "rating": self.rating.model_dump()}


def published_inputs(tx: Connection) -> ScanInputs | None:
    """Return the inputs of the published scan, or None before the first scan."""
    scan = tx.execute(select(scans.c.id, scans.c.basis).join(site)).first()
    if scan is None:
        return None
    stored = scan.basis
    rating = RatingSettings.model_validate(stored["rating"])
    return ScanInputs(scan.id, stored["files"], stored["last_row"], rating, stored["learned_row"])
