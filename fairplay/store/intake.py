"""This module stores a chunk of checked records.

It tells new tables from repeats, from tables that have only gained moves, and from conflicts.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain
from typing import NamedTuple

from sqlalchemy import Connection, Engine, Table, delete, func, insert, select

from fairplay.records.causes import CONFLICT, FUTURE, Fault
from fairplay.records.derived_ids import PREFIX, lasting_part
from fairplay.records.play import RuledPlay
from fairplay.records.times import from_microseconds, to_microseconds
from fairplay.store import schema
from fairplay.store.database import in_groups, insert_rows, reading
from fairplay.store.influxes import RecordGroup, count_in_group
from fairplay.store.known_names import LookAlike, register_names
from fairplay.store.past_erasures import blank_erased_origins
from fairplay.store.prepared import PreparedTable, digest_of, unpack_play
from fairplay.store.quarantine import Rejected, last_row, release, set_aside
from fairplay.store.schema import plays, seats, tables
from fairplay.store.search_index import accounts_at, drop_unused_names, index_for_search
from fairplay.store.time_type import microseconds, unconverted

# A table may end this many microseconds in the future, which allows for a wrong time zone.
_CLOCK_SLACK = 86_400 * 10**6


def _only_adds_moves(tx: Connection, row: int, table: PreparedTable) -> bool:
    """Return whether a table equals the one stored at a row, except that it has more moves."""
    if table.packed_play is None:
        return False
    query = select(*map(unconverted, tables.c), plays.c.packed).join_from(
        tables, plays, tables.c.play == plays.c.id, isouter=True
    )
    stored = tx.execute(query.where(tables.c.id == row)).one()
    heading = "game", "rated", "started_at", "ended_at", "cash"
    if any(getattr(stored, name) != getattr(table, name) for name in heading):
        return False
    # Ranks that were worked out from part of a log may change with the rest of it, so only the
    # account and the name are compared in that case.
    compared_fields = 2 if stored.variants and stored.batch else 3
    seated = select(seats.c.account, seats.c.name, seats.c.rank).where(seats.c.table_row == row)
    if {seat[:compared_fields] for seat in tx.execute(seated)} != {
        seat[:compared_fields] for seat in table.seats
    }:
        return False
    if stored.packed is None:
        return True
    before, after = unpack_play(stored.packed), unpack_play(table.packed_play)
    if isinstance(before, RuledPlay) and stored.batch:
        return False
    old_moves, new_moves = (list(chain.from_iterable(play.events)) for play in (before, after))
    # Searching one iterator checks that the old moves occur in the same order among the new ones.
    rest = iter(new_moves)
    return len(old_moves) < len(new_moves) and all(event in rest for event in old_moves)


class Arrival(NamedTuple):
    """A record after checking: a table to store, or the reason to refuse it.

    A record whose moves do not replay, but whose ranks are usable, has both. It is refused unless
    an earlier import has stored it as results-only.
    """

    line: int
    table: PreparedTable | None
    rejection: Rejected | None = None


@dataclass(slots=True)
class Intake:
    """The outcome of storing a chunk.

    ``kept`` lists the tables that were not refused. ``released`` counts the records that left
    quarantine, and ``met_again`` lists the quarantine rows of refused records that were there
    already. ``batch_members`` lists the positions, in the chunk, of the tables in the new batch.
    """

    stored: int = 0
    unchanged: int = 0
    replaced: int = 0
    fallbacks: int = 0
    released: int = 0
    kept: list[PreparedTable] = field(default_factory=list)
    rejected: list[Rejected] = field(default_factory=list)
    met_again: list[int] = field(default_factory=list)
    batch_members: list[int] = field(default_factory=list)
    batch_contents: str | None = None
    look_alikes: list[LookAlike] = field(default_factory=list)


@dataclass(slots=True)
class _StoredVersion:
    """What is stored under a table id.

    ``origins`` maps an account to its address, device and identity. ``erased`` maps an account to
    the time when those were erased.
    """

    digest: str
    origins: dict[str, tuple[str | None, ...]]
    erased: dict[str, int]
    row: int | None
    replays: bool

    def difference(self, table: PreparedTable) -> str | None:
        """Return how a table differs from the stored one, or None if it does not."""
        if table.digest != self.digest:
            return "other content"
        # The digest covers every other field that affects replay.
        if table.replays != self.replays:
            return "other final_chips"
        return None if self._has_origins_of(table) else "another ip, device or identity"

    def is_completed_by(self, tx: Connection, table: PreparedTable) -> bool:
        if self.row is None or not self._has_origins_of(table):
            return False
        return _only_adds_moves(tx, self.row, table)

    def _has_origins_of(self, table: PreparedTable) -> bool:
        """Return whether the addresses and devices match, on the seats that were not erased."""
        given = {a: origin for a, origin in _origins_of(table).items() if a not in self.erased}
        return given == self.origins


def read_alias_key(db: Engine) -> bytes:
    """Return the secret key from which the aliases of addresses and devices are made."""
    with reading(db) as tx:
        key: bytes = tx.execute(select(schema.site.c.alias_key)).scalar_one()
        return key


def read_replayed(db: Engine, table_ids: Iterable[str]) -> frozenset[str]:
    """Return the digest of each of these tables that is stored with valid moves."""
    tables = schema.tables.c
    query = select(tables.digest).where(tables.batch.is_not(None))
    with reading(db) as tx:
        return frozenset(
            digest
            for group in in_groups(table_ids)
            for digest in tx.scalars(query.where(tables.table_id.in_(group)))
        )


def read_derived_ids(db: Engine, before: datetime, games: Iterable[str]) -> list[tuple[str, int]]:
    """Return the id and end of each table of these games that came from a sheet without ids.

    Only the tables that were imported ``before`` that time are included. Ends are in microseconds.
    """
    tables = schema.tables.c
    query = select(tables.table_id, microseconds(tables.ended_at)).order_by(tables.id)
    query = query.where(tables.table_id.startswith(PREFIX), tables.imported_at < before)
    with reading(db) as tx:
        return [
            (table_id, ended_at)
            for group in in_groups(games)
            for table_id, ended_at in tx.execute(query.where(tables.game.in_(group)))
        ]


def read_batch_names(db: Engine) -> set[str]:
    """Return the content digest of every batch. A batch's cache file is named after it."""
    with reading(db) as tx:
        return set(tx.scalars(select(schema.batches.c.contents)))


def batch_contents(tables: Iterable[PreparedTable]) -> str:
    """Return the content digest of a batch made of the given tables that have valid moves."""
    return digest_of(" ".join(table.digest for table in tables if table.replays))


def store_chunk(
    tx: Connection,
    file: str,
    arrivals: Sequence[Arrival],
    text_of: Callable[[int], str],
    *,
    replace: bool,
    late_moves: bool = False,
    record_group: RecordGroup,
    now: datetime,
) -> Intake:
    """Store or quarantine each record, with the same outcome as taking them one at a time.

    ``text_of`` returns the text of the record at a position, for the few that are refused here.
    With ``late_moves``, a table that has only gained moves replaces the stored one.
    """

    def may_write(table: PreparedTable, before: _StoredVersion | None) -> bool:
        return before is None or replace or (late_moves and before.is_completed_by(tx, table))

    intake = Intake()
    arrivals = _under_stored_ids(tx, arrivals)
    known = _read_known(tx, [arrival.table.table_id for arrival in arrivals if arrival.table])
    accepted: dict[str, tuple[int, PreparedTable]] = {}
    latest = to_microseconds(now) + _CLOCK_SLACK
    for position, (line, table, rejection) in enumerate(arrivals):
        before = known.get(table.table_id) if table else None
        difference = before.difference(table) if before and table else None
        if table and before and not difference:
            intake.unchanged += 1
            intake.kept.append(table)
        elif rejection:
            intake.rejected.append(rejection)
        elif table and (table.ended_at > latest or not may_write(table, before)):
            reason = (
                f"{CONFLICT}: this table_id is already stored, with {difference};"
                " import with --replace to overwrite it"
            )
            fault = FUTURE if table.ended_at > latest else Fault(CONFLICT, reason)
            found = (
                table.table_id,
                None,
                *fault,
                from_microseconds(table.ended_at),
                table.fingerprint,
            )
            refused = Rejected(line, *found, text_of(position))
            intake.rejected.append(refused)
        elif table:
            intake.kept.append(table)
            intake.replaced += before is not None
            intake.stored += before is None
            intake.fallbacks += table.fallback_reason is not None
            erased, row = (before.erased, before.row) if before else ({}, None)
            origins = {a: origin for a, origin in _origins_of(table).items() if a not in erased}
            known[table.table_id] = _StoredVersion(
                table.digest, origins, erased, row, table.replays
            )
            accepted[table.table_id] = position, table

    in_order = sorted(accepted.values(), key=lambda pair: pair[0])
    intake.batch_members = [position for position, table in in_order if table.replays]
    tables = [table for _, table in in_order]
    if intake.batch_members:
        intake.batch_contents = batch_contents(tables)
    reseated = accounts_at(tx, accepted) if intake.replaced else set()
    _write_tables(tx, tables, known, intake.batch_contents, to_microseconds(now))
    index_for_search(tx, tables)
    drop_unused_names(tx, reseated)
    intake.look_alikes = register_names(tx, tables)
    intake.released = release(tx, [table.fingerprint for table in tables])
    last = last_row(tx)
    intake.met_again = set_aside(tx, file, intake.rejected, now)
    count_in_group(tx, record_group, len(tables), last)
    return intake


def _under_stored_ids(tx: Connection, arrivals: Sequence[Arrival]) -> Sequence[Arrival]:
    """Give each table that has a derived id the id under which it was first stored."""
    tables = schema.tables.c
    times = {t.ended_at for _, t, _ in arrivals if t and t.table_id.startswith(PREFIX)}
    if not times:
        return arrivals
    derived = select(tables.table_id).where(tables.table_id.startswith(PREFIX))
    stored = {
        lasting_part(table_id): table_id
        for group in in_groups(times)
        for table_id in tx.scalars(derived.where(microseconds(tables.ended_at).in_(group)))
    }

    def renamed(table: PreparedTable | None) -> PreparedTable | None:
        # A table with moves keeps its id, because its moves are cached under that id.
        if table is None or table.replays:
            return table
        return table._replace(table_id=stored.get(lasting_part(table.table_id), table.table_id))

    return [arrival._replace(table=renamed(arrival.table)) for arrival in arrivals]


def _origins_of(table: PreparedTable) -> dict[str, tuple[str | None, ...]]:
    """Return the address, device and identity of each account that has any of them."""
    return {account: origin[:3] for account, _, _, origin in table.seats if origin}


def _read_known(tx: Connection, table_ids: list[str]) -> dict[str, _StoredVersion]:
    tables, seats, origins = schema.tables.c, schema.seats.c, schema.origins.c
    known = {}
    for group in in_groups(table_ids):
        query = select(tables.table_id, tables.digest, tables.id, tables.batch)
        for table_id, digest, row, batch in tx.execute(query.where(tables.table_id.in_(group))):
            known[table_id] = _StoredVersion(digest, {}, {}, row, batch is not None)
    by_row = {table.row: table for table in known.values()}
    seated = select(
        seats.table_row,
        seats.account,
        origins.ip,
        origins.device,
        origins.identity,
        microseconds(origins.erased_at),
    )
    for rows in in_groups(by_row):
        found = tx.execute(
            seated.select_from(schema.seats.join(schema.origins, schema.SAME_SEAT)).where(
                seats.table_row.in_(rows)
            )
        )
        for row, account, ip, device, identity, erased_at in found:
            if erased_at is None:
                by_row[row].origins[account] = ip, device, identity
            else:
                by_row[row].erased[account] = erased_at
    return known


def _write_tables(
    tx: Connection,
    tables: list[PreparedTable],
    known: dict[str, _StoredVersion],
    contents: str | None,
    now: int,
) -> None:
    """Insert the tables with all their rows, and delete the tables that they replace.

    The rows bypass the column types for speed, so their times are in microseconds.
    """
    batch = None
    if contents:
        new_batch = insert(schema.batches).values(contents=contents)
        batch = tx.scalar(new_batch.returning(schema.batches.c.id))
    last_play = _last_id(tx, schema.plays)
    play_rows: list[tuple[object, ...]] = []
    table_rows: list[tuple[object, ...]] = []
    seat_rows: list[tuple[object, ...]] = []
    origin_rows: list[tuple[object, ...]] = []
    discrepancy_rows: list[tuple[object, ...]] = []
    first_row = _last_id(tx, schema.tables) + 1
    for row, table in enumerate(tables, first_row):
        play, in_batch = None, batch if table.replays else None
        if table.packed_play:
            play = last_play = last_play + 1
            play_rows.append((play, in_batch, table.table_id, len(table.seats), table.packed_play))
        table_rows.append((
            row, table.table_id, table.game, table.rated, table.started_at, table.ended_at,
            table.digest, play, in_batch, table.ante, table.rounds, table.fallback_reason, now,
            table.cash, table.variants, table.unjudged,
        ))  # fmt: skip
        discrepancy_rows += [(row, *found) for found in table.discrepancies]
        erased = known[table.table_id].erased
        for number, (account, name, rank, origin) in enumerate(table.seats):
            seat_rows.append((row, number, account, name, rank, table.net and table.net[number]))
            if account in erased:
                origin_rows.append((row, number, *[None] * 6, erased[account]))
            elif origin:
                origin_rows.append((row, number, *origin, None))
    for rows in in_groups(filter(None, (known[table.table_id].row for table in tables))):
        tx.execute(delete(schema.tables).where(schema.tables.c.id.in_(rows)))
    insert_rows(tx, schema.plays, play_rows)
    insert_rows(tx, schema.tables, table_rows)
    insert_rows(tx, schema.seats, seat_rows)
    ended_at = {row: table.ended_at for row, table in enumerate(tables, first_row)}
    insert_rows(tx, schema.origins, blank_erased_origins(tx, origin_rows, seat_rows, ended_at))
    insert_rows(tx, schema.discrepancies, discrepancy_rows)


def _last_id(tx: Connection, table: Table) -> int:
    return tx.scalar(select(func.max(table.c.id))) or 0
