"""Reading bytes the way an import does, without a database."""

import io
from datetime import UTC

from fairplay._records.checking import Replayed, replay_entries
from fairplay._records.files import read_entries
from tests.support import Record, json_lines


def replay_bytes(data: bytes | str) -> list[Replayed]:
    stream = io.BytesIO(data.encode() if isinstance(data, str) else data)
    return list(replay_entries(read_entries(stream.read), UTC))


def replay_one(record: Record | str) -> Replayed:
    [result] = replay_bytes(json_lines([record]))
    return result
