"""This module converts a checked record into the values that will be stored.

Workers do this, which leaves less work for the single process that writes to the database.
"""

import hashlib
import json
import zlib
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import msgspec

import seotda
from fairplay.core.addresses import shared_part
from fairplay.records.derived_ids import lasting_part
from fairplay.records.play import LoggedPlay, Play, ReplayResult, RuledPlay
from fairplay.records.record import TableRecord
from fairplay.records.times import to_microseconds

_ENCODER = json.JSONEncoder(separators=(",", ":"), default=repr, check_circular=False)


# The next two types are plain tuples, because workers send thousands of them and named tuples are
# much slower to unpickle. An origin is a seat's ip, device and identity, followed by the keyed hash
# (alias) of each.
Origin: TypeAlias = tuple[str | None, ...]
# A seat is its account, name, rank and origin.
PreparedSeat: TypeAlias = tuple[str, str | None, int | None, Origin | None]


class PreparedTable(NamedTuple):
    """A table that is ready to be stored.

    ``digest`` covers its content without addresses and devices, and ``fingerprint`` covers those
    too. The fields from ``variants`` on are set only for logged rounds.
    """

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
    cash: bool = False
    variants: str | None = None
    unjudged: int = 0
    net: list[int] | None = None
    discrepancies: Sequence[seotda.Discrepancy] = ()

    @property
    def replays(self) -> bool:
        """Whether the table has moves that can be used."""
        return self.packed_play is not None and self.fallback_reason is None


def prepare_table(
    record: TableRecord,
    alias_key: bytes,
    fallback_reason: str | None = None,
    outcome: ReplayResult | None = None,
) -> PreparedTable:
    """Prepare a record in which every seat has its final rank.

    Logged rounds also need their ``outcome``. ``fallback_reason`` says why the moves do not replay.
    """
    seats = [
        (
            seat.account,
            seat.name,
            seat.rank,
            _origin(seat.ip, seat.device, seat.identity, alias_key),
        )
        for seat in record.seats
    ]
    started_at = to_microseconds(record.started_at) if record.started_at else None
    ended_at = to_microseconds(record.ended_at)
    heading = record.game, record.rated, started_at, ended_at
    play = record.play
    # The fast encoder takes only valid text, which is certain only for events that replay.
    moves = _pack(play, _encode_anything if fallback_reason else msgspec.json.encode)
    # Without moves, the order of seats means nothing, so sorting a sheet changes no digest.
    compared = seats if play else sorted(seats, key=lambda seat: seat[0])
    facts = [lasting_part(record.table_id), *heading, [seat[:3] for seat in compared]]
    digest = _digest(msgspec.json.encode([*facts, "cash"] if record.cash else facts) + moves)
    origins = [origin and origin[: 3 if origin[2] else 2] for *_, origin in compared]
    rules = play.rules if isinstance(play, RuledPlay) and not fallback_reason else None
    table = PreparedTable(
        record.table_id,
        *heading,
        digest,
        _digest(digest.encode() + msgspec.json.encode(origins)),
        *((rules.ante, rules.rounds) if rules else (0, 0)),
        fallback_reason,
        zlib.compress(moves, 1) if play else None,
        seats,
        record.cash,
        net=outcome.net if outcome else None,
    )
    if isinstance(play, LoggedPlay) and outcome:
        return table._replace(
            rounds=len(play.rounds),
            variants=" ".join(play.variants),
            unjudged=outcome.unjudged,
            discrepancies=outcome.discrepancies,
        )
    return table


def _pack(play: Play | None, encode: Callable[[object], bytes]) -> bytes:
    """Encode a table's moves as JSON, in the form that `unpack_play` reads."""
    if isinstance(play, LoggedPlay):
        rounds = [[r.variant, r.stacks, r.events, r.opening_bet] for r in play.rounds]
        return encode({"logged": rounds})
    if play is None:
        return b""
    return encode([play.rules.chips, play.rules.ante, play.rules.rounds, play.rounds])


def unpack_play(packed: bytes) -> Play:
    """Decode the compressed moves of a stored table."""
    stored = json.loads(zlib.decompress(packed))
    if isinstance(stored, dict):
        return LoggedPlay(tuple(seotda.LoggedRound(*logged) for logged in stored["logged"]))
    *terms, rounds = stored
    return RuledPlay(seotda.Rules(*terms), tuple(rounds))


def digest_of(text: str) -> str:
    """Return a digest of a text, as 32 hexadecimal digits."""
    return _digest(text.encode(errors="surrogatepass"))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _encode_anything(value: object) -> bytes:
    return _ENCODER.encode(value).encode()


@lru_cache(maxsize=50_000)
def _origin(ip: str | None, device: str | None, identity: str | None, key: bytes) -> Origin | None:
    if ip is None and device is None and identity is None:
        return None
    address_alias = ip and alias_of(shared_part(ip), key, b"address")
    device_alias = device and alias_of(device, key, b"device")
    identity_alias = identity and alias_of(identity, key, b"identity")
    return ip, device, identity, address_alias, device_alias, identity_alias


def alias_of(text: str, key: bytes, kind: bytes) -> str:
    """Return a keyed hash that stands for an address or a device without revealing it."""
    return hashlib.blake2b(text.encode(), digest_size=8, key=key, person=kind).hexdigest()
