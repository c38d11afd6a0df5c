"""This module stores scans and their results.

A scan writes its results where no reader looks, and then publishes them all at once by changing
``site.published_scan``.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Engine,
    Table,
    delete,
    func,
    insert,
    select,
    update,
)

from fairplay.records.fields import storable
from fairplay.records.values import normal_text
from fairplay.store import schema
from fairplay.store.case_schema import label_accounts
from fairplay.store.database import (
    StoreError,
    in_groups,
    insert_rows,
    json_text,
    reading,
    writing,
)
from fairplay.store.labels import labelled
from fairplay.store.schema import scans, site
from fairplay.store.voids import is_void

_ROWS_AT_ONCE = 5000  # Writing these holds the write lock for about 50 ms.
_FLAGS_AT_ONCE = 200  # A flag is much larger than other rows.
# These are reasons why a scan failed.
STOPPED = "it was stopped before it finished"
NEVER_BEGAN = "its process ended before the scan began"

FailureCause = Literal["stopped", "database", "disk", "worker", "other"]


class RatingRow(NamedTuple):
    game: str
    account: str
    rating: float
    tables: int


class FlagRow(NamedTuple):
    kind: str
    score: float
    queued: bool
    accounts: Sequence[str]
    body: Any  # This is any JSON value. It is read back as plain lists and dicts.


class NoticeRow(NamedTuple):
    """A same-IP notice: the accounts at one table that share an address."""

    table_id: str
    accounts: Sequence[str]


class Scan(NamedTuple):
    id: int
    status: str
    started_at: datetime
    finished_at: datetime | None
    reason: str | None
    report: Any
    cause: FailureCause | None


def start_scan(db: Engine, now: datetime) -> int:
    """Mark the queued scan, or else a new scan, as running, and return its id.

    The caller holds the scan lock, so any other scan whose status is "running" has died.
    """
    with writing(db) as tx:
        return begin_scan(tx, now)


def begin_scan(tx: Connection, now: datetime) -> int:
    """Do what `start_scan` does, within the caller's transaction."""
    fail_scans(tx, "running", STOPPED)
    scan = queue_scan(tx, now)
    begun = update(scans).values(status="running", started_at=now)
    tx.execute(begun.where(scans.c.id == scan))
    return scan


def queue_scan(tx: Connection, now: datetime) -> int:
    """Request a scan, and return its id. All requests before it starts get the same scan."""
    new = insert(scans).values(status="queued", started_at=now)
    return scan_with(tx, "queued") or tx.execute(new.returning(scans.c.id)).scalar_one()


def scan_with(tx: Connection, status: str) -> int | None:
    """Return the id of the newest scan that has this status, if there is one."""
    scan: int | None = tx.scalar(select(func.max(scans.c.id)).where(scans.c.status == status))
    return scan


def fail_scans(tx: Connection, status: str, reason: str) -> None:
    """Mark every scan that has this status as failed."""
    tx.execute(
        update(scans)
        .where(scans.c.status == status)
        .values(status="failed", cause="stopped", reason=reason)
    )


def fail_scan(
    db: Engine, scan: int, reason: str, now: datetime, cause: FailureCause = "other"
) -> None:
    with writing(db) as tx:
        _finish(tx, scan, now, status="failed", cause=cause, reason=storable(reason))


def publish_scan(
    db: Engine,
    scan: int,
    *,
    ratings: Iterable[RatingRow],
    flags: Iterable[FlagRow],
    notices: Iterable[NoticeRow],
    coverage: Iterable[tuple[str, object]] = (),
    report: Mapping[str, Any],
    now: datetime,
    inputs: Mapping[str, Any],
    conclude: Callable[[Connection], Mapping[str, Any]] = lambda tx: {},
) -> None:
    """Write the results, and then publish them all at once. They keep the order given.

    ``conclude`` runs in the transaction that publishes them, and returns more fields for the
    report.
    """
    _write(db, schema.ratings, _rating_values(scan, ratings))
    _write(
        db,
        schema.notices,
        ((scan, at, row.table_id, json_text(row.accounts)) for at, row in enumerate(notices)),
    )
    tested = ((scan, at, name, json_text(body)) for at, (name, body) in enumerate(coverage))
    _write(db, schema.coverage, tested)
    for group in in_groups(enumerate(flags), _FLAGS_AT_ONCE):
        _write(db, schema.flags, ((scan, at, *_flag_values(flag)) for at, flag in group))
        suspects = ((scan, at, str(name)) for at, flag in group for name in set(flag.accounts))
        _write(db, schema.flag_accounts, suspects)
    with writing(db) as tx:
        # A scan is marked as failed while it runs only if it has lost the scan lock, for example
        # when the database server restarted.
        if not _finish(tx, scan, now, status="done", basis=inputs):
            raise StoreError(f"scan {scan} was overtaken by a later one, and is not published")
        tx.execute(update(site).values(published_scan=scan))
        whole = {**report, **conclude(tx)}
        tx.execute(update(scans).where(scans.c.id == scan).values(report=whole))


def replace_ratings(tx: Connection, scan: int, ratings: Iterable[RatingRow]) -> None:
    """Replace a scan's ratings by those that follow from a later decision."""
    tx.execute(delete(schema.ratings).where(schema.ratings.c.scan == scan))
    insert_rows(tx, schema.ratings, list(_rating_values(scan, ratings)))


def replace_flags(tx: Connection, scan: int, flags: Sequence[FlagRow]) -> None:
    """Replace a scan's flags after a change of labels. None is marked as settled by a decision."""
    for table in schema.flag_accounts, schema.flags:
        tx.execute(delete(table).where(table.c.scan == scan))
    numbered = list(enumerate(flags))
    insert_rows(tx, schema.flags, [(scan, at, *_flag_values(flag)) for at, flag in numbered])
    suspects = [(scan, at, name) for at, flag in numbered for name in flag.accounts]
    insert_rows(tx, schema.flag_accounts, suspects)


def prune_scans(db: Engine) -> None:
    """Delete the results of scans that are neither published nor running. Their reports stay."""
    kept = select(scans.c.id).where(
        (scans.c.status == "running") | scans.c.id.in_(select(site.c.published_scan))
    )
    for table in (
        schema.ratings,
        schema.flags,
        schema.flag_accounts,
        schema.notices,
        schema.coverage,
    ):
        ends = select(table.c.scan, func.max(table.c.position)).group_by(table.c.scan)
        with reading(db) as tx:
            stale = tx.execute(ends.where(table.c.scan.not_in(kept))).all()
        for scan, last in stale:
            for start in range(0, last + 1, _ROWS_AT_ONCE):
                part = table.c.scan == scan, table.c.position < start + _ROWS_AT_ONCE
                with writing(db) as tx:
                    tx.execute(delete(table).where(*part))


def latest_scan(db: Engine) -> Scan | None:
    """Return the newest scan, whatever its status."""
    with reading(db) as tx:
        found = tx.execute(select(scans).order_by(scans.c.id.desc()).limit(1)).first()
    return scan_of(found) if found else None


@dataclass(frozen=True, slots=True)
class Published:
    """The published scan. Its rows are streamed, so read them inside the `published` block."""

    scan: Scan
    _tx: Connection

    def ratings(
        self, *, game: str | None = None, account: str | None = None
    ) -> Iterator[RatingRow]:
        chosen = _equal(schema.ratings, game=game, account=account)
        return map(RatingRow._make, self._rows(schema.ratings, RatingRow._fields, chosen))

    def flags(
        self,
        *,
        kind: str | None = None,
        account: str | None = None,
        leads: bool = False,
        watched_at: datetime | None = None,
    ) -> Iterator[FlagRow]:
        """Return the flags that `flag_filters` selects."""
        chosen = flag_filters(
            self.scan.id, kind=kind, account=account, leads=leads, watched_at=watched_at
        )
        return map(FlagRow._make, self._rows(schema.flags, FlagRow._fields, chosen))

    def notices(self) -> Iterator[NoticeRow]:
        not_void = ~is_void(schema.notices.c.table_id)
        return map(NoticeRow._make, self._rows(schema.notices, NoticeRow._fields, [not_void]))

    def _rows(
        self, table: Table, names: Sequence[str], chosen: list[ColumnElement[bool]]
    ) -> Iterator[Sequence[Any]]:
        query = select(*(table.c[name] for name in names)).order_by(table.c.position)
        query = query.where(table.c.scan == self.scan.id, *chosen)
        return iter(self._tx.execute(query.execution_options(yield_per=1000)))


@contextmanager
def published(db: Engine) -> Iterator[Published | None]:
    """Yield the published scan, or None before the first, from one snapshot of the database."""
    with reading(db) as tx:
        found = tx.execute(select(scans).join(site)).first()
        yield Published(scan_of(found), tx) if found else None


def flag_filters(
    scan: int,
    *,
    kind: str | None,
    account: str | None,
    leads: bool,
    watched_at: datetime | None = None,
) -> list[ColumnElement[bool]]:
    """Return the conditions that select a scan's flags, except those that a decision has settled.

    The queued flags are always selected. If ``leads`` is true, so is every lead. Otherwise, if
    ``watched_at`` is given, so are the leads on accounts that are watched at that time.
    """
    flags, suspects = schema.flags, schema.flag_accounts
    chosen = [flags.c.scan == scan, ~flags.c.settled, *_equal(flags, kind=kind)]
    if not leads and watched_at:
        on_watched = labelled("watched", watched_at).join(
            suspects, suspects.c.account == label_accounts.c.account
        )
        of_flag = suspects.c.scan == scan, suspects.c.position == flags.c.position
        chosen.append(flags.c.queued | on_watched.where(*of_flag).exists())
    elif not leads:
        chosen.append(flags.c.queued)
    if account is not None:
        named = select(suspects.c.position).where(*_equal(suspects, account=account))
        chosen.append(flags.c.position.in_(named.where(suspects.c.scan == scan)))
    return chosen


def count_flags(tx: Connection, scan: int) -> tuple[dict[str, int], int]:
    """Count a scan's queued flags by kind, and its leads. Settled flags are left out."""
    flags = schema.flags
    counted = select(func.count()).where(*flag_filters(scan, kind=None, account=None, leads=True))
    by_kind = counted.add_columns(flags.c.kind).where(flags.c.queued).group_by(flags.c.kind)
    queued = {kind: count for count, kind in tx.execute(by_kind.order_by(flags.c.kind))}
    return queued, tx.execute(counted.where(~flags.c.queued)).scalar_one()


def _equal(table: Table, **wanted: str | None) -> list[ColumnElement[bool]]:
    """Return a condition of equality for each column whose wanted text is not None."""
    given = {name: text for name, text in wanted.items() if text is not None}
    return [table.c[name] == storable(normal_text(text)) for name, text in given.items()]


def _rating_values(scan: int, ratings: Iterable[RatingRow]) -> Iterator[Sequence[object]]:
    # The drivers do not know NumPy's types; SQLite would store such an integer as bytes.
    for at, (game, account, rating, tables) in enumerate(ratings):
        yield scan, at, str(game), str(account), float(rating), int(tables)


def _flag_values(flag: FlagRow) -> tuple[str, float, bool, str, str, bool]:
    accounts, body = json_text(flag.accounts), json_text(flag.body)
    return str(flag.kind), float(flag.score), bool(flag.queued), accounts, body, False


def _write(db: Engine, table: Table, rows: Iterable[Sequence[object]]) -> None:
    for group in in_groups(rows, _ROWS_AT_ONCE):
        with writing(db) as tx:
            insert_rows(tx, table, group)


def _finish(tx: Connection, scan: int, now: datetime, **outcome: object) -> bool:
    """Record the outcome of a scan, and tell whether the scan was still marked as running."""
    running = update(scans).where(scans.c.id == scan, scans.c.status == "running")
    return tx.execute(running.values(finished_at=now, **outcome)).rowcount == 1


def scan_of(row: Sequence[Any]) -> Scan:
    scan, status, started_at, finished_at, reason, report, _inputs, cause = row
    return Scan(scan, status, started_at, finished_at, reason, report, cause)
