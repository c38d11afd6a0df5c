"""What a scan was based on."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, func, select

from fairplay.core.settings import RatingSettings
from fairplay.store.schema import scans, site, tables


@dataclass(frozen=True, slots=True)
class ScanInputs:
    """A scan rated the stored tables up to ``last_row``, under these settings. Its model may have
    learned from those up to ``learned_row``."""

    scan: int
    files: str
    last_row: int
    rating: RatingSettings
    learned_row: int = 0

    def as_json(self) -> dict[str, Any]:
        rows = {"last_row": self.last_row, "learned_row": self.learned_row}
        return {"files": self.files, **rows, "rating": self.rating.model_dump()}


def published_basis(tx: Connection, settings: RatingSettings) -> ScanInputs | None:
    """None before the first scan. ``settings`` stand in where a scan did not record its own."""
    scan = tx.execute(select(scans.c.id, scans.c.started_at, scans.c.basis).join(site)).first()
    if scan is None:
        return None
    if scan.basis is None:
        seen = select(func.max(tables.c.id)).where(tables.c.imported_at <= scan.started_at)
        return ScanInputs(scan.id, "", tx.scalar(seen) or 0, settings)
    rating = RatingSettings.model_validate(scan.basis["rating"])
    return ScanInputs(
        scan.id,
        scan.basis["files"],
        scan.basis["last_row"],
        rating,
        scan.basis.get("learned_row", 0),
    )
