"""Larger sites, made of copies of one. Each copy has its own players and networks."""

import gzip
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

Record = dict[str, Any]


def read(site: Path) -> Iterator[Record]:
    with gzip.open(site) as file:
        yield from map(msgspec.json.decode, file)


def length(site: Path) -> int:
    with gzip.open(site) as file:
        return sum(1 for _ in file)


def write(path: Path, records: Iterable[Record], count: int | None = None) -> Path:
    with gzip.open(path, "wb", compresslevel=1) as file:
        for record in islice(records, count):
            file.write(msgspec.json.encode(record) + b"\n")
    return path


def side_by_side(site: Path, copies: int) -> Iterator[Record]:
    return (_copy(record, copy) for record in read(site) for copy in range(copies))


def earlier(site: Path, copies: int, days: int) -> Iterator[Record]:
    """One after the other, each so many days long, ending where the site begins."""
    for copy in range(copies, 0, -1):
        for record in read(site):
            times = {
                key: (datetime.fromisoformat(record[key]) - timedelta(days * copy)).isoformat()
                for key in ("started_at", "ended_at")
                if record.get(key)
            }
            yield _copy(record, copy) | times


def _copy(record: Record, copy: int) -> Record:
    seats = [_seat_in(copy, seat) for seat in record["seats"]]
    return record | {"table_id": f"{record['table_id']}.{copy}", "seats": seats}


def _seat_in(copy: int, seat: dict[str, str]) -> dict[str, str]:
    seat = seat | {
        key: f"{seat[key]}.{copy}" for key in ("account", "device", "identity") if seat.get(key)
    }
    if ip := seat.get("ip"):
        mark = "." if "." in ip and ":" not in ip else ":"
        seat["ip"] = f"{copy + 11}{mark}{ip.partition(mark)[2]}"
    return seat
