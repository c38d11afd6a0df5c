"""A checked record as the rows that will store it. Workers make these, so the writer need not."""

import hashlib
import json
import zlib
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import msgspec

import seotda
from fairplay._records.addresses import shared_part
from fairplay._records.derived_ids import lasting_part
from fairplay._records.record import TableRecord
from fairplay._records.times import to_microseconds

_ENCODER = json.JSONEncoder(separators=(",", ":"), default=repr, check_circular=False)


# Plain tuples: a worker sends these by the thousand, and named ones take far longer to unpickle.
# Where a seat played from: ip, device, and the alias of each.
Origin: TypeAlias = tuple[str | None, str | None, str | None, str | None]
# Account, name, rank and origin.
PreparedSeat: TypeAlias = tuple[str, str | None, int | None, Origin | None]


class PreparedTable(NamedTuple):
    """``digest`` leaves out addresses and devices; ``fingerprint`` takes them in."""

    table_id: str
    game: str
    rated: bool
    started_at: int | None
    ended_at: int
    digest: str
    fingerprint: str
    ante: int
    rounds: int
    fallback_reason: str | None
    packed_play: bytes | None
    seats: list[PreparedSeat]

    @property
    def replays(self) -> bool:
        return self.packed_play is not None and self.fallback_reason is None


def prepare_table(
    record: TableRecord, alias_key: bytes, fallback_reason: str | None = None
) -> PreparedTable:
    """Prepare a record whose seats all have their final rank."""
    seats = [
        (seat.account, seat.name, seat.rank, _origin(seat.ip, seat.device, alias_key))
        for seat in record.seats
    ]
    started_at = to_microseconds(record.started_at) if record.started_at else None
    ended_at = to_microseconds(record.ended_at)
    heading = record.game, record.rated, started_at, ended_at
    rules, play = record.rules, b""
    if rules:
        # Only events that replay are sure to be text that the fast encoder takes.
        encode = _encode_anything if fallback_reason else msgspec.json.encode
        play = encode([rules.chips, rules.ante, rules.rounds, record.rounds])
    # Without moves the order of seats means nothing: a sheet that was sorted is the same sheet.
    compared = seats if rules else sorted(seats, key=lambda seat: seat[0])
    facts = [lasting_part(record.table_id), *heading, [seat[:3] for seat in compared]]
    digest = _digest(msgspec.json.encode(facts) + play)
    origins = [origin and origin[:2] for *_, origin in compared]
    return PreparedTable(
        record.table_id,
        *heading,
        digest,
        _digest(digest.encode() + msgspec.json.encode(origins)),
        *((rules.ante, rules.rounds) if rules and not fallback_reason else (0, 0)),
        fallback_reason,
        zlib.compress(play, 1) if rules else None,
        seats,
    )


def unpack_play(packed: bytes) -> tuple[seotda.Rules, tuple[list[str], ...]]:
    *terms, rounds = json.loads(zlib.decompress(packed))
    return seotda.Rules(*terms), tuple(rounds)


def digest_of(text: str) -> str:
    return _digest(text.encode(errors="surrogatepass"))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _encode_anything(value: object) -> bytes:
    return _ENCODER.encode(value).encode()


@lru_cache(maxsize=50_000)
def _origin(ip: str | None, device: str | None, key: bytes) -> Origin | None:
    if ip is None and device is None:
        return None
    address_alias = ip and _alias(shared_part(ip), key, b"address")
    return ip, device, address_alias, device and _alias(device, key, b"device")


def _alias(text: str, key: bytes, kind: bytes) -> str:
    return hashlib.blake2b(text.encode(), digest_size=8, key=key, person=kind).hexdigest()
