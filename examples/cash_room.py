"""Make the sample database of docs/how-to/cash-room.md from a simulated site.

Usage: python cash_room.py room.sql sim/tables.jsonl.gz room.db
"""

import gzip
import json
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import Any

import seotda

_MODES = {"two-card": 2, "three-card": 3}
_KINDS = {"die": "fold"}


def rows_of(record: dict[str, Any], hand_ids: Iterator[int]) -> Iterator[tuple[str, tuple]]:
    """A record as the room would keep it: chairs from 1, and its own words for things."""
    table = record["table_id"]
    yield "tables", (table, record["started_at"], record["ended_at"])
    for chair, seat in enumerate(record["seats"], 1):
        yield "seats", (table, chair, seat["account"], seat.get("ip"))
    for logged in record["rounds"]:
        hand = next(hand_ids)
        yield "hands", (hand, table, _MODES[logged["variant"]])
        for chair, chips in enumerate(logged["stacks"], 1):
            if chips is not None:
                yield "stacks", (hand, chair, chips)
        for number, event in enumerate(map(seotda.parse_logged_event, logged["events"]), 1):
            actor, payee = (None if seat is None else seat + 1 for seat in (event.seat, event.to))
            kind = _KINDS.get(event.verb, event.verb).upper()
            cards = ",".join("?" if card is None else seotda.DECK[card] for card in event.cards)
            yield "actions", (hand, number, actor, kind, event.amount or 0, cards or None, payee)


def main(schema: Path, records: Path, database: Path) -> None:
    if database.exists():
        sys.exit(f"{database} exists already")
    hand_ids = count(1)
    with closing(sqlite3.connect(database)) as room, room, gzip.open(records) as lines:
        room.executescript(schema.read_text("utf-8"))
        for line in lines:
            for table, row in rows_of(json.loads(line), hand_ids):
                room.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
