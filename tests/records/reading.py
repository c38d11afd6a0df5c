"""Reading bytes the way an import does, without a database."""

import io
from datetime import UTC
from typing import Any

from openpyxl import Workbook

from fairplay.records.checking import Replayed, replay_entries
from fairplay.records.files import read_entries
from fairplay.records.options import ReadOptions
from tests.support import Record, json_lines


def replay_bytes(data: bytes | str, **options: Any) -> list[Replayed]:
    stream = io.BytesIO(data.encode() if isinstance(data, str) else data)
    return list(replay_entries(read_entries(stream.read, ReadOptions(**options)), UTC))


def replay_one(record: Record | str) -> Replayed:
    [result] = replay_bytes(json_lines([record]))
    return result


def results_of(data: bytes | str, **options: Any) -> list[tuple[str, dict[str, int | None]] | str]:
    """Each table as its time and its ranks by account, or else as its reason."""
    return [
        error.reason
        if error
        else (f"{record.ended_at:%Y-%m-%d %H:%M}", {s.account: s.rank for s in record.seats})
        for record, _, error in replay_bytes(data, **options)
    ]


def warnings_in(data: bytes | str, **options: Any) -> str:
    """Return the warnings about the whole file, one on each line."""
    warnings: list[str] = []
    stream = io.BytesIO(data.encode() if isinstance(data, str) else data)
    list(read_entries(stream.read, ReadOptions(**options), warnings.append))
    return "\n".join(warnings)


def workbook_of(**sheets: list[list[Any]]) -> Workbook:
    workbook = Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return workbook


def saved(workbook: Workbook) -> bytes:
    file = io.BytesIO()
    workbook.save(file)
    return file.getvalue()
